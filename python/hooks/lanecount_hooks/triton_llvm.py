"""Moves the marks out of LLVM's way, in the text of the LLVM dialect that Triton ends with.

LLVM orders the operands of `a * b + c * d` by how many instructions with side effects precede each
in their block, and then fuses the first product. A mark between two loads would thus change a
result's last bits. So each goes to the end of its block, where it precedes nothing.
"""

import re
import tempfile
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from . import kernels, session
from .triton_masks import ELEMENT, END

# `map_elementwise` refuses volatile assembly, but takes a call. Its callee's name holds the mark.
CARRIER = "lanecount_carrier_"
CARRIER_CALL = re.compile(rf"llvm\.call @{CARRIER}(\w+)_(\d+)\(")
ASSEMBLY = re.compile(r'llvm\.inline_asm [^"]*"([^"]*)", "[^"]*" *(%[^ ]+)?')
VOLATILE = "llvm.inline_asm has_side_effects"
TERMINATOR = re.compile(r" *llvm\.(br|cond_br|switch|return|unreachable)\b")
# The user's own assembly can end a block too.
EXIT = re.compile(r"(\b|\\0[9A])(exit|trap) *;")


def with_marks_last(module: Any) -> Any:
    with tempfile.NamedTemporaryFile("w", dir=session.FOLDER, encoding="utf-8") as file:
        file.write("\n".join(move_marks(str(module).split("\n"))))
        file.flush()
        return import_module("triton._C.libtriton").ir.parse_mlir_module(file.name, module.context)


def move_marks(lines: list[str]) -> Iterator[str]:
    marks: list[str] = []
    elements: list[str] = []
    for number, line in enumerate(lines):
        assembly = ASSEMBLY.search(line)
        text = assembly[1] if assembly else ""
        # Without one, an operation would get its line in this text.
        place = "".join(line.rpartition(" loc(")[1:]) if " loc(" in line else ""
        if assembly and text == ELEMENT:
            elements.append(assembly[2])
        elif text.startswith(END):
            # Unlike its elements, a mask's sum is cheap to keep until the block ends.
            off = f"%lanecount{number}"
            yield from (it + place for it in count_false(off, elements))
            end = f"{END}$0 {len(elements)} {text.removeprefix(END)}"
            marks.append(f'{VOLATILE} "{end}", "r" {off} : (i32) -> (){place}')
            elements.clear()
        elif kernels.MARK in text or kernels.VOID in text:
            marks.append(line)
        elif call := CARRIER_CALL.search(line):
            mark = f"{kernels.MARK}{call[1]} {call[2]}"
            marks.append(f'{VOLATILE} "{mark}", "" : () -> (){place}')
        else:
            if TERMINATOR.match(line) or EXIT.search(text):
                yield from marks
                marks.clear()
            yield line


def count_false(result: str, predicates: list[str]) -> Iterator[str]:
    total = zero = f"{result}_zero"
    yield f"{zero} = llvm.mlir.constant(0 : i32) : i32"
    yield f"{result}_one = llvm.mlir.constant(1 : i32) : i32"
    for number, predicate in enumerate(predicates, 1):
        before, total = total, result if number == len(predicates) else f"{result}_sum{number}"
        yield f"{result}_{number} = llvm.select {predicate}, {zero}, {result}_one : i1, i32"
        yield f"{total} = llvm.add {before}, {result}_{number} : i32"
