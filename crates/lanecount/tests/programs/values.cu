// Arithmetic and local variables, which must give the host's results however they were rewritten.
#include "gpu.h"

#define BOTH __host__ __device__

struct Large {
  long long items[40];
};

struct Mixed {
  signed char small;
  short medium;
  float real;
  const int *pointer;
};

BOTH Mixed altered(Mixed mixed, signed char by) {
  mixed.small -= by;
  mixed.medium *= -3;
  mixed.real += *mixed.pointer;
  return mixed;
}

BOTH int &at(int *items, int index) { return items[index]; }

BOTH int clipped(int value) {
  if (value > 40)
    return 40;
  while (value < 0)
    value += 7; // [never_raised]
  return value; // [not_clipped]
}

__forceinline__ BOTH int twice(int value) {
  return 2 * value; // [forced_inline]
}

BOTH int fixed(int i) {
  int sorted[5] = {50, 40, 30, 20, 10}, sum = 0;
  for (int rank = 4; rank >= 0; --rank) {
    if (rank > 0 && i > at(sorted, rank - 1))
      continue;
    for (int again = 0; again < 3; ++again)
      sorted[rank] += again + i; // [unrolled]
    if (i == 45)
      break;
  }
  for (int rank = 0; rank < 5; ++rank)
    sum += sorted[rank] * (rank + 1);
  return sum;
}

BOTH long long indexed(const Large &large, int i) {
  Large copy = large; // [large_copy]
  copy.items[i % 7] += i;
  return copy.items[i % 40];
}

BOTH int escaped(int *other, int i) {
  int own[2] = {5, i};
  const int *either = i % 2 ? own : other;
  return either[1];
}

BOTH int narrow(int i) {
  const Mixed mixed = altered({(signed char)(i * 5), short(i * 900), 0.5f, &i}, -100);
  return mixed.small + mixed.medium + int(mixed.real * 2);
}

BOTH long long work(const Large &large, int i) {
  const long long wide = (i - 30) * 0x123456789abcdll;
  const long long quotients = wide / 7 + wide % 8 + wide / 2 + Count(wide) / 1000 % 13;
  int pair[2] = {twice(7), i < 10 ? twice(i) : twice(-i)};
  return quotients + fixed(i) + indexed(large, i) + escaped(pair, i) + narrow(i) + clipped(i);
}

__global__ void compute(Large large, long long *results) {
  __shared__ long long exchanged[64];
  long long *own = exchanged + threadIdx.x;
  *own = work(large, threadIdx.x);
  __syncthreads();
  results[63 - threadIdx.x] = exchanged[63 - threadIdx.x];
}

int main() {
  Large large;
  for (int i = 0; i < 40; ++i)
    large.items[i] = i * i - 99;
  long long *results = (long long *)zeroed(128), found[64];
  compute<<<1, 64>>>(large, results);
  finish();
  CHECK(GPU(Memcpy)(found, results, sizeof found, GPU(MemcpyDeviceToHost)));
  Count unrolled = 0;
  for (int i = 0; i < 64; ++i) {
    CHECK(found[i] != work(large, i));
    unrolled += 3 * (1 + (i <= 50) + (i <= 40) + (i <= 30) + (i <= 20) - (i == 45));
  }
  expect_lanes("large_copy", 64);
  expect_lanes("forced_inline", 2 * 64);
  expect_lanes("never_raised", 0);
  expect_lanes("not_clipped", 41);
  expect_lanes("unrolled", unrolled);
}
