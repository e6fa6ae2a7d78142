// Uses a variable of library.hip, so the two need -fgpu-rdc.
#include "check.h"

extern __device__ int total;
extern "C" int add_ten();

__global__ void double_total() { total *= 2; }

int main() {
  double_total<<<1, 1>>>();
  EXPECT(add_ten() == 210);
  return verdict();
}
