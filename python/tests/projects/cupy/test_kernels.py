import cupy
from kernels import raw, transform


def test_raw():
    values = cupy.arange(100, dtype=cupy.int32)
    raw((2,), (64,), (values, cupy.int32(100)))
    assert values.tolist() == [i if i % 4 else 3 * i for i in range(100)]


def test_transform():
    values = cupy.arange(100, dtype=cupy.int32)
    transform((2,), (64,), (values, cupy.int32(100)))
    assert values.tolist() == [i + 10 * min(i, 3) for i in range(100)]
