// Compiles kernel.cu with NVRTC, unless its own cache has the image, and launches it once.
// usage: host ptx|cubin module|file|library|looked-up exit|unload|_exit

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) \
  if (int status = (call)) exit(fprintf(stderr, "%s: %d\n", #call, status) > 0)

static char source[1 << 12], image[1 << 20];

static bool read_file(const char* path, char* bytes, size_t room) {
  FILE* file = fopen(path, "rb");
  return file && fread(bytes, 1, room, file) > 0 && fclose(file) == 0;
}

static void compile(bool to_ptx) {
  nvrtcProgram program;
  const char* arch = "-arch=sm_90";
  size_t size;
  CHECK(!read_file("kernel.cu", source, sizeof source));
  CHECK(nvrtcCreateProgram(&program, source, "kernel.cu", 0, nullptr, nullptr));
  CHECK(nvrtcCompileProgram(program, 1, &arch));
  CHECK((to_ptx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &size));
  CHECK((to_ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, image));
  CHECK(nvrtcDestroyProgram(&program));
  FILE* cache = fopen("cached", "wb");
  CHECK(fwrite(image, 1, size, cache) != size || fclose(cache));
}

// As the CUDA runtime and Python's bindings get their functions.
static auto look_up_loader() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto get = (decltype(&cuGetProcAddress))dlsym(driver, "cuGetProcAddress_v2");
  void* load;
  CHECK(get("cuModuleLoadData", &load, 12000, 0, nullptr));
  return (decltype(&cuModuleLoadData))load;
}

int main(int, char** words) {
  auto is = [&](int index, const char* word) { return strcmp(words[index], word) == 0; };
  if (!read_file("cached", image, sizeof image)) compile(is(1, "ptx"));

  CUcontext context;
  CUmodule module;
  CUlibrary library;
  CUfunction kernel;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  if (is(2, "library")) {
    CHECK(cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
    CHECK(cuLibraryGetKernel((CUkernel*)&kernel, library, "transform"));
  } else {
    auto load = is(2, "looked-up") ? look_up_loader() : cuModuleLoadData;
    CHECK(is(2, "file") ? cuModuleLoad(&module, "cached") : load(&module, image));
    CHECK(cuModuleGetFunction(&kernel, module, "transform"));
  }

  CUdeviceptr device;
  void* arguments[] = {&device};
  int values[1024] = {}, sum = 0;
  CHECK(cuMemAlloc(&device, sizeof values));
  CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1024, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(cuMemcpyDtoH(values, device, sizeof values));
  for (int value : values) sum += value;
  printf("%d\n", sum);
  fflush(stdout);
  if (is(3, "unload")) CHECK(is(2, "library") ? cuLibraryUnload(library) : cuModuleUnload(module));
  if (is(3, "_exit")) _exit(0);
}
