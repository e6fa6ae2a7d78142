#pragma once

__device__ inline void from_header(Out out, int i) {
  if (i < 5)
    out[1] = i; // [in_header]
}
