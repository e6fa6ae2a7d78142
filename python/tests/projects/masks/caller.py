"""A pipelined loop whose `else` calls a function of another file."""

import triton
import triton.language as tl
from arrays import zeros
from callee import start_of


@triton.jit
def ahead(x, y, rounds):
    i, total = tl.arange(0, 512), tl.zeros((512,), tl.int32)
    for k in tl.range(rounds, num_stages=3):
        start = k if k < 2 else start_of(y, k)
        total += tl.load(x + start * 512 + i)
    tl.store(y + i, total)


assert "async_copy" in ahead[(1,)](zeros(2 * 512), zeros(512), 5).asm["ttgir"]
