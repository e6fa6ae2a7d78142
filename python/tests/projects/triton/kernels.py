"""Five programs of 128 threads. The comments say how many threads start each statement."""

import triton
import triton.language as tl


@triton.jit
def doubled(x):  # runs 640 * 3
    return x * 2  # runs 640 * 3


@triton.jit
def scale(source, target, limit, NEGATE: tl.constexpr, BLOCK: tl.constexpr):  # runs 640
    """Triton would make selects of both `if`s that only assign."""
    program = tl.program_id(0)  # runs 640
    at = program * BLOCK + tl.arange(0, BLOCK)  # runs 640
    factor = 1  # runs 640
    if program < 2:  # runs 640
        factor = 3  # runs 2 * 128
    if program > limit:  # runs 640
        factor = 5  # runs 0
    x = tl.load(source + at) * factor  # runs 640
    if NEGATE:  # runs 640
        x = -x  # not compiled
    for _ in tl.static_range(3):  # runs 640
        x = doubled(x)  # runs 640 * 3
    for _ in range(program):  # runs 640
        x += 1  # runs (1 + 2 + 3 + 4) * 128
    if program == 4:  # runs 640
        return  # runs 128
    tl.store(target + at, x)  # runs 4 * 128


@triton.jit
def unused(target):  # not compiled
    tl.store(target, 0)  # not compiled
