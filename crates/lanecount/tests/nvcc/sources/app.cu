#include "shapes.h"

__device__ int on_device_only(int x) {
  int constant = 3;
  if (sizeof x == 3)
    constant = 4;
  return used_by_one_unit(x) + constant;
}

__global__ void kernel(int *out) { *out = on_device_only(*out); }

int main(int count, char **) {
  if (count > 1)
    kernel<<<1, 1>>>(nullptr);
  return 0;
}
