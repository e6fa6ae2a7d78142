// One function of each kind cannot take marks, and the others keep theirs.
struct Plain {
  __host__ __device__ Plain() {}
  int value;
};
__device__ Plain in_device_memory;

__device__ int with_include(int x) {
#include "statement.inc"
  return x;
}

template <int A, int B> struct Pair { static const bool value = A < B; };
__device__ bool misread(bool x) { return Pair < 1, 2 >::value && x; }

__global__ void kernel(int *out) {
  *out = with_include(in_device_memory.value) + misread(*out);
}

template <int N> struct Number {
  __host__ __device__ constexpr int operator()() const { return N; }
};
template <int N> struct View { static constexpr Number<N> rank = {}; };
__global__ void caller(int *out) { *out += View<2>::rank(); }

int main() {}
