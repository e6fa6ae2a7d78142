// Inclusive prefix sums: each block scans a tile, one block scans the tiles' totals, and a last
// pass adds them back. Shuffles work in groups of 32 lanes, so the wave size changes nothing.
#include "harness.h"

constexpr int BLOCK = 256;
constexpr int GROUP = 32;
constexpr int GROUPS = BLOCK / GROUP;
constexpr int ITEMS = 4; // For each thread.
constexpr int TILE = BLOCK * ITEMS;

__device__ unsigned scan_group(unsigned value) {
  const int lane = threadIdx.x % GROUP;
  for (int distance = 1; distance < GROUP; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(ALL_LANES, value, distance, GROUP);
    if (lane >= distance)
      value += earlier;
  }
  return value;
}

// Returns the sum of the values of the block's earlier threads.
__device__ unsigned sum_before(unsigned value, unsigned &block_total) {
  __shared__ unsigned group_totals[GROUPS];
  const int own_group = threadIdx.x / GROUP;
  const unsigned inclusive = scan_group(value);
  if (threadIdx.x % GROUP == GROUP - 1)
    group_totals[own_group] = inclusive;
  __syncthreads();

  unsigned before = inclusive - value;
  block_total = 0;
  for (int group = 0; group < GROUPS; group++) {
    if (group < own_group)
      before += group_totals[group];
    block_total += group_totals[group];
  }
  __syncthreads();
  return before;
}

__global__ void scan_tiles(const unsigned *values, unsigned *sums, unsigned *totals, int count) {
  const int first = blockIdx.x * TILE + threadIdx.x * ITEMS;
  unsigned own_sums[ITEMS];
  unsigned sum = 0;
  for (int item = 0; item < ITEMS; item++) {
    if (first + item < count)
      sum += values[first + item];
    own_sums[item] = sum;
  }

  unsigned total;
  const unsigned before = sum_before(sum, total);
  for (int item = 0; item < ITEMS; item++) {
    if (first + item < count)
      sums[first + item] = before + own_sums[item];
  }
  if (threadIdx.x == 0)
    totals[blockIdx.x] = total;
}

__global__ void scan_totals(const unsigned *totals, unsigned *offsets, int tiles) {
  unsigned carry = 0;
  for (int first = 0; first < tiles; first += BLOCK) {
    const int tile = first + threadIdx.x;
    unsigned total;
    const unsigned before = sum_before(tile < tiles ? totals[tile] : 0, total);
    if (tile < tiles)
      offsets[tile] = carry + before;
    carry += total;
  }
}

__global__ void add_offsets(unsigned *sums, const unsigned *offsets, int count) {
  const unsigned offset = offsets[blockIdx.x];
  const int begin = blockIdx.x * TILE;
  for (int i = begin + threadIdx.x; i < begin + TILE && i < count; i += BLOCK)
    sums[i] += offset;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int count = bench.size(6'003, 8'000'003);
  const int tiles = divide_up(count, TILE);
  Random random(5);
  std::vector<unsigned> values(count);
  for (unsigned &value : values)
    value = random.below(256);
  DeviceArray<unsigned> device_values(values), device_sums(count), totals(tiles), offsets(tiles);

  bench.time(4, [&] {
    scan_tiles<<<tiles, BLOCK>>>(device_values.data(), device_sums.data(), totals.data(), count);
    check_launch();
    scan_totals<<<1, BLOCK>>>(totals.data(), offsets.data(), tiles);
    check_launch();
    add_offsets<<<tiles, BLOCK>>>(device_sums.data(), offsets.data(), count);
    check_launch();
  });

  const std::vector<unsigned> sums = device_sums.download();
  bench.record(sums);
  unsigned expected = 0;
  for (int i = 0; i < count; i++) {
    expected += values[i];
    bench.expect_equal(i, sums[i], expected);
  }
  return bench.finish();
}
