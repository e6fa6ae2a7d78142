// So many kernels that on AMDGPU they share their flushes.
#include "gpu.h"

template <int N> __global__ void uneven(Out out, int rounds) {
  const int i = threadIdx.x;
  if (i % (N + 2) == 0)
    out[0] = 1; // [once]
  for (int round = 0; round < i % rounds; ++round)
    out[1] = 2; // [nested]
  for (int round = 0; round < rounds; ++round) {
    if ((round < 2) == (i < N))
      out[2] = 3; // [voted]
  }
}

template <int N> void launch(int *out) {
  uneven<N><<<1, 100>>>(out, 5);
  expect("once", 1, 100, [](int i) { return i % (N + 2) == 0; });
  expect("nested", 1, 100, [](int i) { return i % 5; });
  expect("voted", 1, 100, [](int i) { return i < N ? 2 : 0; });
  expect("voted", 1, 100, [](int i) { return i < N ? 0 : 3; });
  launch<N - 1>(out);
}

template <> void launch<0>(int *) {}

int main() {
  launch<34>(zeroed());
  finish();
}
