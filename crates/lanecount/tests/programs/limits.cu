// NVIDIA kernels that have no room to spare, or that depend on which lanes run together.
#include <cooperative_groups.h>

#include "gpu.h"

template <int Live> __device__ int crowded(const int *in, Out out) {
  int values[Live];
#pragma unroll
  for (int i = 0; i < Live; ++i)
    values[i] = Out(in)[i] + i;
  for (int round = 0; round < 3 + in[0]; ++round) {
#pragma unroll
    for (int i = 0; i < Live; ++i) {
      if (values[i] % 7 == round)
        out[1] = i;
      values[i] += values[(i + 1) % Live];
    }
  }
  int sum = 0;
#pragma unroll
  for (int i = 0; i < Live; ++i)
    sum += values[i];
  return sum;
}

__global__ void __launch_bounds__(1024, 2) bounded(const int *in, Out out) {
  out[0] = crowded<20>(in, out); // [bounded]
}

__global__ void unbounded(const int *in, Out out) {
  out[0] = crowded<44>(in, out); // [unbounded]
}

__global__ void all_shared_memory(Out out, int last) {
  extern __shared__ char bytes[];
  bytes[last] = 9;
  __syncthreads();
  out[0] = bytes[last]; // [all_shared]
}

__global__ void whole_grid(int *out) {
  atomicAdd(out, 1);
  cooperative_groups::this_grid().sync();
  static_cast<Out>(out)[1] = Out(out)[0]; // [after_grid_barrier]
}

__global__ void together(int *out) {
  __shared__ unsigned long long barrier;
  const unsigned address = unsigned(__cvta_generic_to_shared(&barrier));
  if (threadIdx.x >= 40)
    return;
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], 40;" ::"r"(address) : "memory");
  __syncthreads();
  int value = threadIdx.x;
  if (threadIdx.x < 32) {
    for (int distance = 16; distance > 0; distance /= 2)
      value += __shfl_down_sync(~0u, value, distance);
    value += __popc(__ballot_sync(~0u, threadIdx.x % 2));
  }
  asm volatile("{ .reg .b64 state; .reg .pred done;\n"
               "mbarrier.arrive.shared.b64 state, [%0];\n"
               "again: mbarrier.test_wait.shared.b64 done, [%0], state;\n"
               "@!done bra again; }" ::"r"(address) : "memory");
  static_cast<Out>(out)[1] = 1; // [after_mbarrier]
  if (threadIdx.x == 0)
    out[0] = value;
}

int read(const int *word) {
  int value = 0;
  finish();
  CHECK(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

int sum_on_host(int live) {
  int values[64], sum = 0;
  for (int i = 0; i < live; ++i)
    values[i] = i;
  for (int step = 0; step < 3 * live; ++step)
    values[step % live] += values[(step + 1) % live];
  for (int i = 0; i < live; ++i)
    sum += values[i];
  return sum;
}

int attribute(cudaDeviceAttr which) {
  int value = 0;
  CHECK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

int main() {
  int *in = zeroed(), *out = zeroed();
  bounded<<<2, 1024>>>(in, out);
  CHECK(read(out) != sum_on_host(20));
  expect_lanes("bounded", 2048);
  unbounded<<<2, 1024>>>(in, out);
  CHECK(read(out) != sum_on_host(44));
  expect_lanes("unbounded", 2048);

  const int most = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  CHECK(cudaFuncSetAttribute(all_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  all_shared_memory<<<1, 64, most>>>(out, most - 1);
  CHECK(read(out) != 9);
  expect("all_shared", 1, 64, always);

  const int threads = attribute(cudaDevAttrMultiProcessorCount) *
                      attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  out = zeroed();
  void *arguments[] = {&out};
  CHECK(cudaLaunchCooperativeKernel((void *)whole_grid, threads / 512, 512, arguments));
  CHECK(read(out + 1) != threads);
  expect_lanes("after_grid_barrier", threads);

  together<<<1, 64>>>(out);
  CHECK(read(out) != 31 * 32 / 2 + 16);
  expect_lanes("after_mbarrier", 40);
}
