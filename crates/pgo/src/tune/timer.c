// The CUDA driver loads this through CUDA_INJECTION64_PATH. It appends a line for each launch to the
// file that LANECOUNT_KERNEL_TIMES names, and a line that starts with "!" if times are missing.
// Given LANECOUNT_LAUNCHES instead, it notes the arguments of each launch there.
// CUPTI is opened at run time, so that building lanecount needs no CUDA toolkit.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "launches.h"

enum { CONCURRENT_KERNEL = 10, FLUSH_FORCED = 1, BUFFER_BYTES = 4 << 20 };

// How a kernel's activity record starts.
struct kernel {
  uint32_t kind;
  uint8_t configuration[12];
  uint64_t start, end;
  uint8_t launch[72];
  const char *name;
};

static const char *const LIBRARIES[] = {
    "libcupti.so.13",
    "libcupti.so.12",
    "/usr/local/cuda/lib64/libcupti.so",
    "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so",
};

static int (*next_record)(uint8_t *, size_t, struct kernel **);
static int (*dropped_records)(void *, uint32_t, size_t *);
static int (*flush_all)(uint32_t);
static int times = -1;
static pid_t owner; // A forked child inherits the exit handler, but not CUPTI's threads.

static int fail(const char *problem) {
  dprintf(times, "! %s\n", problem);
  return 0;
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = malloc(BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0; // As many as fit.
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  (void)size;
  struct kernel *record = NULL;
  while (next_record(buffer, used, &record) == 0) {
    if (record->kind != CONCURRENT_KERNEL)
      continue;
    if (record->start == 0 || record->end < record->start || !record->name)
      fail("a kernel has no time; the program must wait for its kernels before it exits");
    else
      dprintf(times, "%" PRIu64 " %s\n", record->end - record->start, record->name);
  }
  size_t dropped = 0;
  if (dropped_records(context, stream, &dropped) != 0 || dropped != 0)
    fail("CUPTI dropped the times of some kernels");
  free(buffer);
}

static void flush(void) {
  if (getpid() == owner && flush_all(FLUSH_FORCED) != 0)
    fail("CUPTI did not hand over the last times");
}

static int open_named(const char *variable) {
  const char *path = getenv(variable);
  return path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
}

int InitializeInjection(void) {
  void *cupti = NULL;
  for (size_t i = 0; !cupti && i < sizeof LIBRARIES / sizeof *LIBRARIES; i++)
    cupti = dlopen(LIBRARIES[i], RTLD_LAZY);
  const int launches = open_named("LANECOUNT_LAUNCHES");
  if (cupti && launches >= 0)
    note_launches(cupti, launches);
  if ((times = open_named("LANECOUNT_KERNEL_TIMES")) < 0)
    return 1;
  if (!cupti)
    return fail("libcupti was not found; add its folder to LD_LIBRARY_PATH");

  int (*set_callbacks)(void *, void *) = dlsym(cupti, "cuptiActivityRegisterCallbacks");
  int (*enable)(int) = dlsym(cupti, "cuptiActivityEnable");
  next_record = dlsym(cupti, "cuptiActivityGetNextRecord");
  dropped_records = dlsym(cupti, "cuptiActivityGetNumDroppedRecords");
  flush_all = dlsym(cupti, "cuptiActivityFlushAll");
  owner = getpid();
  if (!set_callbacks || !enable || !next_record || !dropped_records || !flush_all ||
      set_callbacks(give_buffer, take_buffer) != 0 || enable(CONCURRENT_KERNEL) != 0 ||
      atexit(flush) != 0)
    return fail("CUPTI did not start; it must match the driver, and no profiler may be running");
  return 1;
}
