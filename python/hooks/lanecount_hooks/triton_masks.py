"""The assembly that marks are in Triton's IR, and above all that of masks, which `masks.rs` counts.

A mask's mark is assembly for each of its elements, before any broadcast. It has no say in layouts,
unlike a sum or a store, and so moves no data between threads.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from . import kernels

# Followed by an arm and the number of elements, until `finish` replaces it.
PENDING = "// lanecount-pending "
ELEMENT = "// lanecount-element $1"
END = "// lanecount-mask "
# Conditions that no pass can see through, until `finish` decides them.
LOOP_GATE = "// lanecount-loop-gate"
MAP_GATE = "// lanecount-map-gate"
# In the outer loop of two that become one. Triton puts this code under an `if` of its own, and
# miscounts what that yields if there is another inside.
is_flattened: ContextVar[bool] = ContextVar("is_flattened", default=False)


def assemble(builder: Any, text: str, *operands: Any) -> None:
    """Assembly that is not pure, so that no pass drops it or moves it out of its branch."""
    # It needs a result, in the shape of its operands.
    kind = import_module("triton.language").int32
    if operands and operands[0].type.is_block():
        kind = operands[0].type.with_element_ty(kind)
    constraints = ",".join(["=r", *("b" if it.dtype.is_bool() else "l" for it in operands)])
    handles, is_pure, pack = [it.handle for it in operands], False, 1
    # For these GPUs a loop's last round is peeled off under a predicate, which an `if` can take
    # and assembly cannot.
    peels_loops = 100 <= int(re.sub(r"\D", "", builder.options.arch)) < 120
    with gated(builder, LOOP_GATE) if peels_loops and not is_flattened.get() else nullcontext():
        builder.create_inline_asm(text, constraints, handles, [kind.to_ir(builder)], is_pure, pack)


@contextmanager
def gated(builder: Any, gate: str) -> Iterator[None]:
    is_open = builder.create_inline_asm(gate, "=b", [], [builder.get_int1_ty()], True, 1)
    choice = builder.create_if_op([], is_open.get_result(0), False)
    after = builder.get_insertion_point()
    builder.set_insertion_point_to_start(choice.get_then_block())
    yield
    builder.restore_insertion_point(after)


def mark_elements(builder: Any, arm: kernels.Arm, elements: int, mask: Any, *leads: Any) -> None:
    """`leads` are tensors whose layout the mark is to take."""
    assemble(builder, f"{PENDING}{arm.outline} {arm.number} {elements}", mask, *leads)


def finish(module: Any) -> None:
    """For when no pass reorders the code any more."""
    native = import_module("triton._C.libtriton")
    operations: list[Any] = []
    module.walk(operations.append)
    builder = native.ir.builder(module.context)
    end_masks(module, operations, builder)
    decide_gates(operations, builder)
    # Drops what only the pending marks needed, before it is given shared memory.
    manager = native.ir.pass_manager(module.context)
    native.passes.common.add_cse(manager)
    manager.run(module, "lanecount")


def end_masks(module: Any, operations: list[Any], builder: Any) -> None:
    """Any layout of a mask will do, and equal masks are counted once."""
    conversions = (it for it in operations if it.get_name() == "ttg.convert_layout")
    converted = {it.get_result(0).id(): it.get_operand(0) for it in conversions}
    alike: dict[tuple[int, int], tuple[Any, list[Any]]] = {}
    for mark in (it for it in operations if text_of(it).startswith(PENDING)):
        mask = converted.get(mark.get_operand(0).id(), mark.get_operand(0))
        alike.setdefault((mark.get_block().id(), mask.id()), (mask, []))[1].append(mark)
        mark.get_result(0).set_attr("pure", builder.get_bool_attr(True))

    # There, a part of the threads runs each piece of code.
    is_specialised = any(it.get_name() == "ttg.warp_specialize" for it in operations)
    for mask, marks in alike.values():
        arms = [text_of(mark).removeprefix(PENDING) for mark in marks]
        builder.set_insertion_point_after(marks[0])
        builder.set_loc(marks[0].get_result(0).get_loc())
        if is_specialised:
            end = "\n".join(kernels.VOID + arm.rsplit(" ", 1)[0] for arm in arms)
        else:
            builder.create_inline_asm(ELEMENT, "=b,b", [mask], [mask.get_type()], False, 1)
            threads = 32 * module.get_int_attr("ttg.num-warps")
            end = f"{END}{threads} {module.get_int_attr('ttg.num-ctas')} {' '.join(arms)}"
        builder.create_inline_asm(end, "=r", [], [builder.get_int32_ty()], False, 1)


def decide_gates(operations: list[Any], builder: Any) -> None:
    """All are open, but those in a `map_elementwise` that is there only for its marks.

    Triton copies one that it needs in another layout, and would otherwise drop the first.
    """
    gates = [it for it in operations if text_of(it) in (LOOP_GATE, MAP_GATE)]
    used = {it.get_operand(at).id() for it in operations for at in range(it.get_num_operands())}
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
