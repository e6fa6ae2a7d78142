// One launch of 64 threads, for CUDA and for HIP without its headers, which compile slowly.
#pragma once

#ifdef __HIP__
#define __global__ __attribute__((global))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define cudaMalloc hipMalloc
#define cudaMemcpy hipMemcpy

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x) : x(x), y(1), z(1) {}
};
enum { cudaMemcpyDeviceToHost = 2 };
extern "C" {
int hipMalloc(void **, unsigned long);
int hipMemcpy(void *, const void *, unsigned long, int);
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
}
#else
#define THREAD threadIdx.x
#endif

// The sum of what the threads wrote.
static int launch(void (*kernel)(int *)) {
  int *device, host[64] = {}, sum = 0;
  cudaMalloc(reinterpret_cast<void **>(&device), sizeof host);
  kernel<<<1, 64>>>(device);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  for (int value : host)
    sum += value;
  return sum;
}
