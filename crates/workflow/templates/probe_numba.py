"""`lanecount doctor` compares the counts with the comments."""

from importlib.metadata import version

import numpy
from numba import cuda

remark = ""
try:
    import numba.cuda.np.arrayobj  # noqa: F401
except AttributeError:
    # It compiles nothing then, with or without lanecount.
    numpy.row_stack = numpy.vstack
    remark = " (which needs numpy<2.5, or `numpy.row_stack = numpy.vstack`)"
except ImportError:
    pass


@cuda.jit
def probe(values):
    if cuda.grid(1) < 40:  # device=64
        values[cuda.grid(1)] = 1  # device=40


probe[1, 64](cuda.device_array(40))
cuda.synchronize()
print("numba-cuda", version("numba-cuda") + remark)
