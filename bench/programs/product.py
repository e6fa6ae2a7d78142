"""A 4096 x 4096 x 4096 half-precision product.

Prints a digest of its result, and then its milliseconds for each line that it reads.
"""

import hashlib
import json
import sys

import torch
import triton
import triton.language as tl

SIZE = 4096


@triton.jit
def product(a, b, c, size, ROWS: tl.constexpr, COLUMNS: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    left = a + rows[:, None] * size + tl.arange(0, STEP)[None, :]
    right = b + tl.arange(0, STEP)[:, None] * size + columns[None, :]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(0, size, STEP):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += STEP
        right += STEP * size
    tl.store(c + rows[:, None] * size + columns[None, :], total.to(tl.float16))


def launch():
    grid = (SIZE // 128, SIZE // 256)
    return product[grid](a, b, c, SIZE, 128, 256, 64, num_warps=8, num_stages=3)


torch.manual_seed(0)
a, b, c = torch.randn(3, SIZE, SIZE, device="cuda", dtype=torch.float16)
compiled = launch()
assert "wgmma" in compiled.asm["ptx"]
torch.testing.assert_close(c, a @ b, atol=0.25, rtol=0.01)
print(hashlib.sha256(c.cpu().numpy()).hexdigest(), flush=True)
for _ in sys.stdin:
    milliseconds = triton.testing.do_bench(launch, return_mode="median")
    print(json.dumps({"product": milliseconds}), flush=True)
