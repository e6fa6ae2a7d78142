// The host's calls. The first argument names the scenario.
#include "check.h"

#include <cassert>
#include <dlfcn.h>
#include <fstream>
#include <iterator>
#include <map>
#include <thread>

__device__ int counter = 5;
__device__ int *counter_pointer = &counter;
__constant__ int step = 1;
__managed__ int managed = 7;

__global__ void advance() { atomicAdd(counter_pointer, step); }
__global__ void add_managed(int *other) { managed += *other; }
__global__ void add_carelessly(int *sum) { *sum += 1; }
__global__ void store(int *where, int index) { where[index] = 1; }
__global__ void insist(int value) { assert(value == 1); }
__global__ void unknown() { asm volatile("s_sethalt 0"); }
__global__ void unknown_modifier() { asm volatile("buffer_load_dword v0, v0, s[0:3], 0 idxen"); }

__global__ void three_atomics(int *where) {
  asm volatile(".rept 3\n flat_atomic_add %0, %1\n .endr" ::"v"(where), "v"(1));
}

__global__ void store_shared(int index) {
  __shared__ volatile int tile[8];
  tile[index] = 1;
}

__global__ void greet() {
  printf("%s %3d|%-4u|%llx %.2f %c %%\n", "a text of more than seven words, to need several packets",
         -int(threadIdx.x), 7u, 1ull << 40, 0.5 + threadIdx.x, 'z');
}

int read_counter() {
  int value = 0;
  OK(hipMemcpyFromSymbol(&value, counter, sizeof value));
  return value;
}

void memory() {
  OnDevice<int> numbers({1, 2, 3, 4});
  int host[5] = {};
  EXPECT(hipMemcpy(host, numbers.data, sizeof host, hipMemcpyDefault) == hipErrorInvalidValue);
  EXPECT(hipFree(numbers.data + 1) == hipErrorInvalidValue);
  OK(hipMemset(numbers.data + 1, 0xff, 4));
  OK(hipMemcpy2D(host, 4, numbers.data + 1, 8, 4, 2, hipMemcpyDeviceToHost));
  EXPECT(host[0] == -1 && host[1] == 4);

  int *pinned, *pointer, *address;
  OK(hipHostMalloc(&pinned, 4));
  *pinned = 3;
  add_managed<<<1, 1>>>(pinned);
  OK(hipHostRegister(host, sizeof host, 0));
  add_managed<<<1, 1>>>(host + 1);
  OK(hipDeviceSynchronize());
  EXPECT(managed == 14);

  const int ten = 10;
  OK(hipMemcpyToSymbol(step, &ten, 4));
  EXPECT(hipMemcpyToSymbol(step, &ten, 4, 1) == hipErrorInvalidValue);
  advance<<<1, 2>>>();
  EXPECT(read_counter() == 25);
  OK(hipMemcpyFromSymbol(&pointer, counter_pointer, sizeof pointer));
  OK(hipGetSymbolAddress(reinterpret_cast<void **>(&address), counter));
  EXPECT(pointer == address);
}

void errors() {
  advance<<<1, 1025>>>();
  std::thread([] { OK(hipPeekAtLastError()); }).join();
  OK(hipDeviceSynchronize());
  EXPECT(hipPeekAtLastError() == hipErrorInvalidConfiguration);
  EXPECT(hipGetErrorName(hipGetLastError()) == std::string("hipErrorInvalidConfiguration"));
  OK(hipGetLastError());
  EXPECT(hipSetDevice(1) == hipErrorInvalidDevice);
}

