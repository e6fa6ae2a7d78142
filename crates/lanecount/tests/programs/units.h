#pragma once

#include "gpu.h"

__device__ void in_other_unit(Out out);

inline NOINLINE __device__ void in_both_units(Out out) {
  out[0] = 1; // [in_both_units]
}

void launch_other_unit();
void launch_all_units();
