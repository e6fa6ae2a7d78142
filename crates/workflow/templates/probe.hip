// Uses HIP's own headers and library. A comment gives the lanes that run its line.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

static void must(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "error: %s\n", hipGetErrorName(status));
  std::exit(1);
}

__device__ __attribute__((noinline)) int thirds_below(int limit) {
  int found = 0;  // device=600
  for (int i = 0; i < limit; i++) {
    if (i % 3 == 0) {  // device=29700
      found++;  // device=10098
    }
  }
  return found;  // device=600
}

// A block ends in a partial wave, and half of its lanes leave early.
__global__ void probe(int *total) {
  __shared__ int found[100];
  found[threadIdx.x] = thirds_below(threadIdx.x);  // device=600
  __syncthreads();
  if (threadIdx.x % 2) {
    return;  // device=300
  }
  atomicAdd(total, found[threadIdx.x] + found[threadIdx.x + 1]);  // device=300
}

int main() {
  int *total, sum = 0, version;
  char name[256];
  hipStream_t stream;
  must(hipRuntimeGetVersion(&version));
  must(hipMalloc(&total, sizeof sum));
  must(hipMemcpy(total, &sum, sizeof sum, hipMemcpyHostToDevice));
  must(hipStreamCreate(&stream));
  must(hipDeviceGetName(name, sizeof name, 0));
  probe<<<4, 100>>>(total);
  probe<<<2, 100, 0, stream>>>(total);
  must(hipGetLastError());
  must(hipDeviceSynchronize());
  must(hipMemcpy(&sum, total, sizeof sum, hipMemcpyDeviceToHost));
  must(sum == 10098 ? hipSuccess : hipErrorUnknown);
  std::printf("HIP %d.%d, %s\n", version / 10000000, version / 100000 % 100, name);
}
