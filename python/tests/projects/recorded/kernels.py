import triton
import triton.language as tl


@triton.jit
def choose(target, limit, NEGATE: tl.constexpr):
    x = 1
    if tl.program_id(0) < 1:
        x = 2
    if tl.program_id(0) < limit:
        x += 10
    if tl.program_id(0) > limit:
        x = 0
    if NEGATE:
        x = -x
    for _ in range(limit):
        x += 1
    tl.store(target, x)


@triton.jit
def unused(target):
    tl.store(target, 0)


def on_host(x):
    return x + 1
