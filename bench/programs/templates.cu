// An array library made of expression templates. Each statement becomes one kernel out of dozens of
// tiny functions, all inlined: little machine code, and very many functions to count.
#include "harness.h"

constexpr int BLOCK = 256;

// Marks a node as an expression, so that the operators below apply to nothing else.
template <typename Node> struct Expression {
  Node node;
  __device__ auto operator[](int i) const { return node.at(i); }
};

template <typename T> struct Array {
  const T *items;
  int count;
  // The array continues with its first and last items.
  __device__ T at(int i) const {
    if (i < 0)
      return items[0];
    if (i >= count)
      return items[count - 1];
    return items[i];
  }
};

template <typename T> struct Constant {
  T value;
  __device__ T at(int) const { return value; }
};

template <int Offset, typename Operand> struct Shift {
  Operand operand;
  __device__ auto at(int i) const { return operand[i + Offset]; }
};

template <typename Functor, typename Left, typename Right> struct Combine {
  Left left;
  Right right;
  __device__ auto at(int i) const { return Functor{}(left[i], right[i]); }
};

template <typename Condition, typename Then, typename Otherwise> struct Choose {
  Condition condition;
  Then then;
  Otherwise otherwise;
  __device__ auto at(int i) const {
    if (condition[i])
      return then[i];
    return otherwise[i];
  }
};

struct Plus {
  template <typename T> __device__ T operator()(T a, T b) const { return a + b; }
};

struct Minus {
  template <typename T> __device__ T operator()(T a, T b) const { return a - b; }
};

struct Times {
  template <typename T> __device__ T operator()(T a, T b) const { return a * b; }
};

struct Less {
  template <typename T> __device__ bool operator()(T a, T b) const { return a < b; }
};

struct Larger {
  template <typename T> __device__ T operator()(T a, T b) const { return Less{}(a, b) ? b : a; }
};

template <typename Node> Expression<Node> expression(Node node) { return {node}; }

template <typename T> auto constant(T value) { return expression(Constant<T>{value}); }

template <typename Functor, typename A, typename B> auto combine(A a, B b) {
  return expression(Combine<Functor, A, B>{a, b});
}

template <typename A, typename B> auto operator+(Expression<A> a, Expression<B> b) {
  return combine<Plus>(a, b);
}

template <typename A, typename B> auto operator-(Expression<A> a, Expression<B> b) {
  return combine<Minus>(a, b);
}

template <typename A, typename B> auto operator*(Expression<A> a, Expression<B> b) {
  return combine<Times>(a, b);
}

template <typename A, typename B> auto operator<(Expression<A> a, Expression<B> b) {
  return combine<Less>(a, b);
}

template <typename C, typename T, typename O> auto choose(C condition, T then, O otherwise) {
  return expression(Choose<C, T, O>{condition, then, otherwise});
}

// Folds the items from `First` to `Last` places away.
template <typename Functor, int First, int Last, typename A> auto window(A a) {
  const auto first = expression(Shift<First, A>{a});
  if constexpr (First == Last)
    return first;
  else
    return combine<Functor>(first, window<Functor, First + 1, Last>(a));
}

template <typename T, typename E> __global__ void evaluate(E values, T *output, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    output[i] = values[i];
}

template <typename T, typename E> void assign(DeviceArray<T> &output, E values, int count) {
  evaluate<<<divide_up(count, BLOCK), BLOCK>>>(values, output.data(), count);
  check_launch();
}

// Sharpens a signal, except where it lies well below a neighbour.
template <typename T> class Filter {
public:
  Filter(Random &random, int count)
      : count(count), signal(random_signal(random, count)), input(signal), output(count) {}

  void launch() {
    const auto x = expression(Array<T>{input.data(), count});
    const auto peak = window<Larger, -1, 1>(x);
    const auto sharpened = constant<T>(6) * x - window<Plus, -2, 2>(x);
    assign(output, choose(x + constant<T>(50) < peak, peak - x, sharpened), count);
  }

  void check(Benchmark &bench) const {
    const std::vector<T> actual = output.download();
    bench.record(actual);
    for (int i : bench.sample(count, 20'000)) {
      const auto x = [&](int offset) { return signal[std::clamp(i + offset, 0, count - 1)]; };
      const T peak = std::max({x(-1), x(0), x(1)});
      const T sharpened = 5 * x(0) - x(-2) - x(-1) - x(1) - x(2);
      bench.expect_equal(i, actual[i], x(0) + 50 < peak ? peak - x(0) : sharpened);
    }
  }

private:
  // Whole numbers keep the branches and the results free of rounding.
  static std::vector<T> random_signal(Random &random, int count) {
    std::vector<T> values(count);
    for (T &value : values)
      value = static_cast<T>(random.below(200));
    return values;
  }

  int count;
  std::vector<T> signal;
  DeviceArray<T> input, output;
};

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int count = bench.size(1'503, 3'000'003);
  Random random(12);
  Filter<int> integers(random, count);
  Filter<float> floats(random, count);
  Filter<double> doubles(random, count);

  bench.time(4, [&] {
    integers.launch();
    floats.launch();
    doubles.launch();
  });

  integers.check(bench);
  floats.check(bench);
  doubles.check(bench);
  return bench.finish();
}
