// What ordinary programs ask of CUDA. It passes on a GPU, and so must on the emulator.
#include <cuda/atomic>

#include <cassert>
#include <cmath>

#include "gpu.h"

#define EXPECT(condition) check(!(condition), #condition)
#define FAILS(call, error) check((call) != (error) || cudaGetLastError() != (error), #call)

__constant__ int factors[4] = {1, 2, 3, 4};
__device__ int total = 5;
__device__ int *pointer_to_total = &total;
#ifndef __NVCC__
#undef __managed__
#define __managed__ __device__ // clang has no managed variables for CUDA.
#endif
__managed__ int managed = 7;

__global__ void add(int *out, int amount) { atomicAdd(out, amount * factors[threadIdx.x % 4]); }
__global__ void use_symbols() { managed += *pointer_to_total; }
__global__ void __launch_bounds__(64) bounded() {}

int read(const int *word) {
  int value = 0;
  CHECK(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDefault));
  return value;
}

void properties() {
  cudaDeviceProp all;
  CHECK(cudaGetDeviceProperties(&all, 0));
  const struct { size_t field; cudaDeviceAttr attribute; } pairs[] = {
      {all.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock},
      {size_t(all.maxGridSize[2]), cudaDevAttrMaxGridDimZ},
      {all.totalConstMem, cudaDevAttrTotalConstantMemory},
      {size_t(all.major), cudaDevAttrComputeCapabilityMajor},
      {size_t(all.multiProcessorCount), cudaDevAttrMultiProcessorCount},
      {size_t(all.canMapHostMemory), cudaDevAttrCanMapHostMemory},
      {all.surfaceAlignment, cudaDevAttrSurfaceAlignment},
      {size_t(all.l2CacheSize), cudaDevAttrL2CacheSize},
      {size_t(all.maxThreadsPerMultiProcessor), cudaDevAttrMaxThreadsPerMultiProcessor},
      {size_t(all.regsPerMultiprocessor), cudaDevAttrMaxRegistersPerMultiprocessor},
      {size_t(all.cooperativeLaunch), cudaDevAttrCooperativeLaunch},
      {all.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin},
      {all.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock},
      {size_t(all.memoryPoolsSupported), cudaDevAttrMemoryPoolsSupported},
  };
  for (auto pair : pairs) {
    int value = 0;
    CHECK(cudaDeviceGetAttribute(&value, pair.attribute, 0));
    EXPECT(value > 0 && size_t(value) == pair.field);
  }
  EXPECT(all.major == 9 && all.warpSize == 32 && all.sharedMemPerBlockOptin == 227 * 1024);

  int blocks = 0;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_symbols, 96, 0));
  EXPECT(blocks == 21);
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_symbols, 32, 45 * 1024));
  EXPECT(blocks == 4);
  cudaFuncAttributes function;
  CHECK(cudaFuncGetAttributes(&function, bounded));
  EXPECT(function.maxThreadsPerBlock == 64 && function.ptxVersion == 90 && function.maxDynamicSharedSizeBytes == 48 * 1024);
}

void errors() {
  const auto launch = [](void (*kernel)(), dim3 grid, dim3 block, size_t shared) {
    return cudaLaunchKernel((void *)kernel, grid, block, nullptr, shared, 0);
  };
  FAILS(launch(use_symbols, 0, 1, 0), cudaErrorInvalidValue);
  FAILS(launch(use_symbols, 1, 1025, 0), cudaErrorInvalidValue);
  FAILS(launch(use_symbols, dim3(1, 65536), 1, 0), cudaErrorInvalidValue);
  FAILS(launch(use_symbols, 1, 1, 49 * 1024), cudaErrorInvalidValue);
  FAILS(launch(bounded, 1, 65, 0), cudaErrorInvalidValue);
  FAILS(cudaLaunchCooperativeKernel((void *)bounded, 1 << 20, 64, nullptr), cudaErrorCooperativeLaunchTooLarge);
  int *memory = zeroed(4), word = 0;
  FAILS(cudaFree(memory + 1), cudaErrorInvalidValue);
  FAILS(cudaMalloc(&memory, size_t(1) << 50), cudaErrorMemoryAllocation);
  FAILS(cudaSetDevice(99), cudaErrorInvalidDevice);
  FAILS(cudaMemcpyToSymbol(word, &word, 4), cudaErrorInvalidSymbol);
  FAILS(cudaMemcpyToSymbol(total, &word, 4, 4), cudaErrorInvalidValue);
  EXPECT(strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation") == 0);
}

void memory() {
  const int nine = 9;
  CHECK(cudaMemcpyToSymbol(total, &nine, sizeof nine));
  use_symbols<<<1, 1>>>();
  finish();
  void *address;
  CHECK(cudaGetSymbolAddress(&address, managed));
  EXPECT(read((int *)address) == 16);
#ifdef __NVCC__
  EXPECT(managed == 16);
#endif

  cudaStream_t stream;
  int *ordered, *pinned, *unified;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMallocAsync(&ordered, 4, stream));
  CHECK(cudaMallocHost(&pinned, 4));
  CHECK(cudaMallocManaged(&unified, 4));
  int kind = cudaMemoryTypeHost;
  for (int *word : {pinned, ordered, unified}) {
    cudaPointerAttributes attributes;
    CHECK(cudaMemsetAsync(word, 0, 4, stream));
    add<<<2, 4, 0, stream>>>(word, 3);
    CHECK(cudaPointerGetAttributes(&attributes, word));
    EXPECT(read(word) == 60 && attributes.type == kind++);
  }
  CHECK(cudaFreeAsync(ordered, stream) || cudaFreeHost(pinned) || cudaFree(unified));
}

