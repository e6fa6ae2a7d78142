// CUDA's libraries and green contexts. The argument is an image of `module.cu`.
#include <cuda.h>

#include "gpu.h"

__global__ void shared_by_contexts(Out out) {
  out[0] = 1; // [shared]
}

void launch_shared(int *out, int threads) {
  shared_by_contexts<<<1, threads>>>(out);
  finish();
  expect("shared", 1, threads, always);
}

void in_green_context(int *out, bool is_destroyed) {
  CUcontext primary, part;
  CUdevResource whole, share;
  CUdevResourceDesc description;
  CUgreenCtx green;
  unsigned shares = 1;
  CHECK(cuCtxGetCurrent(&primary));
  CHECK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(&share, &shares, &whole, nullptr, 0, 8));
  CHECK(cuDevResourceGenerateDesc(&description, &share, 1));
  CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK(cuCtxFromGreenCtx(&part, green));
  CHECK(cuCtxSetCurrent(part));
  launch_shared(out, 20);
  CHECK(cuCtxSetCurrent(primary));
  if (is_destroyed)
    CHECK(cuGreenCtxDestroy(green));
}

void from_library(cudaLibrary_t library, int *out, int threads) {
  cudaKernel_t kernel;
  void *arguments[] = {&out};
  CHECK(cudaLibraryGetKernel(&kernel, library, "in_module"));
  CHECK(cudaLaunchKernel((const void *)kernel, 1, threads, arguments, 0, 0));
  expect("in_module", 1, threads, always);
}

int main(int, char **argv) {
  // A library is loaded before there is any context.
  cudaLibrary_t library;
  CHECK(cudaLibraryLoadFromFile(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0));
  int *out = zeroed();
  from_library(library, out, 9);
  CHECK(cudaLibraryUnload(library));

  decltype(&cuLibraryLoadFromFile) load;
  CHECK(cudaGetDriverEntryPointByVersion("cuLibraryLoadFromFile", (void **)&load, 12000, 0));
  CHECK(load(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0));
  from_library(library, out, 33);

  launch_shared(out, 7);
  in_green_context(out, true);
  in_green_context(out, false);
}
