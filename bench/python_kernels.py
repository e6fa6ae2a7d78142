"""Times the kernels of a Python program with and without counters. Needs lanecount on PATH.

    python bench/python_kernels.py bench/programs/blocks.py

The program prints a digest of its results. For each line that it then reads, it prints its kernels'
milliseconds as a JSON object. One process for each variant stays up, and they take turns, so that
drift falls on all alike.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack

ROUNDS = 7
DETAILS = ["hits", "lanes", "waves"]


def start(command: list[str]) -> subprocess.Popen[str]:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def answer(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    return process.stdout.readline().strip() or sys.exit(f"{process.args!r} has ended")


def milliseconds(process: subprocess.Popen[str]) -> dict[str, float]:
    print(file=process.stdin, flush=True)
    return dict(json.loads(answer(process)))


def check_counted(profiles: str) -> None:
    command = ["lanecount", "report", "--format=json", profiles]
    report = json.loads(subprocess.check_output(command))
    functions = [function for file in report["files"] for function in file["functions"]]
    gaps = [gap for gap in report["not_measured"] if "machine code" not in gap["reason"]]
    if gaps or not any(function["covered"] for function in functions):
        sys.exit(f"a kernel ran without counters: {gaps}")


def main() -> None:
    program = [sys.executable, *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as profiles:
        launcher = ["lanecount", "run", "--quiet", "--jit"]
        counted = [
            [*launcher, "-o", f"{profiles}/{it}", "--detail", it, *program] for it in DETAILS
        ]
        with ExitStack() as stack:
            processes = [stack.enter_context(start(command)) for command in [program, *counted]]
            if len({answer(process) for process in processes}) != 1:
                sys.exit("the results differ")
            rounds = [[milliseconds(process) for process in processes] for _ in range(ROUNDS)]
        for detail in DETAILS:
            check_counted(f"{profiles}/{detail}")

    print(f"{'kernel':20} plain ms", *(f"{detail:>6}" for detail in DETAILS))
    for kernel in rounds[0][0]:
        variants = zip(*rounds, strict=True)
        plain, *others = (statistics.median(it[kernel] for it in times) for times in variants)
        print(f"{kernel:20} {plain:8.4f}", *(f"{other / plain:6.2f}" for other in others))


if __name__ == "__main__":
    main()
