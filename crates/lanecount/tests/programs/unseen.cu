// Launches and loads that do not pass the linker's hooks, or come early. Each part is a unit.
#include "gpu.h"

extern "C" void launch_for(const void *kernel, int threads, void **arguments);

#if defined(LAUNCHER) // A library that is linked without lanecount.
extern "C" void launch_for(const void *kernel, int threads, void **arguments) {
  CHECK(GPU(LaunchKernel)(kernel, 1, threads, arguments, 0, 0));
}

#elif defined(EARLY) // Linked first.
__global__ void first(Out out) {
  out[0] = 1; // [first]
}

void launch_first() {
  first<<<1, 5>>>(zeroed());
  expect("first", 1, 5, always);
}

#elif defined(CONSTRUCTOR) // Its constructor runs before the last unit is registered.
void launch_first();
static const bool IS_LAUNCHED = getenv("EARLY") && (launch_first(), true);

#elif defined(FOREIGN) // Built for another GPU only.
__global__ void foreign(Out out) {
  out[0] = 1; // [foreign]
}

#else
#include <lanecount.h>

__global__ void handed(Out out) {
  out[0] = 1; // [handed]
}

void launch_unseen(int threads) {
  int *out = zeroed();
  void *arguments[] = {&out};
  launch_for((const void *)handed, threads, arguments);
  expect("handed", 1, threads, always);
}

int main(int argc, char **) {
  launch_unseen(12);
  if (argc > 1) {
    CHECK(lanecount_label("later"));
    launch_unseen(30);
    CHECK(GPU(DeviceReset)());
    launch_unseen(1);
  }
  expect_lanes("foreign", 0);
}
#endif
