// The cheapest seam down each narrow strip of an image, row by row in shared memory. A round does
// little but test ranges, and each part of those conditions is a branch of its own in the source.
#include "harness.h"

constexpr int BLOCK = 128;

// A seam starts at the top of a strip's middle, and moves at most one column a row.
__global__ void cheapest_seams(const int *costs, int *totals, int width, int height) {
  __shared__ int above[BLOCK];
  const int column = threadIdx.x;
  const int x = blockIdx.x * BLOCK + column;
  const int middle = BLOCK / 2;
  int total = column == middle && x < width ? costs[x] : -1;
  for (int row = 1; row < height; row++) {
    above[column] = total;
    __syncthreads();
    if (column >= middle - row && column <= middle + row && x < width) {
      for (int from = column - 1; from <= column + 1; from += 2) {
        if (from >= 0 && from < BLOCK && above[from] >= 0 && (total < 0 || above[from] < total))
          total = above[from];
      }
      if (total >= 0)
        total += costs[row * width + x];
    }
    __syncthreads();
  }
  if (x < width)
    totals[x] = total;
}

// -1 where no seam ends.
std::vector<int> expected_totals(const std::vector<int> &costs, int strip, int width, int height) {
  const int first = strip * BLOCK, columns = std::min(BLOCK, width - first);
  std::vector<int> totals(columns, -1);
  if (BLOCK / 2 < columns)
    totals[BLOCK / 2] = costs[first + BLOCK / 2];
  for (int row = 1; row < height; row++) {
    std::vector<int> below(columns, -1);
    for (int from = 0; from < columns; from++) {
      for (int to = std::max(from - 1, 0); to < std::min(from + 2, columns); to++) {
        const int total = totals[from] + costs[row * width + first + to];
        if (totals[from] >= 0 && (below[to] < 0 || total < below[to]))
          below[to] = total;
      }
    }
    totals = below;
  }
  return totals;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int width = bench.size(330, 1'000'003);
  const int height = 16;
  Random random(21);
  std::vector<int> costs(width * height);
  for (int &cost : costs)
    cost = random.below(100);
  DeviceArray<int> device_costs(costs), device_totals(width);

  const int strips = divide_up(width, BLOCK);
  bench.time(4, [&] {
    cheapest_seams<<<strips, BLOCK>>>(device_costs.data(), device_totals.data(), width, height);
    check_launch();
  });

  const std::vector<int> totals = device_totals.download();
  bench.record(totals);
  for (int strip : bench.sample(strips, 100)) {
    int x = strip * BLOCK;
    for (int expected : expected_totals(costs, strip, width, height)) {
      bench.expect_equal(x, totals[x], expected);
      x++;
    }
  }
  return bench.finish();
}
