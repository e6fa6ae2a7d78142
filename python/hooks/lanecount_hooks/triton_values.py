"""Value numbering of Triton's GPU dialect that ignores layouts.

Triton works a mask out again in each layout that needs it. Such copies get one number.
"""

import re
from collections.abc import Hashable
from typing import Any

# Triton's bindings give no attributes of these, so they are read from the module's text.
WITH_ATTRIBUTES = ["arith.cmpi", "arith.constant", "tt.expand_dims", "tt.make_range"]
ARITHMETIC = ["addi", "andi", "divsi", "extsi", "muli", "ori", "remsi", "subi", "xori"]
PURE = {*WITH_ATTRIBUTES, *(f"arith.{it}" for it in ARITHMETIC), "tt.broadcast", "tt.splat"}
OPERAND = re.compile(r"%[^ ,]+")


class Numbering:
    def __init__(self, module: Any, operations: list[Any]) -> None:
        """`operations` are all of the module's, in its order."""
        self.numbers: dict[int, int] = {}
        attributes = attributes_of(str(module), operations)
        known: dict[Hashable, int] = {}
        for operation in operations:
            name = operation.get_name()
            if name == "ttg.convert_layout":
                self.numbers[operation.get_result(0).id()] = self.of(operation.get_operand(0))
            elif name in PURE:
                result = operation.get_result(0)
                kind, has_layout, _ = str(result.get_type()).partition(", #")
                if has_layout:
                    numbers = tuple(map(self.of, operands_of(operation)))
                    key = name, attributes.get(result.id()), kind, numbers
                    self.numbers[result.id()] = known.setdefault(key, result.id())

    def of(self, value: Any) -> int:
        return self.numbers.get(value.id(), value.id())


def operands_of(operation: Any) -> list[Any]:
    return [operation.get_operand(at) for at in range(operation.get_num_operands())]


def attributes_of(text: str, operations: list[Any]) -> dict[int, str]:
    """By the result's ID: what the text has between an operation's name and its type."""
    attributes = {}
    for name in WITH_ATTRIBUTES:
        results = (it.get_result(0).id() for it in operations if it.get_name() == name)
        rests = re.findall(rf"^ *%\S+ = {name} (.*)", text, re.MULTILINE)
        for result, rest in zip(results, rests, strict=True):
            attributes[result] = OPERAND.sub("", rest.partition(" loc(")[0].rpartition(" : ")[0])
    return attributes
