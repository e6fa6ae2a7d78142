"""What a bundle holds, and what running it gives."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Lane counts by "NAME_HASH/FUNCTION_HASH".
Counters = dict[str, list[int]]
# The line entries of `lanecount report --format json`, by source path.
Lines = dict[str, list[dict[str, Any]]]


class Failure(Exception):
    """A check failed, or could not be made."""


@dataclass
class Program:
    """See xtask/src/bundle/program.rs."""

    name: str
    arguments: list[str]
    counts_vary: bool
    has_harness: bool


@dataclass
class Variant:
    """See xtask/src/bundle/variant.rs."""

    name: str
    options: str | None
    family: str | None
    marks_lines_of: str | None
    records_lines: bool


@dataclass
class Bundle:
    folder: Path
    compiler: str
    arch: str
    has_tests: bool
    programs: list[Program]
    variants: list[Variant]

    @staticmethod
    def read(folder: Path) -> "Bundle":
        manifest = json.loads((folder / "bundle.json").read_text())
        manifest["programs"] = [Program(**entry) for entry in manifest["programs"]]
        manifest["variants"] = [Variant(**entry) for entry in manifest["variants"]]
        return Bundle(folder, **manifest)


@dataclass
class Run:
    """One program in one variant. With a `failure`, it has no time and is compared with nothing."""

    failure: str | None = None
    kernel_ms: float | None = None
    wall_s: float | None = None
    checksum: str | None = None
    stderr: str = ""
    counters: Counters = field(default_factory=dict)


@dataclass
class Check:
    """The outcome of one kind of comparison, over one program's variants."""

    compared: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


@dataclass
class ProgramResults:
    runs: dict[str, Run] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)
    # Lanes by line of the program's own source file, in coverage mode with --small.
    small_lines: dict[int, int] | None = None
    small_failure: str | None = None

    def failures(self) -> list[str]:
        found = [f"{name}: {run.failure}" for name, run in self.runs.items() if run.failure]
        found += [failure for check in self.checks.values() for failure in check.failures]
        return found + ([f"--small: {self.small_failure}"] if self.small_failure else [])


@dataclass
class Results:
    card: str
    compiler: str
    arch: str
    tests: str = "skipped"  # Or "passed", or "failed".
    tests_output: str = ""
    programs: dict[str, ProgramResults] = field(default_factory=dict)

    def failures(self) -> list[str]:
        found = ["the GPU tests"] if self.tests == "failed" else []
        for name, program in self.programs.items():
            found += [f"{name}, {failure}" for failure in program.failures()]
        return found