void graphs() {
  int *out = zeroed(), amount = 1, copied = 0;
  void *arguments[] = {&out, &amount};
  cudaGraph_t graph;
  cudaGraphNode_t fill, kernel, copy;
  cudaGraphExec_t ready;
  const cudaKernelNodeParams launch = {(void *)add, 1, 4, 0, arguments, nullptr};
  const cudaMemsetParams hundred = {out, 0, 100, 4, 1, 1};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  CHECK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &hundred));
  CHECK(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
  CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, &copied, out, 4, cudaMemcpyDefault));
  CHECK(cudaGraphInstantiate(&ready, graph, 0));
  for (amount = 1; amount < 3; ++amount) {
    CHECK(cudaGraphExecKernelNodeSetParams(ready, kernel, &launch));
    CHECK(cudaGraphLaunch(ready, 0));
    finish();
    EXPECT(copied == 100 + 10 * amount);
  }
}

// Lanes of one warp, and blocks, wait for each other.
__global__ void take_turns(int *words) {
  cuda::atomic_ref<int, cuda::thread_scope_device> lock(words[0]), arrived(words[2]);
  for (volatile bool is_done = false; !is_done;) {
    if (lock.exchange(1, cuda::memory_order_acquire) == 0) {
      static_cast<Out>(words)[1] = Out(words)[1] + 1; // [locked]
      lock.store(0, cuda::memory_order_release);
      is_done = true;
    }
  }
  __syncthreads();
  if (threadIdx.x == 0)
    for (++arrived; arrived.load() < int(gridDim.x);) {
    }
}

__global__ void await_host(Out flag) {
  while (*flag == 0) {
  }
}

void launch_returns_first() {
  int *flag;
  CHECK(cudaMallocHost(&flag, sizeof *flag));
  *Out(flag) = 0;
  await_host<<<60, 1>>>(flag);
  *Out(flag) = 1;
  finish();
}

struct Shape {
  __device__ virtual int sides() const = 0;
};
template <int Sides> struct Polygon : Shape {
  __device__ int sides() const override { return Sides; }
};

__global__ void use_library(int *out, float angle) {
  Shape *shape = threadIdx.x % 2 ? (Shape *)new Polygon<3> : new Polygon<4>;
  atomicAdd(out, shape->sides());
  free(shape);
  const float values[] = {__sinf(angle), __expf(angle), rsqrtf(angle), __log2f(angle), __fdividef(1, angle)};
  const double exact[] = {sin(double(angle)), exp(double(angle)), 1 / sqrt(double(angle)), log2(double(angle)), 1.0 / angle};
  for (int index = 0; index < 5; ++index)
    assert(fabs(values[index] - exact[index]) < 1e-5);
  if (threadIdx.x == 0)
    printf("printed %s %5.2f %lld %c %#x\n", "text", angle, -(1ll << 40), 'c', 255);
}

int main() {
  properties();
  errors();
  memory();
  graphs();
  launch_returns_first();
  int *words = zeroed();
  take_turns<<<3, 40>>>(words);
  use_library<<<1, 6>>>(words + 3, 0.75f);
  finish();
  EXPECT(read(words + 1) == 120 && read(words + 3) == 21);
  expect_lanes("locked", 120);
}
