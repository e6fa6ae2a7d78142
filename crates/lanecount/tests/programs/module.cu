// Built twice: into an image of device code alone, and into a host that loads such an image.
#include "gpu.h"

#ifdef IMAGE
extern "C" __global__ void in_module(Out out) {
  out[0] = 1; // [in_module]
}
#else
#ifdef __HIP__
#define DRIVER(name) hip##name
#define LAUNCH hipModuleLaunchKernel
typedef hipModule_t Module;
typedef hipFunction_t Function;
#else
#include <cuda.h>
#define DRIVER(name) cu##name
#define LAUNCH cuLaunchKernel
typedef CUmodule Module;
typedef CUfunction Function;
#endif

void launch(Module module, int threads) {
  int *out = zeroed();
  void *arguments[] = {&out};
  Function function;
  CHECK(DRIVER(ModuleGetFunction)(&function, module, "in_module"));
  CHECK(LAUNCH(function, 1, 1, 1, threads, 1, 1, 0, 0, arguments, nullptr));
  expect("in_module", 1, threads, always);
}

int main(int, char **argv) {
  static char image[1 << 20];
  CHECK(fread(image, 1, sizeof image, fopen(argv[1], "rb")) == 0);
  zeroed();
  Module module;
  CHECK(DRIVER(ModuleLoad)(&module, argv[1]));
  launch(module, 64);
  CHECK(DRIVER(ModuleUnload)(module));
  // This one is still loaded at the exit.
  CHECK(DRIVER(ModuleLoadData)(&module, image));
  launch(module, 7);
}
#endif
