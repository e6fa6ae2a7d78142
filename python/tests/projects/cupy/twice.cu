#include <cupy/complex.cuh>

extern "C" __global__ void twice(complex<float>* values) {  // runs 32
  if (threadIdx.x < 5)  // runs 32
    values[threadIdx.x] *= 2;  // runs 5
}
