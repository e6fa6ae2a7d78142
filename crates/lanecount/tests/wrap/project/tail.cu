#include "gpu.h"

__global__ void mark_tail(int *out) {
  out[THREAD] = 0;
  if (THREAD >= 56)
    out[THREAD] = 1; // 8 lanes
}

int count_tail() { return launch(mark_tail); }
