"""Compiles `product` for a GPU that need not be there, and prints what its speed depends on."""

import sys

import triton
from kernels import product
from triton.backends.compiler import GPUTarget

constants = {"TILE": 64, "STEP": 32}
signature = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "size": "i32"}
signature.update(dict.fromkeys(constants, "constexpr"))
aligned = {(index,): [["tt.divisibility", 16]] for index in range(4)}
source = triton.compiler.ASTSource(product, signature, constants, aligned)
compiled = triton.compile(source, target=GPUTarget("cuda", int(sys.argv[1]), 32))
steps = ["async_copy", "tc_gen5_mma", "tt.dot", "scf.for"]
# In Triton 3.9, that IR still has the conversions that are dropped with the masks' marks.
steps += ["convert_layout"] * triton.__version__.startswith("3.6.")
print(compiled.metadata.shared, [compiled.asm["ttgir"].count(step) for step in steps])
# What a conversion of layouts costs.
moves = ["bar.sync", "bar.warp", "shfl", "st.shared", "ld.shared", "stmatrix", "ldmatrix"]
print([compiled.asm["ptx"].count(move) for move in moves])
print("counters" if b"__lanecount_units" in compiled.asm["cubin"] else "no counters")
