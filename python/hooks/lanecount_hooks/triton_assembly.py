"""The assembly that marks are in Triton's IR, and the conditions that keep it exact in any loop."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from .triton_values import operands_of

# Conditions that no pass can see through, until `decide_gates` does.
LOOP_GATE = "// lanecount-loop-gate"
MAP_GATE = "// lanecount-map-gate"

ONLY_IF = """{{
@!${condition} bra $$lanecount_skipped;
{text}
$$lanecount_skipped:
}}"""


@dataclass(frozen=True)
class Place:
    """Of the code that is being generated."""

    # Each function has its own.
    generator: Any = None
    # In a kernel that has marks, or calls a function with some.
    is_marked: bool = False
    # The builtin that runs it for single values, each thread by itself.
    per_thread: str = ""
    is_in_loop: bool = False
    # In the outer loop of two that become one. Triton puts this code under an `if` of its own, and
    # miscounts what that yields if there is another inside.
    is_flattened: bool = False
    # Under an `else` in a loop, whether that loop's round is one that the program asked for.
    is_real: Any = None

    def may_be_pipelined(self) -> bool:
        return self.is_in_loop and not self.is_flattened and not self.per_thread


place: ContextVar[Place] = ContextVar("place", default=Place())  # noqa: B039


@contextmanager
def moved(**changes: Any) -> Iterator[None]:
    before = place.set(replace(place.get(), **changes))
    try:
        yield
    finally:
        place.reset(before)


def assemble(builder: Any, text: str, *operands: Any) -> None:
    """Assembly that is not pure, so that no pass drops it or moves it out of its branch."""
    language, here, condition = import_module("triton.language"), place.get(), place.get().is_real
    # The function of a reduction or a scan cannot hold an `if`.
    if condition is not None and here.per_thread:
        operands, condition = (*operands, language.tensor(condition, language.int1)), None
        text = ONLY_IF.format(condition=len(operands), text=text)
    # It needs a result, in the shape of its operands.
    kind = language.int32
    if operands and operands[0].type.is_block():
        kind = operands[0].type.with_element_ty(kind)
    constraints = ",".join(["=r", *("b" if it.dtype.is_bool() else "l" for it in operands)])
    handles, is_pure, pack = [it.handle for it in operands], False, 1
    # For these GPUs a loop's last round is peeled off under a predicate, which an `if` can take
    # and assembly cannot.
    peels_loops = 100 <= int(re.sub(r"\D", "", builder.options.arch)) < 120
    if condition is None and peels_loops and here.may_be_pipelined():
        condition = gate(builder, LOOP_GATE)
    with under(builder, condition):
        builder.create_inline_asm(text, constraints, handles, [kind.to_ir(builder)], is_pure, pack)


def gate(builder: Any, text: str) -> Any:
    return builder.create_inline_asm(text, "=b", [], [builder.get_int1_ty()], True, 1).get_result(0)


@contextmanager
def under(builder: Any, condition: Any) -> Iterator[None]:
    """`None` is always true."""
    if condition is None:
        yield
        return
    choice, after = builder.create_if_op([], condition, False), builder.get_insertion_point()
    builder.set_insertion_point_to_start(choice.get_then_block())
    yield
    builder.restore_insertion_point(after)


def decide_gates(operations: list[Any], builder: Any) -> None:
    """All are open, but those in a `map_elementwise` that is there only for its marks.

    Triton copies one that it needs in another layout, and would otherwise drop the first.
    """
    gates = [it for it in operations if text_of(it) in (LOOP_GATE, MAP_GATE)]
    used = {operand.id() for it in operations for operand in operands_of(it)}
    unused = {
        it.get_region(0).id()
        for it in operations
        if it.get_name() == "tt.map_elementwise"
        and all(it.get_result(at).id() not in used for at in range(it.get_num_results()))
    }
    for gate in gates:
        region = gate.get_block().get_parent()
        while region and region.id() not in unused:
            region = region.get_parent_region()
        builder.set_insertion_point_after(gate)
        gate.get_result(0).replace_all_uses_with(builder.get_int1(region is None))


def text_of(operation: Any) -> str:
    is_assembly = operation.get_name() == "tt.elementwise_inline_asm"
    return str(operation.get_str_attr("asm_string")) if is_assembly else ""
