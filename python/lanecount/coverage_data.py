"""Adds the kernel lines of a JSON report to coverage.py's data.

`lanecount report --format coverage-py` runs this file by itself, so it imports nothing of ours.
"""

import ast
import json
import os
import sys
import tokenize
from collections.abc import Iterator
from typing import Any

from coverage import Coverage
from coverage.python import PythonFileReporter

Arc = tuple[int, int]

# Stands for any of the negative lines by which coverage.py leaves a function.
EXIT = 0


def add_report(coverage: Coverage, report: dict[str, Any]) -> None:
    """Data that has files already keeps its kind, and gets no others: its settings chose them."""
    data = coverage.get_data()
    measured = {os.path.realpath(name): name for name in data.measured_files()}
    wants_arcs = data.has_arcs() if measured else bool(coverage.get_option("run:branch"))
    for file in report["files"]:
        path = os.path.realpath(file["path"])
        name = measured.get(path) if measured else path
        if name and path.endswith(".py") and file["source"] == "current":
            kernels = KernelFile(file, PythonFileReporter(path, coverage))
            if wants_arcs:
                data.add_arcs({name: set(kernels.arcs())})
            else:
                data.add_lines({name: kernels.ran})
            data.touch_file(name)


class KernelFile:
    """What ran in a file's kernel functions. CUDA C++ in its strings is not Python's to report."""

    def __init__(self, file: dict[str, Any], reporter: PythonFileReporter) -> None:
        self.reporter = reporter
        with tokenize.open(reporter.filename) as source:
            tree = ast.parse(source.read())
        entered = {function["line"] for function in file["functions"] if function["covered"]}
        functions = [it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef)]
        self.functions = [function for function in functions if function.lineno in entered]
        # A `def` counts its function's entries, but to coverage.py it runs on the host.
        statements = (inner for it in self.functions for top in it.body for inner in ast.walk(top))
        own = {statement.lineno for statement in statements if isinstance(statement, ast.stmt)}
        self.ran = own & {line["line"] for line in file["lines"] if line["covered"]}
        self.arms = {
            (branch["line"], arm["arm"])
            for branch in file["branches"]
            for arm in branch["arms"]
            if arm["covered"]
        }

    def arcs(self) -> Iterator[Arc]:
        """Of the arcs that coverage.py thinks possible, those that were taken."""
        other_arm: dict[int, int] = {}
        for function in self.functions:
            other_arm.update(second_arms(function.body, EXIT))
        first_lines = {function.lineno for function in self.functions}
        first_lines |= {it.lineno for function in self.functions for it in function.decorator_list}
        possible = self.reporter.arcs()
        exits = self.reporter.exit_counts()
        for start, end in possible:
            if start < 0:
                is_taken = -start in first_lines and end in self.ran
            elif start in other_arm and exits.get(start, 0) > 1:
                is_taken = (start, int(max(end, EXIT) == other_arm[start])) in self.arms
            else:
                # Both ends of an arc count as run, and a thread can end on any line.
                is_taken = start in self.ran and (end < 0 or end in self.ran)
            if is_taken:
                yield start, end
        # A line that ran has to be in some arc. One from an entry is never a branch's.
        yield from ((-1, line) for line in self.ran)


def second_arms(body: list[ast.stmt], after: int) -> Iterator[Arc]:
    """For each branch, the line that follows when its test fails or its loop is done."""
    following = [statement.lineno for statement in body[1:]] + [after]
    for statement, next_line in zip(body, following, strict=False):
        if isinstance(statement, ast.If | ast.For | ast.While):
            yield statement.lineno, statement.orelse[0].lineno if statement.orelse else next_line
            is_loop = not isinstance(statement, ast.If)
            yield from second_arms(statement.body, statement.lineno if is_loop else next_line)
            yield from second_arms(statement.orelse, next_line)
        elif isinstance(statement, ast.With):
            yield from second_arms(statement.body, next_line)


def main() -> None:
    coverage = Coverage(data_file=sys.argv[1]) if sys.argv[1:] else Coverage()
    coverage.load()
    add_report(coverage, json.load(sys.stdin))
    coverage.get_data().write()


if __name__ == "__main__":
    main()
