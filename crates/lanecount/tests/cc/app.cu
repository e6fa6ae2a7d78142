#include <stdio.h>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaMalloc hipMalloc
#define cudaDeviceSynchronize hipDeviceSynchronize
#endif
#include "helper.h"

__global__ void kernel(int *out) {
  if (threadIdx.x < 10)
    helper(out);
}

int main() {
  int *out = nullptr;
  printf("allocated: %d\n", int(cudaMalloc(&out, 8)));
  kernel<<<1, 64>>>(out);
  const int status = cudaDeviceSynchronize();
  printf("finished: %d\n", status);
  return status == 0 ? 0 : 3;
}
