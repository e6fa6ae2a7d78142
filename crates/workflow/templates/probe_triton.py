"""`lanecount doctor` compares the counts with the comments."""

import triton
import triton.language as tl


@triton.jit
def probe(limit):
    if tl.program_id(0) < limit:  # device=384
        tl.debug_barrier()  # device=256


probe[(3,)](2)
print("Triton", triton.__version__)