// The headers check the layouts and the numbers that the emulator writes by itself.
void properties() {
  hipDeviceProp_t device;
  OK(hipGetDeviceProperties(&device, 0));
  const std::map<hipDeviceAttribute_t, size_t> fields = {
      {hipDeviceAttributeWarpSize, device.warpSize},
      {hipDeviceAttributeMultiprocessorCount, device.multiProcessorCount},
      {hipDeviceAttributeMaxThreadsPerBlock, device.maxThreadsPerBlock},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, device.maxThreadsPerMultiProcessor},
      {hipDeviceAttributeMaxGridDimZ, device.maxGridSize[2]},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, device.sharedMemPerBlock},
      {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, device.maxSharedMemoryPerMultiProcessor},
      {hipDeviceAttributeMaxRegistersPerBlock, device.regsPerBlock},
      {hipDeviceAttributeComputeCapabilityMajor, device.major},
      {hipDeviceAttributeCooperativeLaunch, device.cooperativeLaunch},
      {hipDeviceAttributeManagedMemory, device.managedMemory},
      {hipDeviceAttributeMemoryBusWidth, device.memoryBusWidth},
      {hipDeviceAttributeTextureAlignment, device.textureAlignment},
      {hipDeviceAttributeTotalConstantMemory, device.totalConstMem}};
  for (const auto &[attribute, field] : fields) {
    int value = 0;
    OK(hipDeviceGetAttribute(&value, attribute, 0));
    EXPECT(value > 0 && size_t(value) == field);
  }
  hipFuncAttributes function;
  OK(hipFuncGetAttributes(&function, reinterpret_cast<void *>(store_shared)));
  EXPECT(function.sharedSizeBytes == 32 && function.maxThreadsPerBlock == 1024);
  int groups = 0;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&groups, advance, 64, 20000));
  EXPECT(groups == 3);
}

void graphs() {
  hipStream_t stream, side;
  hipEvent_t fork, join;
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamCreate(&stream));
  OK(hipStreamCreate(&side));
  OK(hipEventCreate(&fork));
  OK(hipEventCreate(&join));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  advance<<<1, 1, 0, stream>>>();
  OK(hipEventRecord(fork, stream));
  OK(hipStreamWaitEvent(side, fork, 0));
  advance<<<1, 2, 0, side>>>();
  OK(hipEventRecord(join, side));
  OK(hipStreamWaitEvent(stream, join, 0));
  OK(hipStreamEndCapture(stream, &graph));
  EXPECT(read_counter() == 5);
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (int replay = 0; replay < 10; replay++)
    OK(hipGraphLaunch(executable, stream));
  int seen = 0;
  const auto look = [](hipStream_t, hipError_t, void *seen) { *(int *)seen = read_counter(); };
  OK(hipStreamAddCallback(stream, look, &seen, 0));
  EXPECT(seen == 35);

  void *memory;
  hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipThreadExchangeStreamCaptureMode(&mode));
  OK(hipMalloc(&memory, 4));
  OK(hipThreadExchangeStreamCaptureMode(&mode));
  EXPECT(hipMalloc(&memory, 4) == hipErrorStreamCaptureUnsupported);
  EXPECT(hipStreamEndCapture(stream, &graph) == hipErrorStreamCaptureInvalidated);
}

// The nodes are added against the order in which they must run.
void built_graphs() {
  OnDevice<int> numbers(3);
  int index = 1, host[3] = {};
  void *arguments[] = {&numbers.data, &index};
  hipKernelNodeParams kernel = {1, nullptr, reinterpret_cast<void *>(store), 1, arguments, 0};
  const hipMemsetParams fill = {numbers.data, sizeof(int), 1, 0, 7, 3};
  const hipHostNodeParams scale = {[](void *host) { *(int *)host *= 10; }, host};
  hipGraph_t graph;
  hipGraphExec_t executable;
  hipGraphNode_t filled, stored, copied, scaled;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemcpyNode1D(&copied, graph, nullptr, 0, host, numbers.data, sizeof host,
                             hipMemcpyDeviceToHost));
  OK(hipGraphAddHostNode(&scaled, graph, &copied, 1, &scale));
  OK(hipGraphAddKernelNode(&stored, graph, nullptr, 0, &kernel));
  OK(hipGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill));
  const hipGraphNode_t chain[] = {filled, stored, copied};
  OK(hipGraphAddDependencies(graph, chain, chain + 1, 2));
  size_t count = 0;
  OK(hipGraphGetNodes(graph, nullptr, &count));
  EXPECT(count == 4);

  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  index = 2;
  OK(hipGraphLaunch(executable, nullptr));
  EXPECT(host[0] == 70 && host[1] == 1 && host[2] == 7);
  OK(hipGraphExecKernelNodeSetParams(executable, stored, &kernel));
  OK(hipGraphLaunch(executable, nullptr));
  EXPECT(host[0] == 70 && host[1] == 7 && host[2] == 1);

  OK(hipGraphAddDependencies(graph, &scaled, &filled, 1));
  EXPECT(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0) == hipErrorInvalidValue);
}

