// Built twice: into an image of device code alone, and into a host that loads such an image.
#include "gpu.h"

#ifdef IMAGE
extern "C" __global__ void in_module(Out out) {
  out[0] = 1; // [in_module]
}
#else
#include <dlfcn.h>
#include <pthread.h>

#ifdef __HIP__
#define DRIVER(name) hip##name
#define LAUNCH hipModuleLaunchKernel
#define ALLOCATE hipMalloc
#define LOAD_BY_NAME "hipModuleLoad"
typedef void *DevicePointer;
typedef hipModule_t Module;
typedef hipFunction_t Function;
#else
#include <cuda.h>
#define DRIVER(name) cu##name
#define LAUNCH cuLaunchKernel
#define ALLOCATE cuMemAlloc
#define LOAD_BY_NAME "cuModuleLoad"
typedef CUdeviceptr DevicePointer;
typedef CUmodule Module;
typedef CUfunction Function;
#endif

constexpr int THREADS = 4, ROUNDS = 3;
char image[1 << 20];
pthread_barrier_t together;

void launch(Module module, int threads) {
  DevicePointer out;
  CHECK(ALLOCATE(&out, sizeof(int)));
  void *arguments[] = {&out};
  Function function;
  CHECK(DRIVER(ModuleGetFunction)(&function, module, "in_module"));
  CHECK(LAUNCH(function, 1, 1, 1, threads, 1, 1, 0, 0, arguments, nullptr));
}

// Each thread leaves its last module loaded. On CUDA it has a context of its own, which the odd
// ones destroy.
void *load_in_thread(void *argument) {
  const int number = int(size_t(argument));
  pthread_barrier_wait(&together);
#ifndef __HIP__
  CUdevice device;
  CUcontext context;
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuCtxCreate(&context, nullptr, 0, device));
#endif
  for (int round = 1; round <= ROUNDS; ++round) {
    Module module;
    CHECK(DRIVER(ModuleLoadData)(&module, image));
    launch(module, 30 + number);
    if (round < ROUNDS)
      CHECK(DRIVER(ModuleUnload)(module));
  }
#ifndef __HIP__
  if (number % 2 == 1)
    CHECK(cuCtxDestroy(context));
#endif
  return nullptr;
}

void load_in_threads() {
  pthread_t all[THREADS];
  CHECK(pthread_barrier_init(&together, nullptr, THREADS));
  for (size_t number = 0; number < THREADS; ++number)
    CHECK(pthread_create(&all[number], nullptr, load_in_thread, (void *)number));
  for (int number = 0; number < THREADS; ++number) {
    CHECK(pthread_join(all[number], nullptr));
    expect("in_module", ROUNDS, 30 + number, always);
  }
}

int main(int argc, char **argv) {
  CHECK(fread(image, 1, sizeof image, fopen(argv[1], "rb")) == 0);
  zeroed();
  if (argc > 2) {
    load_in_threads();
    return 0;
  }
  Module module;
  CHECK(DRIVER(ModuleLoad)(&module, argv[1]));
  launch(module, 64);
  expect("in_module", 1, 64, always);
  CHECK(DRIVER(ModuleUnload)(module));
  const auto load = decltype(&DRIVER(ModuleLoad))(dlsym(RTLD_DEFAULT, LOAD_BY_NAME));
  CHECK(load(&module, argv[1]));
  launch(module, 3);
  expect("in_module", 1, 3, always);
#ifdef __HIP__
  // Unlike CUDA, HIP keeps its modules through a reset.
  CHECK(hipDeviceReset());
  launch(module, 2);
  expect("in_module", 1, 2, always);
#endif
  // This one is still loaded at the exit.
  CHECK(DRIVER(ModuleLoadData)(&module, image));
  launch(module, 7);
  expect("in_module", 1, 7, always);
}
#endif
