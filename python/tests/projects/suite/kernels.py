import triton
import triton.language as tl
from helpers import twice


@triton.jit
def choose(y, FIRST: tl.constexpr):
    if FIRST:
        tl.store(y, 1)
    else:
        tl.store(y, twice(1), mask=tl.program_id(0) < 5)


@triton.jit(debug=True)
def checked(y, n):
    tl.device_assert(n < 5, "n is too large")
    tl.store(y, 3)


@triton.autotune(
    [triton.Config({"SIZE": 128}, num_warps=1), triton.Config({"SIZE": 256}, num_warps=2)],
    key=[],
    cache_results=True,
)
@triton.jit
def tuned(y, SIZE: tl.constexpr):
    if SIZE == 128:
        value = 1
    else:
        value = twice(1)
    tl.store(y + tl.arange(0, SIZE), value)
