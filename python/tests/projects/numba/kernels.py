"""128 threads for 100 values. The comments say how many threads start each statement."""

from numba import cuda


@cuda.jit(device=True)
def clamp(x):  # runs 100
    if x > 1000:  # runs 100
        return 1000  # runs 0
    return x  # runs 100


@cuda.jit(device=True, inline="always")
def tripled(x):  # runs 25
    return 3 * x  # runs 25


@cuda.jit("int64(int64)", device=True)
def triangle(n):  # runs 4 * 1024
    return n + triangle(n - 1) if n else 0  # runs 4 * 1024


@cuda.jit
def recursive(values):  # runs 1024
    def halved(x):  # runs 2 * 1024
        return x // 2  # runs 2 * 1024

    values[0] = halved(halved(4 * triangle(3)))  # runs 1024


@cuda.jit(cache=True)
def transform(values):  # runs 128
    i = cuda.grid(1)  # runs 128
    if i >= values.size:  # runs 128
        return  # runs 28
    x = clamp(values[i])  # runs 100
    if i % 4 == 0:  # runs 100
        x = tripled(x)  # runs 25
    else:
        x += 1  # runs 75
    for step in range(3):  # runs 100
        if step == i:  # runs 1 + 2 + 3 + 97 * 3
            break  # runs 3
        x += 10  # runs 1 + 2 + 97 * 3
    values[i] = x  # runs 100


@cuda.jit
def unused(values):  # not compiled
    values[0] = 0  # not compiled
