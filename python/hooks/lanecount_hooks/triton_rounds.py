"""Keeps the rounds that only a pipelined loop makes out of the counts.

Triton runs an `if` that computes an address some rounds ahead. Past the loop's end it sends each
such `if` down its `else`. So every mark there, a callee's too, is put under a check of the round.
"""

import ast
import copy
from collections.abc import Callable
from importlib import import_module
from typing import Any

from . import session
from .triton_assembly import LOOP_GATE, gate, moved, place, text_of

# Assembly that is true, and that keeps its `if` from becoming a select.
TRUE = "setp.eq.u32 $0, 0, 0; // lanecount-real"


class Otherwise(list[ast.stmt]):
    """The statements of an `else`."""

    is_real: Any


class Tested(ast.expr):
    """The `c` of `a if c else b`."""

    _fields = ("value",)
    value: ast.expr
    is_real: Any


class Alternative(ast.expr):
    """Its `b`."""

    _fields = ("value",)
    value: ast.expr
    test: Tested


def install() -> None:
    module = import_module("triton.compiler.code_generator")
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (module.CodeGenerator, "visit_if_scf", visit_if),
        (module.CodeGenerator, "visit_IfExp", visit_choice),
        (module.CodeGenerator, "visit_compound_statement", visit_statements),
        (module.ir.builder, "get_function_ty", with_parameter),
        (module.ir.builder, "call", with_argument),
    ]
    session.wrap_all(hooks)
    module.CodeGenerator.visit_Tested = visit_tested
    module.CodeGenerator.visit_Alternative = visit_alternative


def visit_if(original: Any, self: Any, condition: Any, node: ast.If) -> None:
    if node.orelse:
        node = copy.copy(node)
        node.orelse = Otherwise(node.orelse)
        node.orelse.is_real = check_round(self)
    original(self, condition, node)


def visit_statements(original: Any, self: Any, statements: Any) -> None:
    here = place.get()
    is_real = getattr(statements, "is_real", here.is_real)
    if is_real is not None and self is not here.generator:
        is_real = self.fn.args(self.fn.get_num_args() - 1)
    with moved(generator=self, is_real=is_real):
        original(self, statements)


def visit_choice(original: Any, self: Any, node: ast.IfExp) -> Any:
    if not any(isinstance(it, ast.Call | ast.IfExp | ast.BoolOp) for it in ast.walk(node.orelse)):
        return original(self, node)
    test, other = ast.copy_location(Tested(), node.test), ast.copy_location(Alternative(), node)
    test.value, other.value, other.test = node.test, node.orelse, test
    return original(self, ast.copy_location(ast.IfExp(test, node.body, other), node))


def visit_tested(self: Any, node: Tested) -> Any:
    value = self.visit(node.value)
    is_branch = isinstance(value, import_module("triton.language").tensor)
    node.is_real = check_round(self) if is_branch else place.get().is_real
    return value


def visit_alternative(self: Any, node: Alternative) -> Any:
    with moved(is_real=node.test.is_real):
        return self.visit(node.value)


def with_parameter(original: Any, builder: Any, parameters: list[Any], results: Any) -> Any:
    """A callee cannot see its caller's values, so it is given the check as its last argument."""
    more = [] if place.get().is_real is None else [builder.get_int1_ty()]
    return original(builder, [*parameters, *more], results)


def with_argument(original: Any, builder: Any, callee: Any, arguments: list[Any]) -> Any:
    is_real = place.get().is_real
    return original(builder, callee, arguments if is_real is None else [*arguments, is_real])


def check_round(generator: Any) -> Any:
    """For the `else` of the `if` that comes next: an `if` of our own, which Triton treats alike."""
    here, builder = place.get(), generator.builder
    if not here.is_marked or not here.may_be_pipelined() or generator.is_gluon:
        return here.is_real
    kind = builder.get_int1_ty()
    choice = builder.create_if_op([kind], gate(builder, LOOP_GATE), True)
    after = builder.get_insertion_point()
    builder.set_insertion_point_to_start(choice.get_then_block())
    true = builder.create_inline_asm(TRUE, "=b", [], [kind], False, 1)
    builder.create_yield_op([true.get_result(0)])
    builder.set_insertion_point_to_start(choice.get_else_block())
    builder.create_yield_op([builder.get_int1(False)])
    builder.restore_insertion_point(after)
    is_real = choice.get_result(0)
    return is_real if here.is_real is None else builder.create_and(here.is_real, is_real)


def drop_needless_checks(operations: list[Any], builder: Any) -> None:
    """Once loops are pipelined, a check is just its `if`'s condition, which mostly stayed true."""
    for true in (it for it in operations if text_of(it) == TRUE):
        builder.set_insertion_point_after(true)
        true.get_result(0).replace_all_uses_with(builder.get_int1(True))
        true.get_result(0).set_attr("pure", builder.get_bool_attr(True))
