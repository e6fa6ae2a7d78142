// The sum of a long array in two levels. Each block adds up one chunk: a loop in each thread,
// shuffles within each wave, and shared memory between the waves.
#include "harness.h"

constexpr int BLOCK = 256;
constexpr int CHUNK = 4096;
constexpr int MOST_WAVES = BLOCK / 32;

// The first lane gets the sum.
__device__ float sum_over_wave(float value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) { // bench: wave-size
    value += __shfl_down_sync(ALL_LANES, value, distance);         // bench: wave-size
  }                                                                // bench: wave-size
  return value;
}

__global__ void sum_chunks(const float *values, float *sums, int count) {
  __shared__ float wave_sums[MOST_WAVES];
  const int thread = threadIdx.x;
  const int begin = blockIdx.x * CHUNK;
  const int end = min(begin + CHUNK, count);

  float sum = 0;
  for (int i = begin + thread; i < end; i += BLOCK)
    sum += values[i];
  sum = sum_over_wave(sum);
  if (thread % warpSize == 0)
    wave_sums[thread / warpSize] = sum; // bench: wave-size
  __syncthreads();

  if (thread == 0) {
    for (int wave = 1; wave < BLOCK / warpSize; wave++) { // bench: wave-size
      sum += wave_sums[wave];                             // bench: wave-size
    }                                                     // bench: wave-size
    sums[blockIdx.x] = sum;
  }
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int count = bench.size(20'003, 16'000'003); // At most CHUNK chunks.
  const int chunks = divide_up(count, CHUNK);
  const std::vector<float> values = Random(4).fractions(count);
  DeviceArray<float> device_values(values), device_sums(chunks), device_total(1);

  bench.time(10, [&] {
    sum_chunks<<<chunks, BLOCK>>>(device_values.data(), device_sums.data(), count);
    check_launch();
    sum_chunks<<<1, BLOCK>>>(device_sums.data(), device_total.data(), chunks);
    check_launch();
  });

  const std::vector<float> sums = device_sums.download();
  const std::vector<float> total = device_total.download();
  bench.record(sums);
  bench.record(total);
  double expected_total = 0;
  for (int chunk = 0; chunk < chunks; chunk++) {
    const auto begin = values.begin() + chunk * CHUNK;
    const auto end = values.begin() + std::min((chunk + 1) * CHUNK, count);
    const double expected = std::accumulate(begin, end, 0.0);
    bench.expect_near(chunk, sums[chunk], expected, 1e-5);
    expected_total += expected;
  }
  bench.expect_near(chunks, total[0], expected_total, 1e-5);
  return bench.finish();
}
