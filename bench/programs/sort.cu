// A merge sort. A bitonic network sorts tiles in shared memory; then, in each merge, every key
// finds its place by a binary search of the other run. Barriers in loops, and branches that follow
// the data.
#include "harness.h"

constexpr int BLOCK = 256;
constexpr int TILE = 2 * BLOCK;

__global__ void sort_tiles(const unsigned *keys, unsigned *sorted) {
  __shared__ unsigned tile[TILE];
  const int thread = threadIdx.x;
  const int first = blockIdx.x * TILE;
  tile[thread] = keys[first + thread];
  tile[thread + BLOCK] = keys[first + thread + BLOCK];
  __syncthreads();

  for (int span = 2; span <= TILE; span *= 2) {
    for (int distance = span / 2; distance > 0; distance /= 2) {
      const int low = 2 * thread - (thread & (distance - 1));
      const bool ascending = (low & span) == 0;
      const unsigned lower = tile[low];
      const unsigned upper = tile[low + distance];
      if ((lower > upper) == ascending) {
        tile[low] = upper;
        tile[low + distance] = lower;
      }
      __syncthreads();
    }
  }
  sorted[first + thread] = tile[thread];
  sorted[first + thread + BLOCK] = tile[thread + BLOCK];
}

// How many keys of a sorted run go before `key`.
__device__ int rank_in(const unsigned *run, int length, unsigned key, bool after_equals) {
  int low = 0;
  int high = length;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (run[middle] < key || (after_equals && run[middle] == key))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// `length` is a power of two.
__global__ void merge_runs(const unsigned *runs, unsigned *merged, int length) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int own_rank = i & (length - 1);
  const int pair = i & ~(2 * length - 1);
  const bool in_second = (i & length) != 0;
  const unsigned *other = runs + (in_second ? pair : pair + length);
  const unsigned key = runs[i];
  merged[pair + own_rank + rank_in(other, length, key, in_second)] = key;
}

// Does not depend on the keys' order.
uint32_t fingerprint(const std::vector<unsigned> &keys) {
  uint32_t sum = 0;
  for (unsigned key : keys)
    sum += static_cast<uint32_t>(scramble(key));
  return sum;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int count = bench.size(1 << 12, 1 << 21);
  Random random(6);
  std::vector<unsigned> keys(count);
  for (unsigned &key : keys)
    key = random.below(4 * count); // Some keys repeat.
  DeviceArray<unsigned> device_keys(keys), first(count), second(count);

  DeviceArray<unsigned> *runs = &first;
  DeviceArray<unsigned> *spare = &second;
  bench.time(1, [&] {
    sort_tiles<<<count / TILE, BLOCK>>>(device_keys.data(), runs->data());
    check_launch();
    for (int length = TILE; length < count; length *= 2) {
      merge_runs<<<count / BLOCK, BLOCK>>>(runs->data(), spare->data(), length);
      check_launch();
      std::swap(runs, spare);
    }
  });

  const std::vector<unsigned> sorted = runs->download();
  bench.record(sorted);
  for (int i = 1; i < count; i++)
    bench.expect_equal(i, sorted[i], std::max(sorted[i - 1], sorted[i]));
  bench.expect_equal(count, fingerprint(sorted), fingerprint(keys));
  return bench.finish();
}
