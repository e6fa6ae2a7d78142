// A kernel with a branch that never runs and one that splits every warp. Builds as CUDA and as HIP.
#include <cstdio>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

constexpr int PIXELS = 1024;
constexpr int BLOCK = 256;

__device__ int brighten(int value) {
  if (value > 255) {
    return 255; // No pixel is that bright, so this is untested.
  }
  return (value + 255) / 2;
}

__global__ void shade(int *pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 4 == 0) {
    pixels[i] = brighten(pixels[i]); // One thread in four comes here, while the others wait.
  } else {
    pixels[i] /= 2;
  }
}

bool failed(GPU(Error_t) status) {
  if (status != GPU(Success))
    std::fprintf(stderr, "shade: %s\n", GPU(GetErrorString)(status));
  return status != GPU(Success);
}

int main() {
  int *pixels;
  if (failed(GPU(MallocManaged)(&pixels, PIXELS * sizeof(int))))
    return 1;
  for (int i = 0; i < PIXELS; i++)
    pixels[i] = i % 256;

  shade<<<PIXELS / BLOCK, BLOCK>>>(pixels);
  if (failed(GPU(GetLastError)()) || failed(GPU(DeviceSynchronize)()))
    return 1;
  std::printf("pixels 100 and 101 became %d and %d\n", pixels[100], pixels[101]);
}
