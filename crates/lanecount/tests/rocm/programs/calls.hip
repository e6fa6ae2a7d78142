// HIP 6's own calls, and what needs the host while a kernel runs.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define MUST(call) ((call) != hipSuccess ? (void)(std::puts(#call), std::exit(1)) : (void)0)

// Not in HIP 5.2, and so not in the headers that the tests have.
extern "C" hipError_t hipGetDevicePropertiesR0600(void *, int);
extern "C" hipError_t hipDeviceSetLimit(hipLimit_t, size_t);

__device__ int leaf(int x) {
  int odd = 0;
  for (int i = 0; i < x; i++)
    if (i % 2) odd++;  // lanes=2016
  return odd;  // lanes=64
}
__device__ int branch(int x) { return x < 0 ? 0 : leaf(x); }
__device__ int root(int x) { return x > 99 ? 0 : branch(x); }

// A call through a pointer gets the stack that HIP gives a lane.
__global__ void indirect(int (*function)(int), int *sum) {
  atomicAdd(sum, (function ? function : root)(threadIdx.x));  // lanes=64
}

__global__ void greet(const int *sum) {
  printf("sum %d\n", *sum);  // lanes=1 printed=1
}

__global__ void handshake(int *flag) {
  __atomic_store_n(flag, 1, __ATOMIC_SEQ_CST);  // lanes=1
  while (__atomic_load_n(flag, __ATOMIC_SEQ_CST) != 2) {}
}

__device__ int depth(int left) {
  volatile int frame[16] = {left};
  return left == 0 ? 0 : depth(left - 1) + 1 + frame[1];
}
__global__ void descend(int *out, int levels) { *out = depth(levels); }

int main(int count, char **words) {
  static char properties[4096];
  int *sum, *flag;
  size_t pitch;
  MUST(hipGetDevicePropertiesR0600(properties, 0));
  MUST(hipMallocPitch(reinterpret_cast<void **>(&sum), &pitch, sizeof *sum, 2));
  MUST(hipMemset(sum, 0, sizeof *sum));
  if (count > 1) {
    MUST(hipDeviceSetLimit(hipLimit_t(0), std::atoi(words[1])));
    descend<<<1, 1>>>(sum, 100);
  } else {
    indirect<<<1, 64>>>(nullptr, sum);
  }
  greet<<<1, 99999>>>(sum);
  if (hipGetLastError() == hipSuccess) std::puts("the launch's error is lost");
  greet<<<1, 1>>>(sum);
  MUST(hipHostMalloc(&flag, sizeof *flag));
  *flag = 0;
  handshake<<<1, 1>>>(flag);
  while (__atomic_load_n(flag, __ATOMIC_SEQ_CST) != 1) (void)hipStreamQuery(nullptr);
  __atomic_store_n(flag, 2, __ATOMIC_SEQ_CST);
  MUST(hipDeviceSynchronize());

  MUST(hipMallocManaged(&sum, sizeof *sum));
  *sum = 1;
  MUST(hipMemPrefetchAsync(sum, sizeof *sum, 0, nullptr));
  descend<<<1, 1>>>(sum, 2);
  MUST(hipDeviceSynchronize());
  return *sum != 2;
}
