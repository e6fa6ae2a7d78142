// What a process can do between its first launch and its end. The argument picks the story.
#include <fcntl.h>
#include <lanecount.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu.h"

extern "C" {
int __llvm_profile_write_file(void);
void __llvm_profile_reset_counters(void);
}

__global__ void work(Out out) {
  out[0] = 1; // [work]
}

__global__ void wait_for_host(Out flags) {
  flags[1] = 1;
  while (flags[0] == 0)
    flags[2] = 1;
  flags[3] = 1; // [released]
}

__global__ void crash(Out out, int victim) {
  out[0] = 1; // [before_trap]
  if (victim < 0)
    out[1] = 2; // [skipped_before_trap]
  TRAP();
  out[2] = 3; // [after_trap]
}

void launch_unseen(int threads, GPU(Stream_t) stream = 0) {
  int *out = zeroed();
  work<<<1, threads, 0, stream>>>(out);
}

void launch(int threads, GPU(Stream_t) stream = 0) {
  launch_unseen(threads, stream);
  expect("work", 1, threads, always);
}

void collects() {
  CHECK(lanecount_dump());
  launch(64);
  CHECK(lanecount_dump());
  CHECK(lanecount_dump());
  launch(40);
}

void graph() {
  int *out = zeroed();
  GPU(Stream_t) stream;
  GPU(Graph_t) graph;
  GPU(GraphExec_t) ready;
  CHECK(GPU(StreamCreate)(&stream));
  CHECK(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  work<<<1, 70, 0, stream>>>(out);
  CHECK(lanecount_dump() != -1);
  CHECK(GPU(StreamEndCapture)(stream, &graph));
  CHECK(GPU(GraphInstantiateWithFlags)(&ready, graph, 0));
  for (int replay = 0; replay < 10; ++replay) {
    CHECK(GPU(GraphLaunch)(ready, stream));
    expect("work", 1, 70, always);
  }
}

// Nothing waits for these launches before the exit.
void streams() {
  int *out = zeroed();
  for (int threads = 64; threads <= 128; threads += 64) {
    GPU(Stream_t) stream;
    CHECK(GPU(StreamCreateWithFlags)(&stream, GPU(StreamNonBlocking)));
    work<<<50, threads, 0, stream>>>(out);
    expect("work", 50, threads, always);
  }
}

void device_reset() {
  launch(64);
  CHECK(GPU(DeviceReset)());
  launch(10);
  CHECK(GPU(DeviceReset)());
}

void later_devices() {
  int count = 0;
  CHECK(GPU(GetDeviceCount)(&count));
  for (int device = 1; device < count; ++device) {
    CHECK(GPU(SetDevice)(device));
    launch(device);
  }
}

void threads() {
  pthread_t all[8];
  const auto body = [](void *) -> void * {
    for (int round = 0; round < 5; ++round) {
      launch(33);
      CHECK(lanecount_dump());
    }
    return nullptr;
  };
  for (pthread_t &thread : all)
    CHECK(pthread_create(&thread, nullptr, body, nullptr));
  for (pthread_t thread : all)
    CHECK(pthread_join(thread, nullptr));
}

void in_child(void (*body)()) {
  if (fork() == 0) {
    body();
    exit(0);
  }
  int status = 1;
  wait(&status);
  CHECK(status);
}

void forks() {
  in_child([] { launch(5); });
  launch(64);
  finish();
  in_child([] {});
  in_child([] { _exit(0); });
  in_child([] { execlp("true", "true", nullptr); });
  launch(7);
}

void resets() {
  launch_unseen(50);
  CHECK(lanecount_reset());
  launch_unseen(60);
  __llvm_profile_reset_counters();
  launch(9);
}

void labels() {
  launch(1);
  CHECK(lanecount_label("first"));
  launch(20);
  CHECK(lanecount_label("suite/second"));
  launch(40);
  CHECK(lanecount_label("first"));
  launch(3);
  CHECK(lanecount_label(nullptr));
  launch(8);
}

void finished_launch() {
  launch(64);
  finish();
}

void own_handler() {
  signal(SIGTERM, [](int) { exit(7); });
  finished_launch();
  raise(SIGTERM);
}

// The story's own argument.
const char *word;

void chained_handler() {
  static void (*earlier)(int);
  finished_launch();
  earlier = signal(SIGTERM, [](int number) {
    if (earlier != SIG_DFL)
      return earlier(number);
    signal(number, SIG_DFL);
    raise(number);
  });
  raise(SIGTERM);
}

void restoring_handler() {
  static struct sigaction earlier;
  struct sigaction own = {};
  own.sa_handler = [](int number) { sigaction(number, &earlier, nullptr), raise(number); };
  sigaction(SIGTERM, &own, &earlier);
  finished_launch();
  raise(SIGTERM);
}

// The child has the loader's lock, and not the thread that holds it.
void loader_is_locked() {
  static pthread_barrier_t meeting;
  finished_launch();
  pthread_barrier_init(&meeting, nullptr, 2);
  const auto hold = [](void *) -> void * {
    const auto visit = [](dl_phdr_info *, size_t, void *) {
      return pthread_barrier_wait(&meeting), pthread_barrier_wait(&meeting), 1;
    };
    return dl_iterate_phdr(visit, nullptr), nullptr;
  };
  pthread_t holder;
  CHECK(pthread_create(&holder, nullptr, hold, nullptr));
  pthread_barrier_wait(&meeting);
  in_child([] { _exit(0); });
  pthread_barrier_wait(&meeting);
  CHECK(pthread_join(holder, nullptr));
}

// The handler runs after the runtime's own has written the counts.
void launch_in_exit_handler() {
  static int *out = zeroed();
  atexit([] { work<<<1, 24>>>(out); });
  launch_unseen(40);
}

// The profile's file, `word`, becomes a pipe.
void blocked_dump() {
  finished_launch();
  CHECK(unlink(word));
  CHECK(mkfifo(word, 0600));
  pthread_t dumper;
  const auto dump = [](void *) -> void * { return lanecount_dump(), nullptr; };
  CHECK(pthread_create(&dumper, nullptr, dump, nullptr));
  sleep(1);
  launch(9);
  const int pipe = open(word, O_RDONLY);
  CHECK(unlink(word));
  for (char bytes[4096]; read(pipe, bytes, sizeof bytes) > 0;) {
  }
  CHECK(pthread_join(dumper, nullptr));
}

void written_then_killed() {
  finished_launch();
  CHECK(__llvm_profile_write_file());
  raise(SIGKILL);
}

void collect_while_running() {
  int *shared = nullptr;
#ifdef __HIP__
  CHECK(hipHostMalloc(&shared, 4 * sizeof(int)));
#else
  CHECK(cudaMallocHost(&shared, 4 * sizeof(int)));
#endif
  memset(shared, 0, 4 * sizeof(int));
  finished_launch();
  wait_for_host<<<1, 1>>>(shared);
  Out flags = shared;
  while (flags[1] == 0) {
  }
  CHECK(lanecount_dump() != -1);
  flags[0] = 1;
  expect_lanes("released", 1);
}

void trap() {
  crash<<<1, 64>>>(zeroed(), 0);
  exit(GPU(DeviceSynchronize)() == 0 ? 0 : 5);
}

int main(int, char **argv) {
  const struct {
    const char *name;
    void (*tell)();
  } stories[] = {
      {"idle", [] { expect_lanes("work", 0); }},
      {"launch", finished_launch},
      {"collects", collects},
      {"graph", graph},
      {"streams", streams},
      {"device_reset", device_reset},
      {"later_devices", later_devices},
      {"threads", threads},
      {"forks", forks},
      {"resets", resets},
      {"labels", labels},
      {"_exit", [] { finished_launch(), _exit(3); }},
      {"exec", [] { finished_launch(), execlp("sh", "sh", "-c", "exit 4", nullptr); }},
      {"thread_exit", [] { finished_launch(), pthread_exit(nullptr); }},
      {"signal", [] { signal(atoi(word), SIG_DFL), finished_launch(), kill(getpid(), atoi(word)), pause(); }},
      {"chained_handler", chained_handler},
      {"restoring_handler", restoring_handler},
      {"loader_is_locked", loader_is_locked},
      {"launch_in_exit_handler", launch_in_exit_handler},
      {"blocked_dump", blocked_dump},
      {"abort_at_once", abort},
      {"own_handler", own_handler},
      {"sigkill", [] { finished_launch(), raise(SIGKILL); }},
      {"written_then_killed", written_then_killed},
      {"collect_while_running", collect_while_running},
      {"trap", [] { finished_launch(), trap(); }},
      {"first_launch_traps", trap},
  };
  word = argv[2];
  for (const auto &story : stories) {
    if (strcmp(story.name, argv[1]) == 0) {
      story.tell();
      return 0;
    }
  }
  return 2;
}
