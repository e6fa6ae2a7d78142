// Calls of every kind, and functions that nothing calls.
#include "gpu.h"

NOINLINE __device__ void external(Out out) {
  out[0] = 1; // [external]
}

static NOINLINE __device__ void local(Out out) {
  out[1] = 2; // [static]
}

inline NOINLINE __device__ void shared_by_units(Out out) {
  out[2] = 3; // [inline]
}

NOINLINE __device__ void descend(Out out, int depth) {
  if (depth > 0)
    descend(out, depth - 1);
  out[3] = depth; // [recursive]
}

__device__ void first_target(Out out) {
  out[4] = 5; // [first_target]
}

__device__ void second_target(Out out) {
  out[5] = 6; // [second_target]
}

__device__ void (*targets[2])(Out) = {first_target, second_target};

struct Shape {
  virtual __device__ void draw(Out out) const {
    out[6] = 7; // [base_method]
  }
};

struct Circle : Shape {
  __device__ void draw(Out out) const override {
    out[7] = 8; // [overriding_method]
  }
};

NOINLINE __device__ void draw(const Shape &shape, Out out) { shape.draw(out); }

__global__ void call_all(Out out) {
  const int i = threadIdx.x;
  external(out);
  if (i < 10)
    local(out);
  for (int round = 0; round < i % 3; ++round)
    shared_by_units(out);
  descend(out, i % 4);
  targets[i % 5 == 0](out);
  Shape plain;
  Circle circle;
  draw(i < 7 ? circle : plain, out);
}

NOINLINE __device__ void maybe_end(Out out, bool ends) {
  out[8] = 9; // [before_end]
  if (ends)
    END_THREAD();
}

// Whole workgroups end, since an AMD wave ends as one.
__global__ void end_in_callee(Out out) {
  ROLLED
  for (int round = 0; round < 3; ++round) {
    out[9] = round; // [round_before_end]
    maybe_end(out, blockIdx.x == 1 && round == 1);
  }
}

__device__ void uncalled_external(Out out) {
  out[10] = 1; // [uncalled_external]
}

[[maybe_unused]] static __device__ void uncalled_static(Out out) {
  out[11] = 1; // [uncalled_static]
}

inline __device__ void uncalled_inline(Out out) {
  out[12] = 1; // [uncalled_inline]
}

struct Unused {
  __device__ void method(Out out) {
    out[13] = 1; // [uncalled_method]
  }
};

template <class T> __device__ void never_instantiated(Out out) {
  out[14] = sizeof(T); // [uncalled_template]
}

int main() {
  int *out = zeroed();
  call_all<<<1, 100>>>(out);
  expect("external", 1, 100, always);
  expect_lanes("static", 10);
  expect_lanes("inline", 33 * 1 + 33 * 2);
  expect_lanes("recursive", 25 * (1 + 2 + 3 + 4));
  expect_lanes("first_target", 80);
  expect_lanes("second_target", 20);
  expect_lanes("base_method", 93);
  expect_lanes("overriding_method", 7);

  end_in_callee<<<2, 64>>>(out);
  expect_lanes("round_before_end", 64 * 3 + 64 * 2);
  expect_lanes("before_end", 64 * 3 + 64 * 2);
  finish();
}
