import numpy
from kernels import recursive, transform
from numba import cuda


def test_transform():
    values = cuda.to_device(numpy.arange(100))
    transform[2, 64](values)
    expected = [(i + 1 if i % 4 else 3 * i) + 10 * min(i, 3) for i in range(100)]
    assert values.copy_to_host().tolist() == expected


def test_recursive():
    values = cuda.to_device(numpy.arange(1))
    recursive[1, 1024](values)
    assert values.copy_to_host().tolist() == [6]