void volumes() {
  char corner[] = "abcdefgh", whole[28] = {};
  hipPitchedPtr volume;
  OK(hipMalloc3D(&volume, {3, 3, 3}));
  OK(hipMemset3D(volume, '.', {3, 3, 3}));
  const hipMemcpy3DParms in = {
      nullptr, {}, {corner, 2, 2, 2}, nullptr, {1, 0, 1}, volume, {2, 2, 2}, hipMemcpyDefault};
  const hipMemcpy3DParms out = {
      nullptr, {}, volume, nullptr, {}, {whole, 3, 3, 3}, {3, 3, 3}, hipMemcpyDefault};
  OK(hipMemcpy3D(&in));
  OK(hipMemcpy3D(&out));
  EXPECT(whole == std::string(".........") + ".ab.cd..." + ".ef.gh...");
}

void timed_launch() {
  hipEvent_t start, stop;
  float milliseconds = -1;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipExtLaunchKernel(reinterpret_cast<void *>(advance), 2, 3, nullptr, 0, nullptr, start, stop, 0));
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds > 0 && read_counter() == 11);
}

void list_devices() {
  int count = -1;
  std::printf("%s:", hipGetErrorName(hipGetDeviceCount(&count)));
  for (int index = 0; index < count; index++) {
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, index));
    std::printf(" %s/%d", device.gcnArchName, device.warpSize);
  }
  std::puts("");
}

void second_device() {
  OK(hipSetDevice(1));
  std::thread([] {
    int device = -1;
    OK(hipGetDevice(&device));
    EXPECT(device == 0);
  }).join();
  int *memory;
  OK(hipMalloc(&memory, 4));
  advance<<<dim3(1, 3), 10>>>();
  EXPECT(read_counter() == 35);
  OK(hipDeviceReset());
  EXPECT(read_counter() == 5);
  EXPECT(hipMemset(memory, 0, 4) == hipErrorInvalidValue);
}

void use_module(hipModule_t module) {
  hipFunction_t function;
  hipDeviceptr_t total;
  size_t size = 0;
  EXPECT(hipModuleGetFunction(&function, module, "absent") == hipErrorNotFound);
  OK(hipModuleGetFunction(&function, module, "add_to_total"));
  OK(hipModuleGetGlobal(&total, &size, module, "total"));
  EXPECT(size == 4);

  int amount = 2, value = 0;
  void *each[] = {&amount};
  void *packed[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &amount, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                    HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(function, 2, 1, 1, 10, 1, 1, 0, nullptr, each, nullptr));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, packed));
  OK(hipMemcpyDtoH(&value, total, 4));
  EXPECT(value == 142);
  OK(hipModuleUnload(module));
  EXPECT(hipMemcpyDtoH(&value, total, 4) == hipErrorInvalidValue);
  EXPECT(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, each, nullptr) != hipSuccess);
}

void modules(const char *path) {
  hipModule_t module;
  if (const hipError_t error = hipModuleLoad(&module, path))
    return (void)std::puts(hipGetErrorName(error));
  use_module(module);
  std::ifstream file(path, std::ios::binary);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  OK(hipModuleLoadData(&module, image.data()));
  use_module(module);
}

