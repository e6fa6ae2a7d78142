"""Times a GoogleTest suite of 1,000 GPU tests with and without `run --per-test`.

It needs lanecount, nvcc, CMake and GoogleTest. With --emulate it needs no GPU.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TURNS = 3


def build(folder: Path, options: list[str]) -> None:
    include = f"-DCMAKE_PROJECT_INCLUDE={folder}/shims/lanecount.cmake"
    for command in [
        ["lanecount", "wrap", *options, f"{folder}/shims"],
        ["cmake", "-S", str(HERE), "-B", f"{folder}/build", include],
        ["cmake", "--build", f"{folder}/build", "--parallel", "2"],
    ]:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def seconds(folder: Path, options: list[str], command: list[str]) -> float:
    subprocess.run(["rm", "-rf", f"{folder}/profiles"], check=True)
    start = time.perf_counter()
    run = ["lanecount", "run", *options, "-o", f"{folder}/profiles", "--", *command]
    subprocess.run(run, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to build")
    parser.add_argument("--emulate", action="store_true")
    arguments = parser.parse_args()
    folder, options = arguments.folder.resolve(), ["--emulate"] * arguments.emulate
    build(folder, options)
    for name, command in [
        ("one process", [f"{folder}/build/suite"]),
        ("ctest, a process a test", ["ctest", "--test-dir", f"{folder}/build"]),
    ]:
        turns = [
            [seconds(folder, options + extra, command) for extra in ([], ["--per-test"])]
            for _ in range(TURNS)
        ]
        without, with_tests = (statistics.median(times) for times in zip(*turns, strict=True))
        print(f"{name}: {without:.2f} s, {with_tests:.2f} s with --per-test", end=", ")
        print(f"{with_tests / without:.2f} times")


if __name__ == "__main__":
    main()
