"""Launches a small kernel and a large one in their largest blocks, and prints those and the sums."""

from importlib import import_module, invalidate_caches
from pathlib import Path

import numpy
from numba import cuda

# numba-cuda still asks for this name, which NumPy has dropped.
numpy.row_stack = numpy.vstack


def source(live):
    yield "def mix(values, rounds):"
    yield "    i = cuda.threadIdx.x"
    yield from (f"    v{k} = values[i + {k}]" for k in range(live))
    yield "    for step in range(rounds):"
    for k in range(live):
        yield f"        if v{k} > step * 100:"
        yield f"            v{k} -= v{(k + 1) % live}"
    yield f"    values[2048 + i] = {' + '.join(f'v{k}' for k in range(live))}"


for live in [44, 80]:
    Path(f"mix{live}.py").write_text("\n".join(["from numba import cuda", *source(live)]))
    invalidate_caches()
    kernel = cuda.jit("void(float32[::1], int32)")(import_module(f"mix{live}").mix)
    values = cuda.to_device(numpy.arange(4096, dtype="float32"))
    threads = kernel.get_max_threads_per_block()
    kernel[1, threads](values, 3)
    print(threads, values.copy_to_host().sum())
