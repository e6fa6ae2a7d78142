// Lines that compilers are apt to miscount: the first after a jump or a closed block, and those of
// functions that do nothing but compute. One launch of 40 threads.
#include <assert.h>

#include "gpu.h"

__device__ NOINLINE int cube(int x) {
  return x * x * x; // lanes=160
}

struct Guard {
  __device__ int limit() const { return 30; } // lanes=40
  __device__ ~Guard() {} // lanes=40
};

__device__ int after_return(int x) {
  if (x >= 0)
    return 1; // lanes=40
  assert(x < 0); // lanes=0
  return 2; // lanes=0
}

#define WORTH(label, value) case label: { return value; }
__device__ int after_case(int x) {
  switch (x % 4) {
    WORTH(0, 3) // lanes=10
    WORTH(9, 4) // lanes=0
    WORTH(1, 5) // lanes=10
  }
  return 0; // lanes=20
}

template <bool Ends> __device__ int after_constant(int x) {
  if constexpr (Ends) {
    return x; // lanes=40
  }
  return 2 * x; // lanes=40
}

__device__ int after_block(int x) {
  {
    if (x % 2)
      return 1; // lanes=20
    x /= 2; // lanes=20
  }
  x += 1; // lanes=20
  {
    if (x > 5)
      return 2; // lanes=15
    x *= 2; // lanes=5
  }
  assert(x > 0); // lanes=5
  return x; // lanes=5
}

__global__ void all(Out out) {
  const int x = threadIdx.x;
  Guard guard;
  cube(x);
  for (int round = 0; round < 3; ++round)
    out[0] = cube(x); // lanes=120
  out[1] = guard.limit() + after_return(x) + after_case(x) + after_block(x);
  out[2] = after_constant<true>(x) + after_constant<false>(x);
}

int main() {
  all<<<1, 40>>>(zeroed());
  finish();
}
