// Each test does the least that a GPU test does: allocate, copy, launch, copy back and compare.
#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace {

template <int Kind> __host__ __device__ int fold(int value) {
  for (int round = 0; round <= Kind; ++round) {
    if (value % 2 == 0) {
      value /= 2;
    } else if (value % 3 == 0 && value > Kind) {
      value -= Kind;
    } else {
      value = 3 * value + 1;
    }
  }
  return value;
}

template <int Kind> __global__ void fold_all(int *values, int count) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) values[at] = fold<Kind>(values[at]);
}

template <int Kind> void check(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  int *on_device = nullptr;
  ASSERT_EQ(cudaMalloc(&on_device, count * sizeof(int)), cudaSuccess);
  cudaMemcpy(on_device, values.data(), count * sizeof(int), cudaMemcpyHostToDevice);
  fold_all<Kind><<<(count + 127) / 128, 128>>>(on_device, count);
  cudaMemcpy(values.data(), on_device, count * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  for (int at = 0; at < count; ++at) ASSERT_EQ(values[at], fold<Kind>(at));
}

struct Unit@UNIT@ : testing::TestWithParam<int> {};

#define KIND(kind) TEST_P(Unit@UNIT@, Kind##kind) { check<kind>(GetParam()); }
KIND(0) KIND(1) KIND(2) KIND(3) KIND(4) KIND(5) KIND(6) KIND(7) KIND(8) KIND(9)
INSTANTIATE_TEST_SUITE_P(Sizes, Unit@UNIT@, testing::Range(500, 5001, 500));

}  // namespace
