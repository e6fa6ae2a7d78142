#include "units.h"

static NOINLINE __device__ void namesake(Out out) {
  out[2] = 3; // [second_namesake]
}

__device__ void in_other_unit(Out out) {
  namesake(out);
  in_both_units(out);
}

__global__ void own_kernel(Out out) { in_both_units(out); }

void launch_other_unit() {
  own_kernel<<<1, 5>>>(zeroed());
  expect_lanes("in_both_units", 5);
}
