// Built into a static, a shared and an opened library, each time with another ENTRY.
#include "gpu.h"

static __global__ void in_library(Out out) {
  out[0] = 1; // [in_library]
}

extern "C" void ENTRY(int threads) {
  in_library<<<1, threads>>>(zeroed());
  expect("in_library", 1, threads, always);
}

extern "C" __attribute__((weak)) void reset_device() { CHECK(GPU(DeviceReset)()); }
