// Counts past 32 bits, in one thread and in the sum over a wave.
#include "gpu.h"

// nvcc's profile mode counts the passes through an unrolled loop, on lines that have instructions.
#if defined(__NVCC__) && defined(PROFILE_MODE)
constexpr int UNROLLED = 1;
#define NOTHING "add.u32 %0, %0, 0;"
#else
constexpr int UNROLLED = 16;
#define NOTHING ""
#endif

__global__ void spin(Out out, Count rounds) {
  unsigned state = threadIdx.x;
#pragma unroll UNROLLED
  for (Count round = 0; round < rounds; ++round)
    asm volatile(NOTHING : "+r"(state)); // [spin]
  out[0] = state;
}

int main(int argc, char **argv) {
  int *out = zeroed();
  const Count for_wave = (1ull << 27) + 3, for_thread = (1ull << 32) + 5;
  spin<<<1, 32>>>(out, for_wave);
  expect_lanes("spin", 32 * for_wave);
  const char *one_thread = argc > 1 ? argv[1] : "";
  if (strcmp(one_thread, "in rounds") == 0) {
    spin<<<1, 1>>>(out, for_thread);
    expect_lanes("spin", for_thread);
  }
  finish();
}
