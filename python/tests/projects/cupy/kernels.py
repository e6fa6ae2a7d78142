"""128 threads for 100 values. The comments say how many threads start each statement."""

import cupy
from cupyx import jit

raw = cupy.RawKernel(
    r"""
extern "C" __global__ void raw(int* values, int size) {  // runs 128
  int i = blockIdx.x * blockDim.x + threadIdx.x;  // runs 128
  if (i >= size)  // runs 128
    return;  // runs 28
  int x = values[i];  // runs 100
  if (x > 1000)  // runs 100
    x = 1000;  // runs 0
  if (i % 4 == 0)  // runs 100
    x *= 3;  // runs 25
  values[i] = x;  // runs 100
}
""",
    "raw",
)


@jit.rawkernel()
def transform(values, size):  # runs 128
    i = jit.grid(1)  # runs 128
    if i >= size:  # runs 128
        return  # runs 28
    if values[i] > 1000:  # runs 100
        values[i] = 1000  # runs 0
    for step in range(3):  # runs 100
        if step == i:  # runs 1 + 2 + 3 + 97 * 3
            break  # runs 3
        values[i] += 10  # runs 1 + 2 + 97 * 3


@jit.rawkernel()
def unused(values):  # not compiled
    values[0] = 0  # not compiled
