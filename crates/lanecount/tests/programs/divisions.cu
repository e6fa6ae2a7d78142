// Counts before, between and after 64-bit divisions, around which unused counters are freed.
#include "gpu.h"

constexpr int THREADS = 96;
constexpr Count LARGE = 1ull << 40;

__global__ void divisions(Out out, Count large) {
  Count i = threadIdx.x;
  if (i % 3 == 0)
    out[0] = 1; // [before]
  Count first = (large + i) / (large / 4 - i);
  ROLLED
  for (Count n = 0; n < first + i % 5; ++n)
    if ((large + n) % (i + 2) == 0)
      out[1] = 1; // [between]
  Count second = (large + i) % (first + i + 7);
  ROLLED
  for (Count n = 0; n < second; ++n)
    if ((n ^ i) & 2)
      out[2] = 1; // [after]
}

int main() {
  divisions<<<1, THREADS>>>(zeroed(), LARGE);
  finish();

  Count between = 0, after = 0;
  for (Count i = 0; i < THREADS; ++i) {
    Count first = (LARGE + i) / (LARGE / 4 - i);
    for (Count n = 0; n < first + i % 5; ++n)
      between += (LARGE + n) % (i + 2) == 0;
    for (Count n = 0; n < (LARGE + i) % (first + i + 7); ++n)
      after += ((n ^ i) & 2) != 0;
  }
  expect_lanes("before", THREADS / 3);
  expect_lanes("between", between);
  expect_lanes("after", after);
}
