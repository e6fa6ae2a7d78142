// Kernels whose counts follow from the launch, which is one workgroup of 128 threads.
#include "../programs/gpu.h"

constexpr int THREADS = 128, STEPS = 50;

// Each branch is taken by one thread in 128. The barrier between them is for all.
extern "C" __global__ void biased(Out out, const int *rare, int steps) {
  const int own = rare[threadIdx.x];
#pragma unroll 1
  for (int step = 0; step < steps; step++) {
    if (own == 1)
      out[0] = step;
    if (own == 2)
      out[1] = step;
    __syncthreads();
    if (own == 3)
      out[2] = step;
    if (own == 4)
      out[3] = step;
  }
}

// One lane of every wave of 64 enters the branch.
extern "C" __global__ void leader(Out out, int steps) {
  if (threadIdx.x % 64 == 0)
    out[4] = 7;
#ifdef EDITED
  if (steps == 3)
    out[5] = 8;
#endif
  for (int step = 0; step < steps; step++)
    out[6] = step;
}

extern "C" __global__ void together(Out out, int steps) {
  for (int step = 0; step < steps; step++) {
    out[7] = step;
    __syncthreads();
  }
}

// The host calls it 5 times, and the device 128 times.
extern "C" __host__ __device__ __attribute__((noinline)) void both(Out out, int value) {
  for (int step = 0; step < value % 4; step++)
    out[8] = value;
}

extern "C" __global__ void calls_both(Out out) { both(out, threadIdx.x); }

int main() {
  int own[THREADS] = {1, 2, 3, 4}, results[9] = {};
  int *out = zeroed(), *rare = zeroed(THREADS);
  CHECK(GPU(Memcpy)(rare, own, sizeof own, GPU(MemcpyHostToDevice)));
  biased<<<1, THREADS>>>(out, rare, STEPS);
  leader<<<1, THREADS>>>(out, STEPS);
  together<<<1, THREADS>>>(out, STEPS);
  calls_both<<<1, THREADS>>>(out);
  finish();
  for (int call = 0; call < 5; call++)
    both(results, call);
  CHECK(GPU(Memcpy)(results, out, sizeof results, GPU(MemcpyDeviceToHost)));
  for (int last : {0, 1, 2, 3, 6, 7})
    CHECK(results[last] != STEPS - 1);
  CHECK(results[4] != 7);
  puts("passed");
}
