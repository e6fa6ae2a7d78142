// Copy, scale, add and triad over long arrays, one element a thread. The threads are so short that
// any cost at a kernel's entry or exit shows in full.
#include "harness.h"

constexpr int BLOCK = 256;

__global__ void copy(const float *from, float *to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    to[i] = from[i];
}

__global__ void scale(const float *from, float factor, float *to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    to[i] = factor * from[i];
}

__global__ void add(const float *left, const float *right, float *to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    to[i] = left[i] + right[i];
}

__global__ void triad(const float *left, const float *right, float factor, float *to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    to[i] = left[i] + factor * right[i];
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int count = bench.size(5'003, 16'000'003);
  const float factor = 3;
  const std::vector<float> input = Random(1).fractions(count);
  DeviceArray<float> a(input), b(count), c(count), d(count);

  const int blocks = divide_up(count, BLOCK);
  bench.time(1, [&] {
    copy<<<blocks, BLOCK>>>(a.data(), c.data(), count);
    check_launch();
    scale<<<blocks, BLOCK>>>(c.data(), factor, b.data(), count);
    check_launch();
    add<<<blocks, BLOCK>>>(a.data(), b.data(), c.data(), count);
    check_launch();
    triad<<<blocks, BLOCK>>>(b.data(), c.data(), factor, d.data(), count);
    check_launch();
  });

  const std::vector<float> output = d.download();
  bench.record(output);
  for (int i : bench.sample(count, 100'000))
    bench.expect_near(i, output[i], double{input[i]} * (factor + factor * (1 + factor)), 1e-6);
  return bench.finish();
}
