"""The comments say how many threads start each statement."""

import cupy

values = cupy.arange(100, dtype=cupy.int32)

PREAMBLE = """
__device__ int tripled(int x) {
  return 3 * x;  // runs 25
}
"""
transform = cupy.ElementwiseKernel(
    "int32 x",
    "int32 y",
    """
    y = x;  // runs 100
    if (x % 4 != 0)  // runs 100
      continue;  // runs 75
    if (x > 1000)  // runs 25
      y = 0;  // runs 0
    y = tripled(y);  // runs 25
    """,
    preamble=PREAMBLE,
)
assert transform(values).tolist() == [i if i % 4 else 3 * i for i in range(100)]

# Alike, and told apart by their calls.
first = cupy.ElementwiseKernel("T x", "T y", "y = x + 1")  # runs 100 + 10
second = cupy.ElementwiseKernel("T x", "T y", operation="y = x + 1")  # runs 7
assert first(values)[99] == 100
assert first(cupy.ones(10, "float32"))[9] == second(cupy.ones(7))[6] == 2

# No file has its text.
assert cupy.ElementwiseKernel("T x", "T y", f"y = x + {len(values)}")(values)[1] == 101

squares = cupy.ReductionKernel(
    "T n",
    "T t",
    "n * n",  # runs 1000
    "a + b",
    "t = a",  # runs 1
    "0",
    "squares",
)
assert squares(cupy.arange(1000)) == sum(i * i for i in range(1000))
assert isinstance(cupy._core.ElementwiseKernel("T x", "T y", "y = x"), cupy.ElementwiseKernel)
