// A half-precision matrix product on tensor cores. Every lane of a wave must reach each matrix
// instruction together, and the accumulators fill most of the registers.
// bench: nvidia-only
#include "harness.h"

#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

constexpr int BLOCK = 128; // Four waves, as 2 by 2.
constexpr int FRAGMENT = 16;
constexpr int PATCH = 2; // Fragments along each side of one wave's part of the tile.
constexpr int TILE = 2 * PATCH * FRAGMENT;
constexpr int PITCH = TILE + 8; // Spreads a tile's rows over the banks.
constexpr int HALVES_A_LOAD = sizeof(uint4) / sizeof(half);

using Left = wmma::fragment<wmma::matrix_a, FRAGMENT, FRAGMENT, FRAGMENT, half, wmma::row_major>;
using Right = wmma::fragment<wmma::matrix_b, FRAGMENT, FRAGMENT, FRAGMENT, half, wmma::row_major>;
using Sum = wmma::fragment<wmma::accumulator, FRAGMENT, FRAGMENT, FRAGMENT, float>;

__device__ void load_tile(half (*tile)[PITCH], const half *corner, int order) {
  for (int i = threadIdx.x * HALVES_A_LOAD; i < TILE * TILE; i += BLOCK * HALVES_A_LOAD) {
    const int row = i / TILE;
    const int column = i % TILE;
    *reinterpret_cast<uint4 *>(&tile[row][column]) =
        *reinterpret_cast<const uint4 *>(&corner[row * order + column]);
  }
}

// `order` is a multiple of TILE.
__global__ void multiply(const half *left, const half *right, float *product, int order) {
  __shared__ __align__(32) half left_tile[TILE][PITCH];
  __shared__ __align__(32) half right_tile[TILE][PITCH];
  const int tile_row = blockIdx.y * TILE;
  const int tile_column = blockIdx.x * TILE;
  const int wave = threadIdx.x / warpSize;
  const int patch_row = wave / 2 * PATCH * FRAGMENT;
  const int patch_column = wave % 2 * PATCH * FRAGMENT;

  Sum sums[PATCH][PATCH];
  for (int i = 0; i < PATCH; i++) {
    for (int j = 0; j < PATCH; j++)
      wmma::fill_fragment(sums[i][j], 0.0f);
  }

  for (int depth = 0; depth < order; depth += TILE) {
    load_tile(left_tile, &left[tile_row * order + depth], order);
    load_tile(right_tile, &right[depth * order + tile_column], order);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; k += FRAGMENT) {
      Left lefts[PATCH];
      Right rights[PATCH];
      for (int i = 0; i < PATCH; i++) {
        wmma::load_matrix_sync(lefts[i], &left_tile[patch_row + i * FRAGMENT][k], PITCH);
        wmma::load_matrix_sync(rights[i], &right_tile[k][patch_column + i * FRAGMENT], PITCH);
      }
      for (int i = 0; i < PATCH; i++) {
        for (int j = 0; j < PATCH; j++)
          wmma::mma_sync(sums[i][j], lefts[i], rights[j], sums[i][j]);
      }
    }
    __syncthreads();
  }

  float *patch = &product[(tile_row + patch_row) * order + tile_column + patch_column];
  for (int i = 0; i < PATCH; i++) {
    for (int j = 0; j < PATCH; j++) {
      float *corner = &patch[(i * order + j) * FRAGMENT];
      wmma::store_matrix_sync(corner, sums[i][j], order, wmma::mem_row_major);
    }
  }
}

// Small integers, so that the product is exact in any order of summation.
std::vector<half> random_matrix(Random &random, int order) {
  std::vector<half> choices;
  for (int value = -4; value <= 4; value++)
    choices.push_back(__float2half(value));
  std::vector<half> matrix(order * order);
  for (half &element : matrix)
    element = choices[random.below(choices.size())];
  return matrix;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int order = bench.size(128, 2'048);
  Random random(11);
  const std::vector<half> left = random_matrix(random, order);
  const std::vector<half> right = random_matrix(random, order);
  DeviceArray<half> device_left(left), device_right(right);
  DeviceArray<float> device_product(order * order);

  bench.time(2, [&] {
    multiply<<<dim3(order / TILE, order / TILE), BLOCK>>>(device_left.data(), device_right.data(),
                                                          device_product.data(), order);
    check_launch();
  });

  const std::vector<float> product = device_product.download();
  bench.record(product);
  for (int i : bench.sample(order * order, 500)) {
    double expected = 0;
    for (int k = 0; k < order; k++) {
      expected += __half2float(left[i / order * order + k]) *
                  __half2float(right[k * order + i % order]);
    }
    bench.expect_equal(i, product[i], expected);
  }
  return bench.finish();
}
