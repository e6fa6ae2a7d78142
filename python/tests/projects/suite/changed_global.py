"""Triton refuses `second`, since `SCALE` has changed after `helper` was compiled."""

import triton
import triton.language as tl
from arrays import zeros

SCALE = tl.constexpr(2)


@triton.jit
def helper(y):
    tl.store(y, SCALE)


@triton.jit
def second(y):
    tl.store(y, SCALE)
    helper(y)


helper[(1,)](zeros(1))
SCALE = tl.constexpr(3)
second[(1,)](zeros(1))
