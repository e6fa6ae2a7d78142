"""Launches a small kernel and a large one in their largest blocks, and prints those and the sums."""

import cupy

SOURCE = """
template <int LIVE> __global__ void mix(int* values, int rounds) {
  int live[LIVE];
#pragma unroll
  for (int k = 0; k < LIVE; k++) live[k] = values[threadIdx.x + k];
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int k = 0; k < LIVE; k++)
      if (live[k] % 3 == round) live[k] += live[(k + 1) % LIVE];
  }
  int total = 0;
#pragma unroll
  for (int k = 0; k < LIVE; k++) total += live[k];
  values[2048 + threadIdx.x] = total;
}
"""
names = ["mix<48>", "mix<100>"]
module = cupy.RawModule(code=SOURCE, name_expressions=names)
for kernel in map(module.get_function, names):
    values, threads = cupy.arange(4096, dtype="int32"), kernel.max_threads_per_block
    kernel((1,), (threads,), (values, cupy.int32(3)))
    print(threads, values.get().sum())
