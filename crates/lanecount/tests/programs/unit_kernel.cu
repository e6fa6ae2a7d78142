#include "units.h"

static NOINLINE __device__ void namesake(Out out) {
  out[1] = 2; // [first_namesake]
}

__global__ void across_units(Out out) {
  namesake(out);
  in_both_units(out);
  if (threadIdx.x < 20)
    in_other_unit(out);
}

void launch_all_units() {
  across_units<<<1, 64>>>(zeroed());
  expect_lanes("first_namesake", 64);
  expect_lanes("second_namesake", 20);
  expect_lanes("in_both_units", 64 + 20);
  launch_other_unit();
}
