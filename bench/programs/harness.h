// What every program shares: seeded input, device memory, timing and the verdict. Host code only.
// docs/benchmarks.md describes the output and the marks in the programs' comments.
#pragma once

#include "gpu.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#define CHECK(call) check_status((call), #call, __FILE__, __LINE__)

inline void check_status(cudaError_t status, const char *call, const char *file, int line) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(status));
    std::exit(EXIT_FAILURE);
  }
}

inline void check_launch() { CHECK(cudaGetLastError()); }

inline int divide_up(int items, int group) { return (items + group - 1) / group; }

// A bijection in which every input bit affects every output bit.
inline uint64_t scramble(uint64_t bits) {
  constexpr uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * GOLDEN_RATIO;
  bits = (bits ^ (bits >> 29)) * GOLDEN_RATIO;
  return bits ^ (bits >> 32);
}

// Gives the same numbers with every compiler and library, which <random>'s distributions do not.
class Random {
public:
  explicit Random(uint32_t seed) : position(uint64_t{seed} << 32) {}

  uint32_t bits() { return static_cast<uint32_t>(scramble(++position)); }

  int below(int limit) { return static_cast<int>((uint64_t{bits()} * limit) >> 32); }

  // In [0, 1), and free of rounding.
  float fraction() { return static_cast<float>(bits() >> 8) / (1 << 24); }

  std::vector<float> fractions(size_t count) {
    std::vector<float> values(count);
    for (float &value : values)
      value = fraction();
    return values;
  }

private:
  uint64_t position;
};

template <typename T> class DeviceArray {
public:
  explicit DeviceArray(size_t count) : count(count) {
    CHECK(cudaMalloc(reinterpret_cast<void **>(&items), bytes()));
    clear();
  }
  explicit DeviceArray(const std::vector<T> &values) : DeviceArray(values.size()) {
    CHECK(cudaMemcpy(items, values.data(), bytes(), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray &) = delete;
  DeviceArray &operator=(const DeviceArray &) = delete;
  ~DeviceArray() { CHECK(cudaFree(items)); }

  T *data() const { return items; }

  void clear() { CHECK(cudaMemset(items, 0, bytes())); }

  std::vector<T> download() const {
    std::vector<T> values(count);
    CHECK(cudaMemcpy(values.data(), items, bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

private:
  size_t bytes() const { return count * sizeof(T); }

  size_t count;
  T *items = nullptr;
};

class Benchmark {
public:
  Benchmark(int argc, char **argv) : small(argc == 2 && std::strcmp(argv[1], "--small") == 0) {
    if (argc > 1 && !small) {
      std::fprintf(stderr, "usage: %s [--small]\n", argv[0]);
      std::exit(EXIT_FAILURE);
    }
  }

  int size(int when_small, int when_full) const { return small ? when_small : when_full; }

  // Times `launch`, which must leave the same output however often it is called. One repeat is
  // `rounds` calls, so that a short kernel lasts long enough to measure. A small run is one call.
  template <typename Launch> void time(int rounds, Launch launch) {
    const int warm_ups = size(0, 1);
    const int repeats = size(1, 5);
    std::vector<cudaEvent_t> events(repeats + 1);
    for (cudaEvent_t &event : events)
      CHECK(cudaEventCreate(&event));

    // Nothing waits between repeats, so the times leave out the host's delay in launching.
    for (int warm_up = 0; warm_up < warm_ups; warm_up++)
      launch();
    CHECK(cudaEventRecord(events.front(), 0));
    for (int repeat = 0; repeat < repeats; repeat++) {
      for (int round = 0; round < size(1, rounds); round++)
        launch();
      CHECK(cudaEventRecord(events[repeat + 1], 0));
    }
    CHECK(cudaEventSynchronize(events.back()));

    std::vector<float> times(repeats);
    for (int repeat = 0; repeat < repeats; repeat++)
      CHECK(cudaEventElapsedTime(&times[repeat], events[repeat], events[repeat + 1]));
    for (cudaEvent_t event : events)
      CHECK(cudaEventDestroy(event));
    std::sort(times.begin(), times.end());
    milliseconds = times[repeats / 2];
  }

  // Which of `total` results to check: all in a small run, else both ends and `count` others.
  std::vector<int> sample(int total, int count) const {
    if (small) {
      std::vector<int> all(total);
      std::iota(all.begin(), all.end(), 0);
      return all;
    }
    Random random(0);
    std::vector<int> chosen = {0, total - 1};
    for (int i = 0; i < count; i++)
      chosen.push_back(random.below(total));
    return chosen;
  }

  // Adds an output to the checksum.
  template <typename T> void record(const std::vector<T> &output) {
    static_assert(sizeof(T) <= sizeof(uint64_t), "an element must fit one word");
    uint64_t sum = 0;
    for (size_t i = 0; i < output.size(); i++) {
      uint64_t bits = 0;
      std::memcpy(&bits, &output[i], sizeof(T));
      sum += scramble(bits ^ (uint64_t{i} << 32));
    }
    checksum = scramble(checksum + sum);
  }

  // The tolerance is relative, and absolute for values below 1. NaN is never near anything.
  void expect_near(int index, double actual, double expected, double tolerance) {
    const double margin = tolerance * std::max(1.0, std::fabs(expected));
    const bool near = std::fabs(actual - expected) <= margin;
    if (!near && ++failures <= 5)
      std::fprintf(stderr, "result %d is %.17g, expected %.17g\n", index, actual, expected);
  }

  // Exact for integers up to 2^53.
  void expect_equal(int index, double actual, double expected) {
    expect_near(index, actual, expected, 0);
  }

  // Prints the results and returns the exit status.
  int finish() const {
    std::printf("kernel_ms: %.6f\n", milliseconds);
    std::printf("checksum: %016" PRIx64 "\n", checksum);
    std::printf("check: %s\n", failures == 0 ? "passed" : "failed");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
  }

private:
  bool small;
  float milliseconds = 0;
  uint64_t checksum = 0;
  int failures = 0;
};
