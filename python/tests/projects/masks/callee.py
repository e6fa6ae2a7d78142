import triton
import triton.language as tl


@triton.jit
def start_of(y, k):
    return tl.load(y + k)
