"""The comments give the true and the false arm of each branch on their line, after `main.py`."""

import triton
import triton.language as tl


@triton.jit
def masked(x, y, n, NEGATE: tl.constexpr):
    i = tl.arange(0, 128)
    v = tl.load(x + i, mask=i < 1, other=0)  # arms [(1, 127)]
    v = -v if NEGATE else v  # arms [(0, 128)]
    v = tl.where(i > n, 5, v)  # arms [(0, 128)]
    tl.store(y + i, v, mask=i > n)  # arms [(0, 128)]


@triton.jit
def load(pointer, offset):
    return tl.load(pointer + offset)


@triton.jit
def spellings(x, y, n, EVEN: tl.constexpr, ALWAYS: tl.constexpr):
    """Three programs of 64 threads."""
    program, i = tl.program_id(0), tl.arange(0, 16)
    tl.static_assert(EVEN or ALWAYS)
    v = load(x, i)  # arms []
    v += tl.load(x + i, None if EVEN else i < n)  # arms [(192, 0), (48, 0)]
    v += tl.load(x + i, program == 1, 0)  # arms [(16, 32)]
    v += 1 if program < 2 else 2  # arms [(128, 64)]
    if ALWAYS and program > 0 and n > 1:  # arms [(128, 64), (192, 0), (128, 64), (192, 0)]
        (y + i).atomic_add(v, mask=i < 3)  # arms [(6, 26)]
    if ALWAYS or program > 5:  # arms [(192, 0), (192, 0), (0, 0)]
        tl.atomic_max(y + 16, program, program != 2)  # arms [(2, 1)]


@triton.jit
def clipped(v):  # runs 256
    if v > 200:  # arms [(55, 201)]
        return 200  # runs 55
    return tl.where(v < 10, 10, v)  # arms [(10, 191)]


@triton.jit
def larger(a, b):
    return tl.where(a > b, a, b)


@triton.jit
def each(y):
    i = tl.arange(0, 256)
    tl.store(y + i, tl.map_elementwise(clipped, i) + tl.reduce(i, 0, larger))


@triton.jit
def product(a, b, c, size, TILE: tl.constexpr, STEP: tl.constexpr):
    """Pipelined, so its loads run some rounds ahead of the loop."""
    rows, inner = tl.arange(0, TILE), tl.arange(0, STEP)
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, size, STEP):
        fits = k + inner < size  # runs 128 * 4
        left = a + rows[:, None] * size + k + inner[None, :]
        left = tl.load(left, fits[None, :], 0.0)  # arms [(64 * 112, 64 * 16)]
        right = b + (k + inner[:, None]) * TILE + rows[None, :]
        right = tl.load(right, fits[:, None], 0.0)  # arms [(64 * 112, 64 * 16)]
        total = tl.dot(left, right, total)
    total = tl.where(rows[:, None] >= rows[None, :], total, 0.0)  # arms [(2080, 2016)]
    tl.store(c + rows[:, None] * TILE + rows[None, :], total)


@triton.jit
def ahead(x, y, rounds):
    """Its `if` decides an address, and so runs some rounds ahead too."""
    i, total = tl.arange(0, 512), tl.zeros((512,), tl.int32)
    for k in tl.range(rounds, num_stages=3):
        start = 0
        if k < 100:  # arms [(5 * 128, 0)]
            start = tl.load(y + k) * 512  # runs 5 * 128
        elif k < 200:  # runs 0
            start = tl.where(k > 150, k, 0) * 512  # arms [(0, 0)]
        total += tl.load(x + start + i)
    tl.store(y + i, total)


@triton.jit
def first_of(y, k):  # runs 3 * 128
    return tl.load(y + k, mask=k < 4, other=0)  # arms [(2, 1)]


@triton.jit(noinline=True)
def doubled(k):  # runs 3 * 128
    return 2 * k


@triton.jit
def sum_of(a, b):
    return a + b  # runs 0


@triton.jit
def ahead_by_else(x, y, rounds):
    """Triton's own rounds, past the loop's end, take each `else`."""
    i, total = tl.arange(0, 512), tl.zeros((512,), tl.int32)
    for k in tl.range(rounds, num_stages=3):
        if k < 2:  # arms [(2 * 128, 3 * 128)]
            start = k
        else:
            start = first_of(y, k) + doubled(k) * tl.load(y)  # runs 3 * 128
            for _ in tl.static_range(2):  # runs 3 * 128
                start += tl.load(y + k, mask=k < 3, other=0)  # arms [(2, 4)]
        start += k if k < 2 else tl.load(y + k, k < 3, 0)  # arms [(2 * 128, 3 * 128), (1, 2)]
        if k < 100:
            start += 1
        else:
            start += tl.reduce(i, 0, sum_of)  # runs 0
        total += tl.load(x + start * 512 + i)
    tl.store(y + i, total)


@triton.jit
def flattened(y, rows, columns):
    for row in tl.range(0, rows, flatten=True):  # runs 2 * 128
        for column in range(columns):  # runs 2 * 3 * 128
            tl.store(y + row * columns + column, 1)  # runs 3 * 5 * 128


@triton.jit
def alike(x, y, n):
    """Masks that differ in one attribute, and that vectors take in a layout of their own."""
    low, high, side = tl.arange(0, 1024), tl.arange(1024, 2048), tl.arange(0, 32)
    v = tl.load(x + low, low < n, 0)  # arms [(1024, 0)]
    v += tl.load(x + high, high < n, 0)  # arms [(16, 1008)]
    v += tl.load(x + high, high <= n, 0)  # arms [(17, 1007)]
    v += tl.load(x + high, high + 16 < n, 0)  # arms [(0, 1024)]
    v += tl.load(x + high, high + -16 < n, 0)  # arms [(32, 992)]
    tl.store(y + high, v, tl.arange(1024, 2048) < n)  # arms [(16, 1008)]
    rows, columns = side[:, None], side[None, :]
    tl.store(y + rows * 32 + columns, 1, (rows < 3) & (columns < 16))  # arms [(48, 976)]
    tl.store(y + rows * 32 + columns, 2, (rows < 3) & (rows < 16))  # arms [(96, 928)]


@triton.jit
def untested(y, n):
    if n > 1:  # arms [(0, 0)]
        tl.store(y, 1, mask=n > 2)  # arms [(0, 0)]
