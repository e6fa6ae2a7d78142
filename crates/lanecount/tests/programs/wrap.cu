// Counts past 32 bits, in one thread and in the sum over a wave.
#include "gpu.h"

// nvcc's profile mode counts the passes through an unrolled loop, on lines that have instructions.
#ifdef __NVCC__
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

// In coverage mode, nvcc's PTX has no unrolling but that of whole short loops.
constexpr int STEPS = 64;

__global__ void spin_in_steps(Out out, Count rounds) {
  unsigned state = threadIdx.x;
  for (Count round = 0; round < rounds; ++round) {
    for (int step = 0; step < STEPS; ++step)
      asm volatile(NOTHING : "+r"(state)); // [spin_in_steps]
  }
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
  } else if (strcmp(one_thread, "in steps") == 0) {
    const Count rounds = for_thread / STEPS + 1;
    spin_in_steps<<<1, 1>>>(out, rounds);
    expect_lanes("spin_in_steps", rounds * STEPS);
  }
  finish();
}
