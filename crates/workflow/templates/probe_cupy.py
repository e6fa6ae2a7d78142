"""`lanecount doctor` compares the counts with the comments."""

import cupy

SOURCE = """
extern "C" __global__ void probe(double* values) {
  if (threadIdx.x < 40)  // device=64
    values[threadIdx.x] = 1;  // device=40
}
"""
cupy.RawKernel(SOURCE, "probe")((1,), (64,), (cupy.empty(40),))
print("CuPy", cupy.__version__)
