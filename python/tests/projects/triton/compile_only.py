"""Compiles `scale` for an H100, which takes no GPU."""

import triton
from kernels import scale
from triton.backends.compiler import GPUTarget

signature = {"source": "*i32", "target": "*i32", "limit": "i32"}
constants = {"NEGATE": False, "BLOCK": 256}
signature.update(dict.fromkeys(constants, "constexpr"))
source = triton.compiler.ASTSource(scale, signature, constants)
compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
print(compiled.asm["ptx"].count("lanecount-mark"), "marks")
print("counters" if b"__lanecount_units" in compiled.asm["cubin"] else "no counters")
