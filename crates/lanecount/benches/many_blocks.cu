// Prints the time of one kernel with blocks enough for many cores.
#include <chrono>
#include <cstdio>

__global__ void escape_times(int *out) {
  const float real = threadIdx.x / 100.0f - 2, imaginary = blockIdx.x / 2048.0f - 1;
  int step = 0;
  for (float x = 0, y = 0; step < 200 && x * x + y * y < 4; ++step) {
    const float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = step;
}

int main() {
  constexpr int BLOCKS = 4096, THREADS = 256;
  int *out;
  cudaMalloc(&out, BLOCKS * THREADS * sizeof *out);
  const auto start = std::chrono::steady_clock::now();
  escape_times<<<BLOCKS, THREADS>>>(out);
  const cudaError_t status = cudaDeviceSynchronize();
  printf("seconds %f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return status;
}
