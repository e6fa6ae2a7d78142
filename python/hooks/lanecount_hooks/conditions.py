"""Finds where Triton code branches inside a statement: masks, `a if c else b`, `and` and `or`."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from . import regions

ATOMICS = ["add", "and", "max", "min", "or", "xchg", "xor"]
# The position and the name of the parameter that takes the mask.
MASKS = {
    "where": (0, "condition"),
    "load": (1, "mask"),
    "store": (2, "mask"),
    **{f"atomic_{operation}": (2, "mask") for operation in ATOMICS},
}
# What these are given has to be true.
CLAIMS = {"assume", "device_assert", "static_assert"}
# Statements are searched by themselves, and the others hold no condition and are none.
PASSED_OVER = (ast.stmt, ast.Constant, ast.expr_context, ast.operator, ast.cmpop)


@dataclass
class Condition:
    """Of the statement on `line`. Without `parent` it is a call's mask, and else a value's truth."""

    line: int
    node: ast.expr
    parent: ast.IfExp | ast.BoolOp | None = None


def find(function: ast.FunctionDef) -> list[Condition]:
    inside = [it for top in function.body for it in regions.statements(top)]
    variables = {it.arg for it in ast.walk(function.args) if isinstance(it, ast.arg)}
    targets = (target for it in inside for target in getattr(it, "targets", []))
    variables |= {
        it.id for target in targets for it in ast.walk(target) if isinstance(it, ast.Name)
    }

    def search(node: ast.AST, line: int, is_tested: bool) -> Iterator[Condition]:
        if isinstance(node, ast.Call) and name_of(node) in CLAIMS:
            return
        for child in ast.iter_child_nodes(node):
            if isinstance(child, PASSED_OVER):
                continue
            is_test = child is getattr(node, "test", None)
            if isinstance(node, ast.BoolOp):
                is_test = is_tested or child is not node.values[-1]
            elif isinstance(node, ast.UnaryOp):
                is_test = isinstance(node.op, ast.Not)
            yield from search(child, line, is_test)
            is_choice = isinstance(node, ast.BoolOp) and not isinstance(child, ast.BoolOp)
            if is_test and (is_choice or isinstance(node, ast.IfExp)):
                assert isinstance(node, ast.BoolOp | ast.IfExp)
                if isinstance(child, ast.expr):
                    yield Condition(line, child, node)
        if isinstance(node, ast.Call) and has_mask(node, variables):
            yield Condition(line, node)

    searched = (it for it in inside if not isinstance(it, ast.Assert))
    return [found for it in searched for found in search(it, it.lineno, False)]


def name_of(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def has_mask(call: ast.Call, variables: set[str]) -> bool:
    """Goes by names. Whether the callee is Triton's shows when the call is compiled."""
    if name_of(call) not in MASKS:
        return False
    position, name = MASKS[name_of(call)]
    owner = call.func
    while isinstance(owner, ast.Attribute):
        owner = owner.value
    given = [keyword.value for keyword in call.keywords if keyword.arg == name]
    # A method's second argument can be anything, such as what a tensor descriptor stores.
    if isinstance(owner, ast.Name) and owner.id not in variables:
        given += call.args[position : position + 1]
    return any(not isinstance(mask, ast.Constant) for mask in given)
