#pragma once

__device__ inline int used_by_one_unit(int x) {
  int declared;
  declared = x + 1;
  return declared;
}

template <class T> __device__ T never_instantiated(T x) {
  return x * x;
}

struct Shape {
  __device__ int never_called() const {
    return 3;
  }
};

__device__ int helper(int x);
