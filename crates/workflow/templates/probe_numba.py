"""`lanecount doctor` compares the counts with the comments."""

from importlib.metadata import version

from numba import cuda


@cuda.jit
def probe(values):
    if cuda.grid(1) < 40:  # device=64
        values[cuda.grid(1)] = 1  # device=40


probe[1, 64](cuda.device_array(40))
cuda.synchronize()
print("numba-cuda", version("numba-cuda"))
