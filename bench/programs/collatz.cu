// How many Collatz steps take each number to 1. A tiny loop whose length differs from lane to lane,
// with a branch inside, so waves are seldom full.
#include "harness.h"

constexpr int BLOCK = 128;

__global__ void count_steps(const unsigned *starts, int *lengths, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  uint64_t value = starts[i];
  int steps = 0;
  while (value != 1) {
    if (value % 2 == 0)
      value /= 2;
    else
      value = 3 * value + 1;
    steps++;
  }
  lengths[i] = steps;
}

int expected_steps(uint64_t value) {
  if (value == 1)
    return 0;
  return 1 + expected_steps(value % 2 == 0 ? value / 2 : 3 * value + 1);
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int count = bench.size(1'003, 1'000'003);
  Random random(8);
  std::vector<unsigned> starts(count);
  for (unsigned &start : starts)
    start = 1 + random.below(1 << 24); // No path from these leaves 64 bits.
  DeviceArray<unsigned> device_starts(starts);
  DeviceArray<int> device_lengths(count);

  bench.time(1, [&] {
    count_steps<<<divide_up(count, BLOCK), BLOCK>>>(device_starts.data(), device_lengths.data(),
                                                    count);
    check_launch();
  });

  const std::vector<int> lengths = device_lengths.download();
  bench.record(lengths);
  for (int i : bench.sample(count, 10'000))
    bench.expect_equal(i, lengths[i], expected_steps(starts[i]));
  return bench.finish();
}
