#include "gpu.h"

__global__ void mark_odd(int *out) {
  out[THREAD] = 0;
  if (THREAD % 2 == 1)
    out[THREAD] = 1; // 32 lanes
}

int count_odd() { return launch(mark_odd); }
