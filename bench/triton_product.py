"""Times a Triton matrix product with and without counters. Needs PyTorch and lanecount on PATH.

One process for each variant stays up, and they take turns, so that drift falls on all alike.
"""

import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

ROUNDS = 7
DETAILS = [None, "hits", "lanes", "waves"]
PROGRAM = [sys.executable, str(Path(__file__).parent / "programs" / "product.py")]


def start(detail: str | None, profiles: str) -> subprocess.Popen[str]:
    launcher = ["lanecount", "run", "--jit", "-o", profiles, f"--detail={detail}", "--"]
    command = launcher + PROGRAM if detail else PROGRAM
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def answer(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    return process.stdout.readline().strip()


def milliseconds(process: subprocess.Popen[str]) -> float:
    print(file=process.stdin, flush=True)
    return float(answer(process))


def main() -> None:
    with ExitStack() as stack:
        profiles = stack.enter_context(tempfile.TemporaryDirectory())
        processes = [stack.enter_context(start(detail, profiles)) for detail in DETAILS]
        if [answer(process) for process in processes] != [str(bool(it)) for it in DETAILS]:
            sys.exit("a kernel was not built as asked")
        rounds = [[milliseconds(process) for process in processes] for _ in range(ROUNDS)]
    plain = statistics.median(times[0] for times in rounds)
    for detail, times in zip(DETAILS, zip(*rounds, strict=True), strict=True):
        median, spread = statistics.median(times), f"{min(times):.4f} to {max(times):.4f}"
        print(f"{detail or 'plain':6} {median:.4f} ms ({spread})  {median / plain:.3f}x")


if __name__ == "__main__":
    main()
