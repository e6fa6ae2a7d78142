// What the test programs share. Each prints "passed" at its end, or what went wrong.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

// Debian's maths library reads this setting, which clang no longer supplies.
__constant__ bool __oclc_daz_opt = false;

inline int failures;

#define EXPECT(condition) expect((condition), #condition, __FILE__, __LINE__)
#define OK(call) EXPECT((call) == hipSuccess)

inline void expect(bool holds, const char *condition, const char *file, int line) {
  if (!holds && ++failures < 50)
    std::fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
}

inline int verdict() {
  std::puts(failures == 0 ? "passed" : "failed");
  return failures != 0;
}

template <typename T> struct OnDevice {
  explicit OnDevice(const std::vector<T> &values) : count(values.size()) {
    OK(hipMalloc(&data, count * sizeof(T)));
    OK(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  }
  explicit OnDevice(size_t count) : OnDevice(std::vector<T>(count)) {}
  OnDevice(const OnDevice &) = delete;
  ~OnDevice() { OK(hipFree(data)); }

  std::vector<T> read() const {
    std::vector<T> values(count);
    OK(hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }

  size_t count;
  T *data = nullptr;
};

inline int wave_size() {
  int size = 0;
  OK(hipDeviceGetAttribute(&size, hipDeviceAttributeWarpSize, 0));
  return size;
}
