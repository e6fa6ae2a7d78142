import numpy
from arrays import Array, zeros
from kernels import scale


def test_scale():
    source, target = numpy.arange(5 * 256, dtype="int32").reshape(5, 256), zeros((5, 256))
    scale[(5,)](Array(source), target, 100, NEGATE=False, BLOCK=256)
    expected = [source[p] * (3 if p < 2 else 1) * 8 + p for p in range(4)] + [source[4] * 0]
    assert numpy.array_equal(target.read(), expected)
