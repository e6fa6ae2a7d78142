// Long names, many instances, long lines, and a line that only the host runs.
#include <utility>

template <class... Parts> struct AVeryLongNameForAListOfTypes {};
template <int Size> using Tile = AVeryLongNameForAListOfTypes<std::make_integer_sequence<int, Size>, AVeryLongNameForAListOfTypes<float, double>>;

__device__ int results[256];

template <class T> struct Holder {
  T value;
  __device__ operator const T*() const { return &value; }
};

__host__ __device__ int clamp(int value) {
  if (value < 0) {
    return 0;
  }
  return value;
}

template <int Step, class Layout> __global__ void tiled() {
  if ((threadIdx.x % (Step + 2) == 0 || threadIdx.x == blockDim.x - 1) && blockIdx.x * blockDim.x + threadIdx.x < 200) results[threadIdx.x] = clamp(Step);
}

template <int... Steps> void launch_all(std::integer_sequence<int, Steps...>) {
  ((tiled<Steps, Tile<60>><<<1, 64>>>()), ...);
}

__global__ void cases(int kind) {
  switch (threadIdx.x % 2 + kind) {
    case 0:
      results[0] = 1;
      break;
    case 7:
      results[1] = 2;
      break;
    default:
      results[2] = 3;
  }
}

int main() {
  launch_all(std::make_integer_sequence<int, 12>());
  cases<<<1, 33>>>(0);
  return clamp(-1);
}
