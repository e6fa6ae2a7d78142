"""cupyx.jit: marks go into the tree that it turns into CUDA C++."""

import ast
from typing import Any

from . import kernels, regions, session


class Mark(ast.stmt):
    text: str


class Break(ast.Break):
    """In a marked function, where its loop has an `else` to skip."""


def make_mark(text: str) -> Mark:
    mark = Mark()
    mark.text = text
    return mark


def install(interface: Any) -> None:
    session.wrap_all(
        [
            (interface._JitRawKernel, "__init__", define),
            (interface._compile, "_parse_function_object", parse),
            (interface._compile, "_transpile_stmt", transpile),
        ]
    )


def define(original: Any, self: Any, func: Any, *args: Any, **kwargs: Any) -> None:
    original(self, func, *args, **kwargs)
    kernels.declare(func)


def parse(original: Any, function: Any) -> Any:
    tree, source = original(function)
    if kernel := kernels.declare(function):
        kernel.mark(tree, make_mark)
        if any(isinstance(statement, Mark) for statement in tree.body):
            for statement in regions.statements(tree):
                if isinstance(statement, ast.Break):
                    statement.__class__ = Break
    return tree, source


def transpile(original: Any, statement: ast.stmt, *args: Any) -> Any:
    if isinstance(statement, Mark):
        return [f'asm volatile("{statement.text}");']
    if isinstance(statement, Break):
        return ["lanecount_broke = true;", "break;"]
    if not isinstance(statement, ast.For | ast.While):
        return original(statement, *args)
    # It knows no `else` for a loop, so one that holds only a mark is spelled out.
    if len(statement.orelse) == 1 and isinstance(statement.orelse[0], Mark):
        after = ["if (!lanecount_broke)", *transpile(original, statement.orelse.pop())]
    else:
        after = []
    return ["{", "bool lanecount_broke = false;", *original(statement, *args), *after, "}"]
