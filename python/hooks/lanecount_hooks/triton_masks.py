"""Marks the elements of Triton's masks, which `triton_llvm.py` adds up and `masks.rs` counts.

A mask's mark is assembly for each of its elements, before any broadcast. It has no say in layouts,
unlike a sum or a store, and so moves no data between threads.
"""

from importlib import import_module
from typing import Any

from . import kernels, triton_rounds
from .triton_assembly import assemble, decide_gates, text_of
from .triton_values import Numbering, operands_of

# Followed by an arm and the number of elements, until `finish` replaces it.
PENDING = "// lanecount-pending "
ELEMENT = "// lanecount-element $1"
END = "// lanecount-mask "
ACCESSES = {"tt.atomic_rmw", "tt.load", "tt.store"}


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
    triton_rounds.drop_needless_checks(operations, builder)
    decide_gates(operations, builder)
    # Drops the gates' `if`s, and what only the pending marks needed before it is given shared
    # memory. Gluon's canonicaliser leaves layouts alone.
    manager = native.ir.pass_manager(module.context)
    native.passes.gluon.add_canonicalizer(manager)
    native.passes.common.add_cse(manager)
    manager.run(module, "lanecount")


def end_masks(module: Any, operations: list[Any], builder: Any) -> None:
    """Any layout of a mask will do, and equal masks are counted once."""
    pending = [it for it in operations if text_of(it).startswith(PENDING)]
    if not pending:
        return
    conversions = (it for it in operations if it.get_name() == "ttg.convert_layout")
    converted = {it.get_result(0).id(): it.get_operand(0) for it in conversions}
    numbering = Numbering(module, operations)
    # An access has its mask already, and with one predicate for all elements of a vector.
    accesses = {
        (it.get_block().id(), numbering.of(operand)): (it, operand)
        for it in reversed(operations)
        if it.get_name() in ACCESSES
        for operand in operands_of(it)
    }
    alike: dict[tuple[int, int], list[Any]] = {}
    for mark in pending:
        key = mark.get_block().id(), numbering.of(mark.get_operand(0))
        alike.setdefault(key, []).append(mark)
        mark.get_result(0).set_attr("pure", builder.get_bool_attr(True))

    # There, a part of the threads runs each piece of code.
    is_specialised = any(it.get_name() == "ttg.warp_specialize" for it in operations)
    for key, marks in alike.items():
        place, mask = accesses.get(key, (marks[0], marks[0].get_operand(0)))
        mask = converted.get(mask.id(), mask)
        arms = [text_of(mark).removeprefix(PENDING) for mark in marks]
        builder.set_insertion_point_after(place)
        builder.set_loc(marks[0].get_result(0).get_loc())
        if is_specialised:
            end = "\n".join(kernels.VOID + arm.rsplit(" ", 1)[0] for arm in arms)
        else:
            builder.create_inline_asm(ELEMENT, "=b,b", [mask], [mask.get_type()], False, 1)
            threads = 32 * module.get_int_attr("ttg.num-warps")
            end = f"{END}{threads} {module.get_int_attr('ttg.num-ctas')} {' '.join(arms)}"
        builder.create_inline_asm(end, "=r", [], [builder.get_int32_ty()], False, 1)
