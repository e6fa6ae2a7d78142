"""Prints a sum of two products, either of which the compiler may fuse with the addition."""

import numpy
import triton
import triton.language as tl
from arrays import Array


@triton.jit
def products(x, y, size):
    i = tl.arange(0, 128)
    a = tl.load(x + i, i < size)
    b = tl.load(y + i, i < size - 1)
    a = a * a + 1
    tl.store(x + i, a * a + b * b)  # runs 128


x, y = map(Array, numpy.random.default_rng(0).random((2, 128), "float32"))
products[(1,)](x, y, 100)
print(x.read().tobytes().hex())
