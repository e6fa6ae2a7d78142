from pathlib import Path

import cupy

values = cupy.ones(32, "complex64")
cupy.RawKernel(Path("twice.cu").read_text(), "twice")((1,), (32,), (values,))
assert values.sum() == 37
cupy.RawKernel('extern "C" __global__ void by_nvcc() {}', "by_nvcc", backend="nvcc")((1,), (1,), ())
