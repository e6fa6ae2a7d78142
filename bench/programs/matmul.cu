// A product of square matrices through tiles in shared memory, with a 4 by 4 patch of the result in
// each thread's registers. The hot loops are short and meant to be unrolled.
#include "harness.h"

constexpr int SIDE = 16; // Threads along each side of a block, and the depth of a tile.
constexpr int PATCH = 4;
constexpr int TILE = SIDE * PATCH;

__device__ float element_or_zero(const float *matrix, int order, int row, int column) {
  if (row < order && column < order)
    return matrix[row * order + column];
  return 0;
}

__global__ void multiply(const float *left, const float *right, float *product, int order) {
  __shared__ float left_tile[TILE][SIDE + 1];
  __shared__ float right_tile[SIDE][TILE];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int first_row = blockIdx.y * TILE + y;
  const int first_column = blockIdx.x * TILE + x;

  float sums[PATCH][PATCH] = {};
  for (int depth = 0; depth < order; depth += SIDE) {
#pragma unroll
    for (int offset = 0; offset < TILE; offset += SIDE) {
      left_tile[y + offset][x] = element_or_zero(left, order, first_row + offset, depth + x);
      right_tile[y][x + offset] = element_or_zero(right, order, depth + y, first_column + offset);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < SIDE; k++) {
      for (int i = 0; i < PATCH; i++) {
        for (int j = 0; j < PATCH; j++)
          sums[i][j] += left_tile[y + i * SIDE][k] * right_tile[k][x + j * SIDE];
      }
    }
    __syncthreads();
  }

  for (int i = 0; i < PATCH; i++) {
    for (int j = 0; j < PATCH; j++) {
      const int row = first_row + i * SIDE;
      const int column = first_column + j * SIDE;
      if (row < order && column < order)
        product[row * order + column] = sums[i][j];
    }
  }
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int order = bench.size(75, 1'500);
  Random random(2);
  const std::vector<float> left = random.fractions(order * order);
  const std::vector<float> right = random.fractions(order * order);
  DeviceArray<float> device_left(left), device_right(right), device_product(order * order);

  const dim3 grid(divide_up(order, TILE), divide_up(order, TILE));
  bench.time(1, [&] {
    multiply<<<grid, dim3(SIDE, SIDE)>>>(device_left.data(), device_right.data(),
                                         device_product.data(), order);
    check_launch();
  });

  const std::vector<float> product = device_product.download();
  bench.record(product);
  for (int i : bench.sample(order * order, 1'000)) {
    double expected = 0;
    for (int k = 0; k < order; k++)
      expected += double{left[i / order * order + k]} * right[k * order + i % order];
    bench.expect_near(i, product[i], expected, 2e-5);
  }
  return bench.finish();
}
