"""The comments say how many threads start each statement, after all of `main.py`."""

import triton
import triton.language as tl


@triton.jit
def product(a, b, c, N: tl.constexpr, TILE: tl.constexpr, STEP: tl.constexpr):  # runs 16 * 128
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    inner = tl.arange(0, STEP)
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, N, STEP):  # runs 16 * 128
        left = tl.load(a + rows[:, None] * N + k + inner[None, :])  # runs 16 * 128 * 8
        right = tl.load(b + (k + inner[:, None]) * N + columns[None, :])
        total = tl.dot(left, right, total)  # runs 16 * 128 * 8
    tl.store(c + rows[:, None] * N + columns[None, :], total.to(tl.float16))  # runs 16 * 128


@triton.autotune([triton.Config({"BLOCK": 128}), triton.Config({"BLOCK": 512})], key=["size"])
@triton.jit
def squares(source, target, size, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + at, at < size)
    tl.store(target + at, x * x + 0.1, at < size)


@triton.jit
def replayed(counter):  # runs 128 * (1 + 10)
    tl.atomic_add(counter, 1)


@triton.jit
def in_child(counter):  # runs 128
    tl.atomic_add(counter, 1)


@triton.jit
def under_compile(counter):  # runs 128
    tl.atomic_add(counter, 1)
