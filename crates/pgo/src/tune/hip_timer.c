// Preloaded into a HIP program. It gives each launch a pair of events, and appends the time between
// them to the file that LANECOUNT_HIP_TIMES names, as timer.c does for CUDA.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Waiting for each launch would hang a kernel that waits for the host, so many stay pending.
enum { MOST_PENDING = 4096 };
#define STREAM_PER_THREAD ((void *)2)

typedef struct { unsigned x, y, z; } dim3;
struct kernel { const void *stub; char *name; };
struct launch { const char *name; void *start, *end; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *kernels;
static struct launch pending[MOST_PENDING];
static size_t launched, written;
static int times = -1;
static pid_t owner;

// HIP is not among the global symbols if a plugin brought it in.
static void *find(const char *name) {
  static const char *const LIBRARIES[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"};
  void *function = dlsym(RTLD_NEXT, name);
  for (size_t i = 0; !function && i < sizeof LIBRARIES / sizeof *LIBRARIES; i++) {
    void *hip = dlopen(LIBRARIES[i], RTLD_LAZY | RTLD_NOLOAD);
    function = hip ? dlsym(hip, name) : NULL;
  }
  return function;
}

#define HIP(name, ...) ((int (*)(__VA_ARGS__))find(#name))

static int by_stub(const void *one, const void *other) {
  const void *a = ((const struct kernel *)one)->stub, *b = ((const struct kernel *)other)->stub;
  return (a > b) - (a < b);
}

static void write_oldest(void) {
  const struct launch *launch = &pending[written++ % MOST_PENDING];
  float milliseconds;
  if (HIP(hipEventSynchronize, void *)(launch->end) != 0 ||
      HIP(hipEventElapsedTime, float *, void *, void *)(&milliseconds, launch->start, launch->end) != 0)
    dprintf(times, "! HIP gave no time for %s\n", launch->name);
  else
    dprintf(times, "%.0f %s\n", milliseconds * 1e6, launch->name);
  HIP(hipEventDestroy, void *)(launch->start);
  HIP(hipEventDestroy, void *)(launch->end);
}

static void flush(void) {
  if (getpid() != owner)
    return;
  pthread_mutex_lock(&lock);
  while (written < launched)
    write_oldest();
  pthread_mutex_unlock(&lock);
}

// After HIP has started, so that this exit handler runs before HIP's own.
static void start(void) {
  const char *path = getenv("LANECOUNT_HIP_TIMES");
  times = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  owner = getpid();
  atexit(flush);
}

// Has no name if the launch is not to be timed, as one that goes into a graph.
static struct launch prepare(const void *stub, void *stream) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  struct launch launch = {0};
  int is_capturing = 0;
  if (HIP(hipStreamIsCapturing, void *, int *)(stream, &is_capturing) != 0 || is_capturing)
    return launch;
  const int has_events = HIP(hipEventCreate, void **)(&launch.start) == 0 &&
                         HIP(hipEventCreate, void **)(&launch.end) == 0;
  pthread_once(&once, start);
  if (!has_events)
    dprintf(times, "! HIP gave no events to time a kernel with\n");
  pthread_mutex_lock(&lock);
  struct kernel **kernel = tfind(&(struct kernel){.stub = stub}, &kernels, by_stub);
  launch.name = kernel && has_events ? (*kernel)->name : NULL;
  pthread_mutex_unlock(&lock);
  return launch;
}

// A launch that failed stays the thread's last call of HIP, for hipGetLastError.
static int keep(struct launch launch, int status) {
  if (status != 0)
    return status;
  pthread_mutex_lock(&lock);
  if (launched - written == MOST_PENDING)
    write_oldest();
  pending[launched++ % MOST_PENDING] = launch;
  pthread_mutex_unlock(&lock);
  return 0;
}

void __hipRegisterFunction(void **image, const void *stub, char *function, const char *name,
                           unsigned limit, void *thread, void *block, void *shape, void *grid, int *size) {
  struct kernel *kernel = malloc(sizeof *kernel);
  if (kernel) {
    *kernel = (struct kernel){stub, strdup(name)};
    pthread_mutex_lock(&lock);
    // A library that was closed may have had this address.
    struct kernel **slot = tsearch(kernel, &kernels, by_stub);
    if (slot)
      *slot = kernel;
    pthread_mutex_unlock(&lock);
  }
  ((__typeof__(&__hipRegisterFunction))find("__hipRegisterFunction"))(
      image, stub, function, name, limit, thread, block, shape, grid, size);
}

int hipLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared, void *stream) {
  const struct launch launch = prepare(stub, stream);
  if (!launch.name)
    return HIP(hipLaunchKernel, const void *, dim3, dim3, void **, size_t, void *)(
        stub, grid, block, arguments, shared, stream);
  // These events get the times of the dispatch itself, with no wait in the queue.
  return keep(launch, HIP(hipExtLaunchKernel, const void *, dim3, dim3, void **, size_t, void *, void *, void *, int)(
                          stub, grid, block, arguments, shared, stream, launch.start, launch.end, 0));
}

int hipLaunchKernel_spt(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared, void *stream) {
  return hipLaunchKernel(stub, grid, block, arguments, shared, stream ? stream : STREAM_PER_THREAD);
}

int hipDeviceReset(void) {
  flush();
  return HIP(hipDeviceReset, void)();
}