void library(const char *path) {
  for (int round = 0; round < 2; round++) {
    void *handle = dlopen(path, RTLD_NOW);
    void *total = *static_cast<void **>(dlsym(handle, "total_on_host")), *address;
    EXPECT(reinterpret_cast<int (*)()>(dlsym(handle, "add_ten"))() == 110);
    OK(hipGetSymbolAddress(&address, const_cast<const void *>(total)));
    dlclose(handle);
    EXPECT(hipMemset(address, 0, 4) == hipErrorInvalidValue);
    EXPECT(hipGetSymbolAddress(&address, const_cast<const void *>(total)) == hipErrorInvalidSymbol);
  }
  advance<<<1, 1>>>();
  EXPECT(read_counter() == 6);
}

void race() {
  OnDevice<int> sum(1);
  add_carelessly<<<64, 1>>>(sum.data);
  std::printf("%d\n", sum.read()[0]);
}

void three_allocations() {
  void *memory;
  for (int call = 0; call < 3; call++)
    std::printf("%d ", hipMalloc(&memory, 4));
}

// Prints the status of a copy from the image before and after its variable is looked up, and of one
// that goes past the variable's end.
void copy_by_symbol() {
  char *address, *pointer, bytes[8];
  OK(hipGetSymbolAddress(reinterpret_cast<void **>(&pointer), HIP_SYMBOL(counter_pointer)));
  OK(hipMemcpy(&address, pointer, sizeof address, hipMemcpyDeviceToHost));
  std::printf("%d ", hipMemcpy(bytes, address, 4, hipMemcpyDeviceToHost));
  OK(hipGetSymbolAddress(reinterpret_cast<void **>(&address), HIP_SYMBOL(counter)));
  std::printf("%d ", hipMemcpy(bytes, address, 4, hipMemcpyDeviceToHost));
  std::printf("%d ", hipMemcpy(bytes, address, 5, hipMemcpyDeviceToHost));
}

int *allocate(int count) {
  int *memory;
  OK(hipMalloc(&memory, count * sizeof(int)));
  return memory;
}

int main(int, char **argv) {
  static const char *const argument = argv[2];
  const std::map<std::string, void (*)()> scenarios = {
      {"memory", memory},
      {"errors", errors},
      {"properties", properties},
      {"graphs", graphs},
      {"built-graphs", built_graphs},
      {"volumes", volumes},
      {"timed-launch", timed_launch},
      {"count-by-hand", [] { three_atomics<<<1, 70>>>(allocate(1)); }},
      {"list-devices", list_devices},
      {"second-device", second_device},
      {"modules", [] { modules(argument); }},
      {"library", [] { library(argument); }},
      {"race", race},
      {"three-allocations", three_allocations},
      {"copy-by-symbol", copy_by_symbol},
      {"printf", [] { greet<<<1, 2>>>(); }},
      {"assert", [] { insist<<<1, 1>>>(2); }},
      {"unknown", [] { unknown<<<1, 1>>>(); }},
      {"unknown-modifier", [] { unknown_modifier<<<1, 1>>>(); }},
      {"past-the-end", [] { store<<<1, 1>>>(allocate(3), 3); }},
      {"past-shared", [] { store_shared<<<1, 1>>>(8); }},
      {"host-pointer", [] { store<<<1, 1>>>(&failures, 0); }},
      {"follow-device-pointer", [] { *static_cast<volatile int *>(allocate(1)) = 1; }},
      {"freed", [] {
         int *memory = allocate(1);
         OK(hipFree(memory));
         store<<<1, 1>>>(memory, 0);
       }},
      {"other-device", [] {
         int *memory = allocate(1);
         OK(hipSetDevice(1));
         if (argument)
           OK(hipDeviceEnablePeerAccess(0, 0));
         store<<<1, 1>>>(memory, 0);
       }}};
  scenarios.at(argv[1])();
  return verdict();
}
