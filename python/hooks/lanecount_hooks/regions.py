"""Cuts a function into regions, whose statements run equally often, and marks the start of each.

Each arm of a branch is a region, an `else` that was not written too, so that no count has to be
worked out from others.
"""

import ast
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

# Makes the statement that marks the region with this number.
Mark = Callable[[int], ast.stmt]
Node = TypeVar("Node", bound=ast.AST)
# The fields of a statement that hold others.
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
JUMPS = (ast.Break, ast.Continue, ast.Raise, ast.Return)


@dataclass
class Region:
    lines: list[int] = field(default_factory=list)
    # Two are the arms of a branch on the last line: taken, then not taken.
    successors: list[int] = field(default_factory=list)
    # An `else` that was not written, and whose lanes only wait for the others, has none to show.
    has_waves: bool = True


@dataclass
class Loop:
    body: int
    breaks: list[int] = field(default_factory=list)


def statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Passes over expressions, which are most of a tree. A library has a thousand kernels."""
    if isinstance(node, ast.stmt):
        yield node
    for name in BLOCKS:
        for inner in getattr(node, name, []):
            yield from statements(inner)


def with_own_statements(node: Node) -> Node:
    """A copy that `cut` can change. Its expressions are shared."""
    node = copy.copy(node)
    for name in vars(node).keys() & BLOCKS:
        setattr(node, name, [with_own_statements(inner) for inner in getattr(node, name)])
    return node


def cut(function: ast.FunctionDef, mark: Mark) -> list[Region]:
    """Puts the marks into `function`. Functions inside it are left alone."""
    cutter = Cutter(mark)
    entry = cutter.add([])
    cutter.regions[entry].lines.append(function.lineno)
    first = int(ast.get_docstring(function) is not None)
    function.body[first:], _ = cutter.block(function.body[first:], entry, function)
    return cutter.regions


class Cutter:
    """Its methods return the regions from which control goes on to whatever comes next."""

    def __init__(self, mark: Mark) -> None:
        self.mark = mark
        self.regions: list[Region] = []
        self.loops: list[Loop] = []

    def add(self, predecessors: list[int]) -> int:
        self.regions.append(Region())
        self.link(predecessors, len(self.regions) - 1)
        return len(self.regions) - 1

    def link(self, predecessors: list[int], region: int) -> None:
        for predecessor in predecessors:
            self.regions[predecessor].successors.append(region)

    def marker(self, region: int, beside: ast.stmt) -> ast.stmt:
        return ast.fix_missing_locations(ast.copy_location(self.mark(region), beside))

    def block(
        self, body: list[ast.stmt], region: int, parent: ast.stmt
    ) -> tuple[list[ast.stmt], list[int]]:
        marked, ends, is_open = [self.marker(region, parent)], [region], True
        for statement in body:
            if not is_open:
                region = self.add(ends)
                marked.append(self.marker(region, statement))
            # An inner function's first line counts that function's entries.
            is_own = not isinstance(statement, ast.FunctionDef)
            if is_own and statement.lineno not in self.regions[region].lines:
                self.regions[region].lines.append(statement.lineno)
            marked.append(statement)
            if isinstance(statement, ast.For | ast.While):
                ends = self.loop(statement, region, marked)
            else:
                ends = self.statement(statement, region)
            # A failed assertion ends the thread.
            is_open = ends == [region] and not isinstance(statement, ast.Assert)
        return marked, ends

    def statement(self, statement: ast.stmt, region: int) -> list[int]:
        if isinstance(statement, ast.If):
            jumps = (isinstance(it, JUMPS) for it in statements(statement))
            has_waves = bool(statement.orelse) or any(jumps)
            statement.body, taken = self.block(statement.body, self.add([region]), statement)
            otherwise = self.add([region])
            self.regions[otherwise].has_waves = has_waves
            statement.orelse, other = self.block(statement.orelse, otherwise, statement)
            return taken + other
        if isinstance(statement, ast.With):
            statement.body, ends = self.block(statement.body, self.add([region]), statement)
            return ends
        if isinstance(statement, ast.Break):
            self.loops[-1].breaks.append(region)
        elif isinstance(statement, ast.Continue):
            self.link([region], self.loops[-1].body)
        elif isinstance(statement, ast.Try | ast.Match):
            raise NotImplementedError(f"it has a `{type(statement).__name__.lower()}` statement")
        elif not isinstance(statement, ast.Return | ast.Raise):
            return [region]
        return []

    def loop(
        self, statement: ast.For | ast.While, region: int, marked: list[ast.stmt]
    ) -> list[int]:
        loop = Loop(self.add([region]))
        self.loops.append(loop)
        statement.body, ends = self.block(statement.body, loop.body, statement)
        self.loops.pop()
        self.link(ends, loop.body)
        test = getattr(statement, "test", None)
        if isinstance(test, ast.Constant) and test.value:
            return loop.breaks
        done = self.add([region])
        if not loop.breaks and not statement.orelse:
            # Triton has no `else` for loops, and no `break` to need one.
            marked.append(self.marker(done, statement))
            return [done]
        statement.orelse, ends = self.block(statement.orelse, done, statement)
        return ends + loop.breaks
