// One launch of 1024 threads. The comments say how many threads start each statement.
#include "shapes.h"

__device__ int unused(int x) {  // not compiled
  return x + 1;  // not compiled
}

extern "C" __global__ void transform(int* values) {  // runs 1024
  int x = repeated<2>(threadIdx.x);  // runs 1024
  if (x > 5000)  // runs 1024
    x = 0;  // runs 0
  if (x % 4 == 0)  // runs 1024
    x *= 3;  // runs 256
  values[threadIdx.x] = x;  // runs 1024
}
