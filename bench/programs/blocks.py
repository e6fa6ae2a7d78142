"""Kernels of numba-cuda in blocks of 1,024 threads.

Prints a digest of their results, and then their milliseconds for each line that it reads.
"""

import hashlib
import json
import sys

import numpy
from numba import cuda, float32

# numba-cuda still asks for this name, which NumPy has dropped.
numpy.row_stack = numpy.vstack

SIDE = 32
THREADS = SIDE * SIDE
LAUNCHES = 10


@cuda.jit
def add(out, a, b):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


@cuda.jit
def block_sum(out, values):
    partial = cuda.shared.array(THREADS, float32)
    thread, i = cuda.threadIdx.x, cuda.grid(1)
    partial[thread] = values[i] if i < values.size else 0
    cuda.syncthreads()
    step = cuda.blockDim.x // 2
    while step > 0:
        if thread < step:
            partial[thread] += partial[thread + step]
        cuda.syncthreads()
        step //= 2
    if thread == 0:
        out[cuda.blockIdx.x] = partial[0]


@cuda.jit
def histogram(out, values):
    bins = cuda.shared.array(THREADS, float32)
    bins[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        if 0 <= values[i] < 1:
            cuda.atomic.add(bins, int(values[i] * THREADS), 1)
    cuda.syncthreads()
    cuda.atomic.add(out, cuda.threadIdx.x, bins[cuda.threadIdx.x])


@cuda.jit
def stencil(out, a):
    x, y = cuda.grid(2)
    if 0 < x < a.shape[1] - 1 and 0 < y < a.shape[0] - 1:
        out[y, x] = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]
    else:
        out[y, x] = a[y, x]


@cuda.jit
def product(out, a, b):
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[y, k] * b[k, x]
        out[y, x] = total


@cuda.jit
def tiled_product(out, a, b):
    left = cuda.shared.array((SIDE, SIDE), float32)
    right = cuda.shared.array((SIDE, SIDE), float32)
    x, y = cuda.grid(2)
    column, row, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
    for tile in range(cuda.gridDim.x):
        left[row, column] = right[row, column] = 0
        if y < a.shape[0] and column + tile * SIDE < a.shape[1]:
            left[row, column] = a[y, column + tile * SIDE]
        if x < b.shape[1] and row + tile * SIDE < b.shape[0]:
            right[row, column] = b[row + tile * SIDE, x]
        cuda.syncthreads()
        for k in range(SIDE):
            total += left[row, k] * right[k, column]
        cuda.syncthreads()
    if y < out.shape[0] and x < out.shape[1]:
        out[y, x] = total


@cuda.jit(device=True)
def escape_time(c, limit):
    z = 0j
    for step in range(limit):
        z = z * z + c
        if z.real * z.real + z.imag * z.imag >= 4:
            return step
    return limit


@cuda.jit
def mandelbrot(out):
    x, y = cuda.grid(2)
    out[y, x] = escape_time(complex(3 * x / out.shape[1] - 2, 2 * y / out.shape[0] - 1), 200)


def milliseconds(launch, arrays):
    """The first launch keeps the GPU busy while the others are queued."""
    start, end = cuda.event(), cuda.event()
    product[square(2048)](*busy)
    start.record()
    for _ in range(LAUNCHES):
        launch(*arrays)
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / LAUNCHES


def square(side):
    return (side // SIDE, side // SIDE), (SIDE, SIDE)


def random(count, *shape):
    values = numpy.random.default_rng(0).random(shape, "float32")
    return [cuda.to_device(values) for _ in range(count)]


long, busy = random(3, 1 << 25), random(3, 2048, 2048)
line = (1 << 25) // THREADS, THREADS
cases = {
    "add": (add[line], long),
    "block_sum": (block_sum[line], [*random(1, line[0]), long[1]]),
    "histogram": (histogram[1024, THREADS], [cuda.to_device(numpy.zeros(THREADS)), long[1]]),
    "stencil": (stencil[square(4096)], random(2, 4096, 4096)),
    "product": (product[square(1024)], random(3, 1024, 1024)),
    "tiled_product": (tiled_product[square(2048)], random(3, 2048, 2048)),
    "mandelbrot": (mandelbrot[square(2048)], random(1, 2048, 2048)),
}
digest = hashlib.sha256()
for launch, arrays in cases.values():
    launch(*arrays)
    digest.update(arrays[0].copy_to_host())
print(digest.hexdigest(), flush=True)
for _ in sys.stdin:
    print(json.dumps({name: milliseconds(*case) for name, case in cases.items()}), flush=True)
