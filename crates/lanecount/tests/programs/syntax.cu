// C++ that marks must stand, on both sides. The comments have each line's count, worked out from `main`.
#include <array>
#include <cassert>
#include <concepts>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <utility>

#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif
#define RETURN_IF(condition, value) if (condition) return value
#define EACH(i, n) for (int i = 0; i < (n); ++i)
#define TWICE(...) { __VA_ARGS__(); __VA_ARGS__(); }
#define EITHER(a, b) a || b

// Its `&&` evaluates both sides, and gives no bool.
struct Mask {
  int bits;
  BOTH friend Mask operator&&(Mask a, Mask b) { return {a.bits & b.bits}; }
  BOTH explicit operator bool() const { return bits != 0; }
};

struct Flags { unsigned on : 1; static const int limit = 3; };

template <class T> concept Small = requires(T value) { value + 1; } && sizeof(T) < 16;

template <class... T> BOTH constexpr bool all(T... values) {
  return (... && values);  // lanes=4
}

template <class... T> BOTH bool any(T... values) { return (values || ...); }

template <class... T> BOTH int forwards(T... values) {
  enum : unsigned { none, some };
  struct : Mask {} unnamed{};
  if (!any(values...))
    return none;  // lanes=1
  return some + unnamed.bits;  // lanes=3
}

template <bool A, bool B> struct Both { static constexpr bool value = A && B; };

template <Small T> requires requires(T value) { value * 2; }
BOTH constexpr auto twice(T value) -> T {
  if constexpr (sizeof(T) == 8) {
    return value * 2;  // lanes=4
  } else if constexpr (sizeof(T) == 1) {
    return 0;  // lanes=none
  }
  return value + value;  // lanes=4
}

BOTH constexpr int only_at_compile_time(int n) {
  return n > 1 ? n : 1;  // lanes=none
}
consteval int immediate() {
  return 2;  // lanes=none
}

struct Counter {
  int value, step;
  BOTH Counter(int start)
      : value{start},  // lanes=4
        step(start > 1 ? 2 : 1) {}
  BOTH int operator()(int by) && noexcept { return value += by * step; }  // lanes=4
};

BOTH int &pick(bool first, int &a, int &b) { return first ? a : b; }

BOTH int cases(int n) {
  int sum = 0;
  switch (n) {
    case 0:
      sum += 1;  // lanes=1
      [[fallthrough]];
    case 1:
    case sizeof(char) ? 7 : 8:
      sum += 2;  // lanes=2
      break;
    case 2: {
      int local = 3;  // lanes=1
      return local;
    }
  }
  return sum;  // lanes=3
}

BOTH int jumps(int n) {
  int rounds = 0;
again:
  if (++rounds < n)  // lanes=7
    goto again;  // lanes=3
  int values[only_at_compile_time(2) > 1 ? 3 : 4] = {1, 2, 3};
  for (auto &&value : values) {
    if (value == n) break;  // lanes=9
    if (value == 1) continue;  // lanes=6
    rounds += value;  // lanes=3
  }
  do rounds--;  // lanes=4
  while (0);
  RETURN_IF(n == 3, -1);  // lanes=4
#pragma unroll
  EACH(i, 2)
    rounds += i;  // lanes=6
  return rounds;  // lanes=3
}

BOTH int expressions(int n) {
  Flags flags{1};
  int calls = 0, other = 0, size = n;
  auto next = [&]<class T>(T bits) { return ++calls, Mask{bits}; };
  Mask both = next(0) && next(n);
  if (calls != 2 || both.bits != 0)
    return -1000;  // lanes=0
  auto &&alias = pick(n & 1, calls, other);
  (n > 1 ? calls : other) = 5;
  if (flags.on && Flags::limit > n && Both<true && true, 1 < 2>::value)
    alias += 1;  // lanes=3
  if (size < 2 && n > (0))
    other += 1;  // lanes=1
  if (EITHER(n == 0, n == 1) && false)
    other += 1;  // lanes=1
  if (int odd = n % 2; odd && all(n, 1, true))
    other += ({ int inner = n; if (n > 1) inner = 0; inner; });  // lanes=2
  else if (auto *none = n == 2 ? &other : nullptr)
    *none += all();  // lanes=1
  TWICE([&] {
    if (n == 0)  // lanes=8
      other += 1;  // lanes=2
  })
  static_assert(only_at_compile_time(2) == 2 && immediate() == 2);
  assert(n >= 0 && "a system's macro");
  const int constant = Flags::limit > 2 ? 2 : 3;
  struct Local { BOTH static int get() { return constant; } };  // lanes=4
  return other + (n == 0 &&
                  all(n + 1)) +  // lanes=1
         Local::get() + twice(n) + twice(1.0 * n) + Counter(n)(1) + forwards(n, 0);
}

#ifdef __CUDACC__
__global__ void kernel(int *out) {
  const int n = threadIdx.x;
  out[n] = cases(n) + jumps(n) + expressions(n);
}
#endif

static int fails(int n) try {
  if (n == 1) throw std::runtime_error("one");
  return 0;  // host=1
} catch (const std::exception &) {
  throw;  // host=1
}

int main() {
  int results[4], caught = 0;
  for (int n = 0; n < 4; ++n) results[n] = cases(n) + jumps(n) + expressions(n);
  for (int n = 0; n < 2; ++n) try {
    fails(n);
    caught -= 1;  // host=1
  } catch (...) { caught += 2; }
  std::unique_ptr<int> none, some(new int(1));
  if ((none && *none) || (some && *some))
    printf("%d %d %d %d %d\n", results[0], results[1], results[2], results[3], caught);  // host=1
#ifdef __CUDACC__
  int *out;
  if (cudaMallocManaged(&out, sizeof results) != cudaSuccess) return 0;
  kernel<<<1, caught > 0 ? 4 : 1>>>(out);
  cudaDeviceSynchronize();
  for (int n = 0; n < 4; ++n)
    if (out[n] != results[n]) return 1;
#endif
}
