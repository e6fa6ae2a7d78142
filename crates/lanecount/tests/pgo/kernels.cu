// Kernels whose counts follow from the launch, which is one workgroup of 128 threads.
#include "gpu.h"

typedef volatile int *Out;

// Each branch is taken by one thread in 128. The barrier between them is for all.
extern "C" __global__ void biased(Out out, const int *rare, int steps) {
  const int own = rare[THREAD];
#pragma unroll 1
  for (int step = 0; step < steps; step++) {
    if (own & 1)
      out[0] = step;
    if (own & 2)
      out[1] = step;
    __syncthreads();
    if (own & 4)
      out[2] = step;
    if (own & 8)
      out[3] = step;
  }
}

// One lane of every wave of 64 enters the branch.
extern "C" __global__ void leader(Out out, int steps) {
  if (THREAD % 64 == 0)
    out[4] = 7;
#ifdef EDITED
  if (steps == 3)
    out[7] = 8;
#endif
  for (int step = 0; step < steps; step++)
    out[5] = step;
}

// With its two trips, a profile has this loop peeled.
extern "C" __global__ void together(Out out, int steps) {
  for (int step = 0; step < steps; step++) {
    out[6] = step;
    __syncthreads();
  }
}

// The host calls it 5 times, and the device 128 times.
extern "C" __host__ __device__ __attribute__((noinline)) void both(Out out, int value) {
  for (int step = 0; step < value % 4; step++)
    out[8] = value;
}

extern "C" __global__ void calls_both(Out out) { both(out, THREAD); }

#ifdef __HIP__
int main() {
  constexpr int THREADS = 128, STEPS = 50;
  int own[THREADS] = {1, 2, 4, 8}, results[9] = {}, *out, *rare;
  if (hipMalloc(&out, sizeof results) || hipMalloc(&rare, sizeof own) ||
      hipMemcpy(rare, own, sizeof own, TO_DEVICE))
    return 2;
  biased<<<1, THREADS>>>(out, rare, STEPS);
  leader<<<1, THREADS>>>(out, STEPS);
  together<<<1, THREADS>>>(out, 2);
  calls_both<<<1, THREADS>>>(out);
  for (int call = 0; call < 5; call++)
    both(results, call);
  if (hipMemcpy(results, out, sizeof results, TO_HOST))
    return 2;
  const int expected[] = {STEPS - 1, STEPS - 1, STEPS - 1, STEPS - 1, 7, STEPS - 1, 1};
  for (int index = 0; index < 7; index++)
    if (results[index] != expected[index])
      return 1;
  puts("passed");
}
#endif
