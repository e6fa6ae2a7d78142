// Evaluates an expression of a, b and c on the device and on the host, and compares the results.
#pragma once

#include "check.h"

#include <cmath>
#include <limits>
#include <random>
#include <type_traits>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using half = _Float16;
template <typename T, int N> using Vector = T __attribute__((ext_vector_type(N)));

// Bit for bit, in the vector unit and, where the compiler can use it, in the scalar unit.
#define SAME(T, ...) NEAR(T, 0, __VA_ARGS__)
#define NEAR(T, tolerance, ...) \
  compare<T>(#T ": " #__VA_ARGS__, tolerance, [](T a, T b, T c) { return __VA_ARGS__; })

template <typename T>
constexpr bool is_float = std::is_floating_point_v<T> || std::is_same_v<T, half>;

template <typename T> struct Samples {
  // Any bits, values at the edges, and values of ordinary size.
  static T draw(std::mt19937_64 &random) {
    const u64 bits = random();
    if constexpr (is_float<T>) {
      const double edges[] = {0, -0.0, 1, -1, 0.5, 2.5, -3.5, INFINITY, -INFINITY, NAN, 1e-40, 6e-8};
      if (bits % 8 == 0)
        return T(edges[random() % std::size(edges)]);
      if (bits % 8 > 2)
        return T(std::ldexp(double(int64_t(random())), -66 + random() % 8));
      T any;
      const u64 pattern = random();
      std::memcpy(&any, &pattern, sizeof any);
      return any != any ? T(NAN) : any;
    } else {
      using Limits = std::numeric_limits<T>;
      const T edges[] = {0, 1, 2, T(-1), Limits::min(), Limits::max()};
      if (bits % 4 == 0)
        return edges[random() % std::size(edges)];
      return T(int64_t(random()) >> (bits % 4 == 1 ? random() % 64 : 0));
    }
  }

  static bool agree(T actual, T expected, double tolerance) {
    if constexpr (is_float<T>) {
      const double margin = tolerance * (std::fabs(double(expected)) + tolerance);
      if ((actual != actual && expected != expected) ||
          (std::isfinite(margin) && std::fabs(double(actual) - double(expected)) < margin))
        return true;
    }
    return std::memcmp(&actual, &expected, sizeof(T)) == 0;
  }

  static void print(T value) { std::fprintf(stderr, " %.20Lg", (long double)value); }
};

template <typename T, int N> struct Samples<Vector<T, N>> {
  static Vector<T, N> draw(std::mt19937_64 &random) {
    Vector<T, N> values;
    for (int i = 0; i < N; i++)
      values[i] = Samples<T>::draw(random);
    return values;
  }

  static bool agree(Vector<T, N> actual, Vector<T, N> expected, double tolerance) {
    bool all = true;
    for (int i = 0; i < N; i++)
      all &= Samples<T>::agree(actual[i], expected[i], tolerance);
    return all;
  }

  static void print(Vector<T, N> values) {
    for (int i = 0; i < N; i++)
      Samples<T>::print(values[i]);
  }
};

// Each lane takes one input. Then the whole workgroup takes one, which the compiler knows.
template <typename T, typename R, typename F>
__global__ void evaluate(const T *__restrict__ in, R *by_lane, R *by_group) {
  const F f;
  const T *own = in + 3 * (blockIdx.x * blockDim.x + threadIdx.x);
  const T *common = in + 3 * blockIdx.x;
  by_group[blockIdx.x] = f(common[0], common[1], common[2]);
  by_lane[blockIdx.x * blockDim.x + threadIdx.x] = f(own[0], own[1], own[2]);
}

template <typename T, typename R>
void compare(const char *name, double tolerance, R (*f)(T, T, T), void (*kernel)(const T *, R *, R *)) {
  constexpr int GROUPS = 48, LANES = 43;
  std::mt19937_64 random(1);
  std::vector<T> in(3 * GROUPS * LANES);
  for (T &value : in)
    value = Samples<T>::draw(random);

  OnDevice<T> inputs(in);
  OnDevice<R> by_lane(GROUPS * LANES), by_group(GROUPS);
  kernel<<<GROUPS, LANES>>>(inputs.data, by_lane.data, by_group.data);
  OK(hipGetLastError());
  for (const std::vector<R> &results : {by_lane.read(), by_group.read()}) {
    for (size_t i = 0; i < results.size(); i++) {
      const R expected = f(in[3 * i], in[3 * i + 1], in[3 * i + 2]);
      if (Samples<R>::agree(results[i], expected, tolerance))
        continue;
      std::fprintf(stderr, "%s\n  of", name);
      for (int operand = 0; operand < 3; operand++)
        Samples<T>::print(in[3 * i + operand]);
      std::fprintf(stderr, "\n  actual, then expected:");
      Samples<R>::print(results[i]);
      Samples<R>::print(expected);
      std::fprintf(stderr, "\n");
      failures++;
      return;
    }
  }
}

template <typename T, typename F> void compare(const char *name, double tolerance, F f) {
  using R = decltype(f(T{}, T{}, T{}));
  compare<T, R>(name, tolerance, f, evaluate<T, R, F>);
}
