// Kernels that set their own numbers of registers. For nvcc and sm_90a.
#include "gpu.h"

__device__ void rounds(Out out, int count) {
  for (int round = 0; round < count; ++round) {
    if (round % 2)
      out[1] = round;
    if (round % 3)
      out[2] = round;
  }
}

__global__ void __maxnreg__(24) fewest(Out out, int count) {
  rounds(out, count);
  out[0] = 1; // [fewest]
}

// The first four warps hand registers to the other eight, which wait until they have.
__global__ void __launch_bounds__(384, 1) regrouped(Out out, int count) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    out[3] = 1; // [gave_registers]
    rounds(out, count);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    out[4] = 2; // [took_registers]
    rounds(out, 2 * count);
  }
}

int main() {
  int *out = zeroed();
  fewest<<<1, 1024>>>(out, 5);
  CHECK(GPU(GetLastError)());
  expect_lanes("fewest", 1024);
  regrouped<<<2, 384>>>(out, 5);
  expect_lanes("gave_registers", 2 * 128);
  expect_lanes("took_registers", 2 * 256);
  finish();
}
