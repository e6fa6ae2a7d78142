// The brightness histogram of an image's visible pixels. The kernel has atomics of its own, in
// shared and in global memory, with which counters have to compete.
#include "harness.h"

constexpr int BLOCK = 256;
constexpr int BINS = 256;
constexpr unsigned LEAST_VISIBLE_ALPHA = 32;

// A pixel is 0xAARRGGBB.
__host__ __device__ unsigned channel(unsigned pixel, int index) {
  return (pixel >> (8 * index)) & 0xff;
}

__host__ __device__ unsigned brightness(unsigned pixel) {
  return (29 * channel(pixel, 0) + 150 * channel(pixel, 1) + 77 * channel(pixel, 2)) / 256;
}

__global__ void count_pixels(const unsigned *pixels, unsigned *bins, int count) {
  __shared__ unsigned block_bins[BINS];
  for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x)
    block_bins[bin] = 0;
  __syncthreads();

  const int stride = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
    const unsigned pixel = pixels[i];
    if (channel(pixel, 3) < LEAST_VISIBLE_ALPHA)
      continue;
    atomicAdd(&block_bins[brightness(pixel)], 1u);
  }
  __syncthreads();

  for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
    if (block_bins[bin] != 0)
      atomicAdd(&bins[bin], block_bins[bin]);
  }
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int count = bench.size(10'003, 12'000'003);
  const int blocks = bench.size(5, 1'024);
  Random random(7);
  std::vector<unsigned> pixels(count);
  std::vector<unsigned> expected(BINS);
  for (unsigned &pixel : pixels) {
    pixel = random.bits();
    if (channel(pixel, 3) >= LEAST_VISIBLE_ALPHA)
      expected[brightness(pixel)]++;
  }
  DeviceArray<unsigned> device_pixels(pixels), device_bins(BINS);

  bench.time(8, [&] {
    device_bins.clear();
    count_pixels<<<blocks, BLOCK>>>(device_pixels.data(), device_bins.data(), count);
    check_launch();
  });

  const std::vector<unsigned> bins = device_bins.download();
  bench.record(bins);
  for (int bin = 0; bin < BINS; bin++)
    bench.expect_equal(bin, bins[bin], expected[bin]);
  return bench.finish();
}
