#include "compiled.h"

template <int Limit> __global__ void mark(int *marks) {
  if (threadIdx.x < Limit)  // lanes=128
    marks[threadIdx.x] = weight(threadIdx.x) * SCALE;  // lanes=12
}
