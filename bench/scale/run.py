#!/usr/bin/env python3
"""What counting costs a large program. docs/performance.md describes both measurements."""

import argparse
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPEATS = 3
# The kernels are generated outside the work tree, which the default would leave out.
COUNTED = ["lanecount", "cc", "--include", "kernels.inc", "--include", str(HERE)]


def write_kernels(folder: Path, kernels: int, branches: int) -> None:
    """A kernel has one counter for its entry, and one for each branch."""
    body = "".join(f"  if (data[{n}] > {n})\n    data[{n + 1}] = 1;\n" for n in range(branches))
    names = [f"kernel_{n}" for n in range(kernels)]
    definitions = "".join(f"__global__ void {name}(int *data) {{\n{body}}}\n" for name in names)
    launches = "".join(f"  {name}<<<1, 64>>>(data);\n" for name in names)
    (folder / "kernels.inc").write_text(f"{definitions}void launch(int *data) {{\n{launches}}}\n")


def build(folder: Path, prefix: list[str], options: argparse.Namespace) -> Path:
    """Keeps what `folder` holds, if that was built in the same way."""
    compiler, link = [*prefix, *shlex.split(options.compile)], shlex.split(options.link)
    recipe = repr([compiler, link, options.units, options.kernels, options.branches])
    stamp = folder / "recipe.txt"
    if stamp.exists() and stamp.read_text() == recipe:
        return folder / "main"
    folder.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    write_kernels(folder, options.kernels, options.branches)
    pic = "-Xcompiler=-fPIC" if Path(compiler[len(prefix)]).name == "nvcc" else "-fPIC"

    def run(*words: str | Path) -> None:
        subprocess.run(words, check=True, cwd=folder)

    def compile_unit(unit: int) -> str:
        run(*compiler, pic, "-I.", f"-DUNIT={unit}", "-c", HERE / "unit.cu", "-o", f"{unit}.o")
        return f"{unit}.o"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_unit, range(options.units)))
    run(*compiler[: len(prefix) + 1], "-shared", *objects, "-o", "libunits.so", *link)
    # The program finds the library's functions by name, so the linker sees no need for it.
    library = ["-Xlinker", f"-rpath={folder}", "-Xlinker", "--no-as-needed", "-L.", "-lunits"]
    run(*compiler, HERE / "main.cu", "-o", "main", *library, *link)
    stamp.write_text(recipe)
    return folder / "main"


def costs(builds: Path, scratch: Path, options: argparse.Namespace) -> None:
    kinds = [("plain", []), ("counted", COUNTED)]
    programs = {name: build(builds / name, prefix, options) for name, prefix in kinds}
    if options.build_only:
        return
    print(f"{options.units * options.kernels * (options.branches + 1)} counters")
    for name, program in programs.items():
        command = [str(program), *map(str, range(options.units))]
        figures: dict[str, list[float]] = {}
        for _ in range(REPEATS):
            for line in subprocess.check_output(command, cwd=scratch, text=True).splitlines():
                figure, value = line.split()
                figures.setdefault(figure, []).append(float(value))
        print(name, {figure: statistics.median(values) for figure, values in figures.items()})


def size_of(folder: Path) -> int:
    sizes = subprocess.run(["du", "-sb", folder], capture_output=True, text=True, check=False)
    return int(sizes.stdout.split()[0])


def suite(builds: Path, scratch: Path, options: argparse.Namespace) -> None:
    program = build(builds / "counted", COUNTED, options)
    if options.build_only:
        return
    for processes in (options.processes // 4, options.processes // 2, options.processes):
        profiles = scratch / f"profiles-{processes}"
        profiles.mkdir()
        script = "".join(f"{program} {n % options.units} >/dev/null\n" for n in range(processes))
        command = ["lanecount", "run", "--emulate", "-o", str(profiles), "--", "sh", "-ec", script]
        peak = 0
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as running:
            while running.poll() is None:
                peak = max(peak, size_of(profiles))
                time.sleep(0.1)
        if running.returncode != 0:
            raise SystemExit(f"the suite failed with status {running.returncode}")
        left = size_of(profiles)
        print(f"{processes} processes: {left / 1e6:.2f} MB left, {peak / 1e6:.2f} MB at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=["costs", "suite"])
    parser.add_argument("--compile", required=True, help="clang or nvcc, with its device flags")
    parser.add_argument("--link", required=True, help="its flags for linking")
    parser.add_argument("--units", type=int, default=100)
    parser.add_argument("--kernels", type=int, default=5, help="in each unit")
    parser.add_argument("--branches", type=int, default=19, help="in each kernel")
    parser.add_argument("--processes", type=int, default=200)
    parser.add_argument(
        "--folder", type=Path, help="keeps the build for later runs; delete it if lanecount changes"
    )
    parser.add_argument("--build-only", action="store_true", help="fills --folder and runs nothing")
    options = parser.parse_args()
    if options.build_only and not options.folder:
        parser.error("--build-only needs --folder")
    with tempfile.TemporaryDirectory() as scratch:
        measure = costs if options.measurement == "costs" else suite
        measure(Path(options.folder or scratch).resolve(), Path(scratch), options)


if __name__ == "__main__":
    main()
