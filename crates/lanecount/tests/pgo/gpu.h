// The little of HIP and CUDA that kernels.cu needs. Their own headers take ten times as long.
#pragma once

#ifdef __NVCC__
#define THREAD threadIdx.x
#else
#define __global__ __attribute__((global))
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))

struct dim3 {
  unsigned x, y = 1, z = 1;
  dim3(unsigned x) : x(x) {}
};

#ifdef __HIP__
#define THREAD __builtin_amdgcn_workitem_id_x()
#define __syncthreads __builtin_amdgcn_s_barrier
extern "C" {
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int hipMalloc(int **, unsigned long);
int hipMemcpy(void *, const void *, unsigned long, int kind);
int puts(const char *);
}
enum { TO_DEVICE = 1, TO_HOST = 2 };
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#endif
#endif
