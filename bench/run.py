#!/usr/bin/env python3
"""Runs the GPU tests and benchmarks of a folder built by `cargo xtask gpu-bundle`."""

import argparse
import ctypes
import dataclasses
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from runner import table
from runner.checks import check_program
from runner.launch import Launcher
from runner.model import Bundle, Failure, Program, ProgramResults, Results, Variant

Named = TypeVar("Named", Program, Variant)


def parse_options(arguments: list[str]) -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", type=names, metavar="NAMES", help="only these programs, separated by commas")
    add("--variants", type=names, metavar="NAMES", help="only these variants, and plain")
    add("--no-tests", action="store_true", help="skip the GPU tests")
    add("--out", type=Path, metavar="DIR", help="save the full results as DIR/results.json")
    add("--profiles", type=Path, metavar="DIR", help="keep the profiles in this new folder")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for each run (default: 30)")
    return parser.parse_args(arguments)


def pick(items: list[Named], wanted: list[str] | None, noun: str) -> list[Named]:
    known = [item.name for item in items]
    for name in wanted or []:
        if name not in known:
            raise Failure(f"the bundle has no {noun} `{name}`: choose from {', '.join(known)}")
    return [item for item in items if wanted is None or item.name in wanted]


def card_name() -> str:
    """Also keeps the driver initialised, which spares every later process that delay."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Failure(f"this machine has no NVIDIA driver: {error}") from error
    device = ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    status = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
    )
    if status != 0:
        raise Failure(f"this machine has no usable NVIDIA GPU: CUDA error {status}")
    return name.value.decode()


def save(results: Results, folder: Path | None) -> None:
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / "results.json.partial"
        partial.write_text(json.dumps(dataclasses.asdict(results)) + "\n")
        partial.replace(folder / "results.json")


def measure(launcher: Launcher, results: Results, out: Path | None) -> None:
    bundle = launcher.bundle
    # Timed runs have the machine to themselves.
    for program in bundle.programs:
        start = time.monotonic()
        runs = {variant.name: launcher.run(program, variant) for variant in bundle.variants}
        results.programs[program.name] = ProgramResults(runs)
        print(f"{program.name}: {time.monotonic() - start:.1f} s", file=sys.stderr)
        save(results, out)  # An interrupted run keeps what it measured.

    def check(program: Program) -> None:
        check_program(launcher, program, results.programs[program.name])

    with ThreadPoolExecutor(max_workers=8) as pool:
        list(pool.map(check, bundle.programs))
    save(results, out)


def run_bundle(folder: Path, options: argparse.Namespace, scratch: Path) -> int:
    bundle = Bundle.read(folder)
    bundle.programs = pick(bundle.programs, options.only, "program")
    variants = options.variants and [*options.variants, "plain"]
    bundle.variants = pick(bundle.variants, variants, "variant")
    results = Results(card_name(), bundle.compiler, bundle.arch)
    save(results, options.out)  # Finds an unwritable folder before any time is spent.
    profiles = (options.profiles or scratch / "profiles").resolve()
    profiles.mkdir(parents=True)
    launcher = Launcher(bundle, profiles, options.timeout)

    if bundle.has_tests and not options.no_tests:
        passed, results.tests_output = launcher.run_tests()
        results.tests = "passed" if passed else "failed"
        print(results.tests_output, file=sys.stderr)
    measure(launcher, results, options.out)
    print(table.render(results, [v.name for v in bundle.variants if v.name != "plain"]))
    return 1 if results.failures() else 0


def main(folder: Path, arguments: list[str]) -> int:
    options = parse_options(arguments)
    try:
        if not (folder / "bundle.json").exists():
            raise Failure("start the copy of this script that `cargo xtask gpu-bundle` makes")
        with tempfile.TemporaryDirectory() as scratch:
            return run_bundle(folder, options, Path(scratch))
    except (Failure, OSError) as error:
        print(f"run.py: error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parent, sys.argv[1:]))
