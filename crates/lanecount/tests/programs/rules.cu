// What counts as a line and as an arm. One workgroup of 64 runs it, unless a launch says otherwise.
// `arms` lists each condition of its line: how often it was true and false, or `-` for no such arm.
#include "gpu.h"

#include <type_traits>

#define SET(place, value) do { (place) = (value); } while (0)

__global__ void operands(Out out, const int *never_null, int never_set) {
  const int t = threadIdx.x;
  if (t == 5 && never_null != nullptr)  // lanes=64 arms=1:63,1:0
    out[0] = 1;  // lanes=1
  if (t < 10 || never_set)  // arms=10:54,0:54
    out[1] = 1;  // lanes=10
  const bool both = t < 3 && never_set == 0;  // arms=3:61,3:0
  out[2] = both ? 7 : 9;  // arms=3:61
  int chosen = 0;
  if (t >= 60)  // arms=4:60
    chosen = t;  // lanes=4
  else
    chosen = -t;  // lanes=60
  out[3] = chosen;
}

template <bool Early> __device__ int shortcut(int x) {
  if constexpr (Early) {
    return x;  // lanes=64
  }
  x = 5 * x + 2;  // lanes=0
  return x / 3;  // lanes=0
}

__device__ int by_target(int x) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return x + 2;  // lanes=64
#else
  x += 1;  // lanes=none
#endif
  return x * 7;  // lanes=0
}

__device__ int both_return(int x) {
  if (x < 0) return 2; else return 3;
  printf("unreachable\n");  // lanes=0
}

__device__ int endless(int x) {
  while (true) {  // lanes=2656 arms=2656:-
    if (++x > 72) return x;
  }
  return 0;  // lanes=0
}

__global__ void dead(Out out) {
  const int t = threadIdx.x;
  for (int round = 0; round < 2; ++round) {  // lanes=192 arms=128:64
    out[t] = round;  // lanes=128
    continue;
    out[t] = 9;  // lanes=0
  }
  out[t] = shortcut<true>(t) + by_target(t) + both_return(t) + endless(t);  // lanes=64
}

template <bool Stops> __global__ void instances(Out out) {
  const int t = threadIdx.x;  // lanes=80
  if constexpr (Stops) {
    out[t] = 1;  // lanes=16
    return;
  }
  out[t] = 2;  // lanes=64
}

constexpr __host__ __device__ int width() {
  return 8;  // lanes=none
}

template <int Size> __global__ void constants(Out out) {
  constexpr int wide = width();
  SET(out[0], wide);  // lanes=64
  if (Size >= 16)  // arms=64:-
    out[1] = 1;  // lanes=64
  switch (threadIdx.x % 4) {
    case 0:  // lanes=16 arms=16:48
      out[2] = 1;
    case 1:  // lanes=32 arms=16:48
      out[3] = 1;
      break;
    case 9:  // lanes=0 arms=0:64
      out[4] = 1;
  }
}

template <int N> __device__ std::enable_if_t<N == 3, int> never_instantiated(int x) {
  return x * N;  // lanes=0 compiled=false
}

// Its array is read as vectors, for which the compiler must align it.
__global__ void local_array(const float4 *in, float4 *out) {
  float values[8];
  for (int i = 0; i < 2; ++i)
    reinterpret_cast<float4 *>(values)[i] = in[2 * threadIdx.x + i];  // lanes=128
  values[threadIdx.x % 8] += 1;
  out[threadIdx.x] = *reinterpret_cast<float4 *>(values + 4);
}

int main() {
  int *out = zeroed(1024);
  operands<<<1, 64>>>(out, out, 0);
  dead<<<1, 64>>>(out);
  instances<true><<<1, 16>>>(out);
  instances<false><<<1, 64>>>(out);
  constants<32><<<1, 64>>>(out);
  local_array<<<1, 64>>>((float4 *)out, (float4 *)out + 128);
  finish();
}
