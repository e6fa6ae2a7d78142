#include <hip/hip_runtime.h>

__global__ void mark(volatile int *marks) {
  if (threadIdx.x < 5)  // lanes=64
    marks[threadIdx.x] = 1;  // lanes=5
}

int main() {
  int *marks;
  if (hipMalloc(&marks, 64 * sizeof *marks)) return 1;
  mark<<<1, 64>>>(marks);  // host=1
  return hipDeviceSynchronize();
}
