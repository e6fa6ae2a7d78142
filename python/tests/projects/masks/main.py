import kernels
import numpy
from arrays import Array, zeros

kernels.masked[(1,)](zeros(128), zeros(128), 999, False)
kernels.spellings[(3,)](zeros(16), zeros(17), 9, True, True, num_warps=2)
kernels.alike[(1,)](zeros(2048), zeros(2048), 1040)

mapped = zeros(256)
kernels.each[(1,)](mapped)
assert numpy.array_equal(mapped.read(), numpy.arange(256).clip(10, 200) + 255)

a, b = numpy.random.default_rng(0).integers(-3, 4, (2, 64 * 112)).astype("float16")
a, b, c = a.reshape(64, 112), b.reshape(112, 64), Array(numpy.zeros((64, 64), "float32"))
compiled = kernels.product[(1,)](Array(a), Array(b), c, 112, 64, 32)
assert numpy.array_equal(c.read(), numpy.tril(a @ b))
assert "async_copy" in compiled.asm["ttgir"]

compiled = kernels.ahead[(1,)](zeros(512), zeros(512), 5)
assert "async_copy" in compiled.asm["ttgir"]

compiled = kernels.ahead_by_else[(1,)](zeros(4 * 512), zeros(512), 5)
assert "async_copy" in compiled.asm["ttgir"]

for columns in [5, 0]:
    compiled = kernels.flattened[(1,)](zeros(15), 3, columns)
    assert compiled.asm["ttgir"].count("scf.for") == 1
