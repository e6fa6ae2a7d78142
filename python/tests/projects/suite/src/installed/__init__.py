import triton
import triton.language as tl


@triton.jit
def fill(y):
    tl.store(y, 1)
