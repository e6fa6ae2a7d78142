// Launches the units that its arguments name, then times launches and the collect at the exit.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "../programs/gpu.h"

using Clock = std::chrono::steady_clock;
static Clock::time_point end_of_main;

static double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

#ifndef __HIP__
__global__ void nothing() {}

// The batches are short, so that no launch waits for room in the queue.
static void time_launches() {
  std::vector<double> times;
  for (int batch = 0; batch < 201; ++batch) {
    cudaDeviceSynchronize();
    const auto start = Clock::now();
    for (int launch = 0; launch < 200; ++launch)
      nothing<<<1, 32>>>();
    times.push_back(microseconds_since(start) / 200);
  }
  std::sort(times.begin(), times.end());
  size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  std::printf("launch_us %.3f\ndevice_mib %zu\n", times[100], (total - free) >> 20);
}
#endif

int main(int argc, char **argv) {
  int *data = nullptr;
  if (cudaMalloc(&data, 4096) != cudaSuccess || cudaMemset(data, 0, 4096) != cudaSuccess)
    return 1;
  // This runs after the collector, which registers at the first launch, and before the vendor's.
  std::atexit([] { std::printf("exit_ms %.1f\n", microseconds_since(end_of_main) / 1000); });
  for (int index = 1; index < argc; ++index) {
    const std::string name = std::string("launch_") + argv[index];
    reinterpret_cast<void (*)(int *)>(dlsym(RTLD_DEFAULT, name.c_str()))(data);
  }
#ifndef __HIP__
  time_launches();
#endif
  int first = 0;
  const bool failed = cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost) != cudaSuccess;
  end_of_main = Clock::now();
  return failed;
}
