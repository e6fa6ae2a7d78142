// A sparse matrix times a vector, one row a thread. Most rows are short and a few are long, so
// waves wait on memory and on their slowest lane.
#include "harness.h"

constexpr int BLOCK = 256;

__global__ void multiply(const int *row_starts, const int *columns, const float *entries,
                         const float *vector, float *product, int order) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= order)
    return;
  float sum = 0;
  for (int entry = row_starts[row]; entry < row_starts[row + 1]; entry++)
    sum += entries[entry] * vector[columns[entry]];
  product[row] = sum;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int order = bench.size(2'003, 500'003);
  Random random(14);
  std::vector<int> row_starts = {0};
  for (int row = 0; row < order; row++) {
    const int longest = random.below(16) == 0 ? 100 : 12;
    row_starts.push_back(row_starts.back() + random.below(longest + 1));
  }
  std::vector<int> columns(row_starts.back());
  for (int &column : columns)
    column = random.below(order);
  const std::vector<float> entries = random.fractions(columns.size());
  const std::vector<float> vector = random.fractions(order);
  DeviceArray<int> device_row_starts(row_starts), device_columns(columns);
  DeviceArray<float> device_entries(entries), device_vector(vector), device_product(order);

  bench.time(4, [&] {
    multiply<<<divide_up(order, BLOCK), BLOCK>>>(device_row_starts.data(), device_columns.data(),
                                                 device_entries.data(), device_vector.data(),
                                                 device_product.data(), order);
    check_launch();
  });

  const std::vector<float> product = device_product.download();
  bench.record(product);
  for (int row : bench.sample(order, 20'000)) {
    double expected = 0;
    for (int entry = row_starts[row]; entry < row_starts[row + 1]; entry++)
      expected += double{entries[entry]} * vector[columns[entry]];
    bench.expect_near(row, product[row], expected, 1e-5);
  }
  return bench.finish();
}
