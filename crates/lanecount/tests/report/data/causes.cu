// Each kernel idles lanes for one reason, on the line that names it. The optimiser can remove none.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

__device__ float data[1024];

template <int Owner> __device__ float heavy(float x) {
  for (int round = 0; round < 16; ++round) {
    x = x * x + 0.25f;
    x = x - 0.5f * x;
  }
  return x;
}

__device__ float inner(float x) {
  x = x * x + 1;
  x = x * 0.5f;
  return x - 3;
}
__device__ float outer(float x) { return inner(x) + inner(x + 1); }
__global__ void two_calls_up() {
  if (threadIdx.x % 8 == 0) {  // cause=two_calls_up
    data[threadIdx.x] = outer(data[threadIdx.x]);
  }
}

__device__ float step(float x) {
  x = x * 0.5f;
  return x + 1;
}
__global__ void uneven_loop() {
  float x = data[threadIdx.x];
  for (unsigned round = 0; round < threadIdx.x % 32; ++round) {  // cause=uneven_loop
    x = step(x);
  }
  data[threadIdx.x] = x;
}

__global__ void early_return() {
  if (threadIdx.x % 4 != 0) return;  // cause=early_return
  float x = data[threadIdx.x];
  data[threadIdx.x] = heavy<0>(x);
}

__device__ float twice(float x) {
  x = x + x;
  return x + 1;
}
__global__ void launch_shape() {  // cause=launch_shape
  data[threadIdx.x] = twice(twice(data[threadIdx.x]));
}

struct Shape {
  float size;
  __device__ __noinline__ float area() const {
    float square = size * size;
    return square * 3;
  }
};
__device__ Shape operator+(Shape one, Shape other) {
  float size = one.size + other.size;
  return {size};
}
__global__ void member() {
  Shape shape{data[threadIdx.x]};
  if (threadIdx.x % 2) {  // cause=member
    data[threadIdx.x] = (shape + shape).area();
  }
}

__device__ float leaf(float x) {
  x = x * 3;
  return x - 1;
}
__device__ float chooses(float x) {
  if (threadIdx.x % 16 == 3) {  // cause=in_a_helper
    x = leaf(x);
    data[threadIdx.x + 512] = x;
  }
  return x;
}
__global__ void in_a_helper() { data[threadIdx.x] = chooses(data[threadIdx.x]); }

__device__ float shared_by_two(float x) {
  x = x * 5;
  x = x - 2;
  return x;
}
__global__ void one_of_two_calls() {
  float x = shared_by_two(data[threadIdx.x]);
  if (threadIdx.x % 8 == 1) {  // cause=one_of_two_calls
    x = shared_by_two(x);
    data[threadIdx.x + 512] = x;
  }
  data[threadIdx.x] = x;
}

__device__ int depth(int n) {
  if (n == 0) return 0;
  return 1 + depth(n - 1);
}
__global__ void recursion(int levels) {
  if (threadIdx.x % 4 == 2) {  // cause=recursion
    data[threadIdx.x] = depth(levels);
  }
}

__device__ int divide(int n, int divisor) {
  n = n / divisor;
  return n;
}
__global__ void uneven_while(int divisor) {
  int n = threadIdx.x % 8 == 0 ? 1 << 30 : 1;
  while (n > 1) {  // cause=uneven_while
    n = divide(n, divisor);
  }
  data[threadIdx.x] = n;
}

__device__ float on_one_line(float x) {
  x = x * 7;
  return x + 2;
}
__global__ void short_arm() {
  if (threadIdx.x % 32 < 3) data[threadIdx.x] = on_one_line(data[threadIdx.x]);  // cause=short_arm
}

int main() {
  two_calls_up<<<2, 128>>>();
  uneven_loop<<<2, 128>>>();
  early_return<<<2, 128>>>();
  launch_shape<<<2, 10>>>();
  member<<<2, 128>>>();
  in_a_helper<<<2, 128>>>();
  one_of_two_calls<<<2, 128>>>();
  recursion<<<2, 128>>>(6);
  uneven_while<<<2, 128>>>(2);
  short_arm<<<2, 128>>>();
}
