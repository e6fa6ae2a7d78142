"""Adds the kernel lines of a JSON report to coverage.py's data.

`lanecount report --format coverage-py` runs this file by itself, so it imports nothing of ours.
"""

import ast
import json
import os
import sys
import tokenize
from collections.abc import Iterator, Sequence
from typing import Any

from coverage import Coverage
from coverage.files import PathAliases
from coverage.python import PythonFileReporter

Arc = tuple[int, int]

# Stands for any of the negative lines by which coverage.py leaves a function.
EXIT = 0


def add_report(
    coverage: Coverage, report: dict[str, Any], contexts: Sequence[str] = ()
) -> list["KernelFile"]:
    """Data that has files already keeps its kind, and gets no others: its settings chose them.

    `contexts` is empty, or has one for each of the report's tests.
    """
    data, added = coverage.get_data(), []
    measured = {os.path.realpath(name): name for name in data.measured_files()}
    wants_arcs = data.has_arcs() if measured else bool(coverage.get_option("run:branch"))
    aliases = PathAliases(relative=bool(coverage.get_option("run:relative_files")))
    for original, *patterns in coverage.config.paths.values():
        for pattern in patterns:
            aliases.add(pattern, original)
    for file in report["files"]:
        path = os.path.realpath(file["path"])
        name = measured.get(path) or measured.get(os.path.realpath(aliases.map(path)))
        name = name if measured else path
        if name and path.endswith(".py") and file["source"] == "current":
            kernels = KernelFile(file, name, PythonFileReporter(path, coverage), contexts)
            arcs = kernels.arcs_by_context() if wants_arcs else {}
            for context, lines in kernels.by_context.items():
                data.set_context(context or coverage.config.context)
                if wants_arcs:
                    data.add_arcs({name: arcs[context]})
                else:
                    data.add_lines({name: lines})
            data.touch_file(name)
            added.append(kernels)
    return added


class KernelFile:
    """What ran in a file's kernel functions. CUDA C++ in its strings is not Python's to report."""

    def __init__(
        self, file: dict[str, Any], name: str, reporter: PythonFileReporter, contexts: Sequence[str]
    ) -> None:
        self.name, self.reporter = name, reporter
        with tokenize.open(reporter.filename) as source:
            tree = ast.parse(source.read())
        entered = {function["line"] for function in file["functions"] if function["covered"]}
        functions = [it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef)]
        self.functions = [function for function in functions if function.lineno in entered]
        # A `def` counts its function's entries, but to coverage.py it runs on the host.
        statements = (inner for it in self.functions for top in it.body for inner in ast.walk(top))
        own = {statement.lineno for statement in statements if isinstance(statement, ast.stmt)}
        lines = [line for line in file["lines"] if line["covered"] and line["line"] in own]
        self.ran = {line["line"] for line in lines}
        self.by_context: dict[str, set[int]] = {"": set()}
        for line in lines:
            for context in [contexts[test] for test in line.get("tests", []) if contexts] or [""]:
                self.by_context.setdefault(context, set()).add(line["line"])
        self.other_arm = dict(it for top in self.functions for it in second_arms(top.body, EXIT))
        # Whether each arm of each branch was taken. A statement's own branch is its line's first.
        self.branches: dict[int, list[list[bool]]] = {}
        for branch in file["branches"]:
            arms = [arm["covered"] for arm in branch["arms"]]
            self.branches.setdefault(branch["line"], []).append(arms)

    def one_sided(self) -> Iterator[str]:
        """The branches inside statements that ran, for which coverage.py has no arcs."""
        for line in sorted(self.ran & self.reporter.lines() & self.branches.keys()):
            for arms in self.branches[line][line in self.other_arm :]:
                if sum(arms) == 1:
                    yield f"{os.path.relpath(self.name)}:{line}: never {str(arms[1]).lower()}"

    def arcs_by_context(self) -> dict[str, set[Arc]]:
        """Tests are known by their lines, so an arc goes to those that ran both its ends."""
        # A line that ran has to be in some arc. One from an entry is never a branch's.
        arcs = {name: {(-1, line) for line in lines} for name, lines in self.by_context.items()}
        taken = list(self.arcs())
        for arc in taken:
            ends = {line for line in arc if line > 0}
            both = [name for name, lines in self.by_context.items() if ends <= lines]
            # One that also ran the other arm may have come from there.
            others = {end for start, end in taken if start == arc[0]} - ends
            certain = [name for name in both if not others & self.by_context[name]]
            is_skip = self.other_arm.get(arc[0]) == max(arc[1], EXIT)
            for name in (certain if is_skip else both) or both or [""]:
                arcs[name].add(arc)
        return arcs

    def arcs(self) -> Iterator[Arc]:
        """Of the arcs that coverage.py thinks possible, those that were taken."""
        first_lines = {function.lineno for function in self.functions}
        first_lines |= {it.lineno for function in self.functions for it in function.decorator_list}
        exits = self.reporter.exit_counts()
        for start, end in self.reporter.arcs():
            if start < 0:
                is_taken = -start in first_lines and end in self.ran
            elif start in self.other_arm and exits.get(start, 0) > 1:
                arms = self.branches.get(start, [[False, False]])[0]
                is_taken = arms[max(end, EXIT) == self.other_arm[start]]
            else:
                # Both ends of an arc count as run, and a thread can end on any line.
                is_taken = start in self.ran and (end < 0 or end in self.ran)
            if is_taken:
                yield start, end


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
