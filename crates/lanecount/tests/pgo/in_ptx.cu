// Kernels for the advice that is read off in PTX.
#include "gpu.h"

struct Scale {
  short offset;
  float step;
};

extern "C" __global__ void divide(float *out, int width, Scale scale, int varies) {
  __attribute__((shared)) float staged[128];
  staged[THREAD] = THREAD / varies;
  __syncthreads();
  out[int(THREAD) % width + scale.offset] = staged[127 - THREAD] / scale.step + 3 / scale.step;
}

extern "C" __global__ void loops(volatile int *out, int steps) {
  for (int step = 0; step < steps; step++)
    out[1] = 101;
#pragma unroll 2
  for (int step = 0; step < steps; step++)
    out[2] = 102;
  for (int step = 0; step < steps; step++) {
    out[3] = 103;
    __syncthreads();
  }
}

// Clang takes the root before it tests the sign.
extern "C" __global__ void root(double *out, double limit) {
  const double square = out[THREAD];
  double nearest = limit;
  if (square > 0) {
    const double rest = limit - __builtin_sqrt(square);
    if (rest > 1 && rest < limit)
      nearest = rest;
  }
  out[THREAD] = nearest;
}
