"""Starts the bundle's executables, each with a time limit."""

import contextlib
import json
import os
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .model import Bundle, Counters, Failure, Lines, Program, Run, Variant
from .profraw import device_counters

# A variant that hangs usually hangs everywhere, and time on a GPU is dear.
MOST_TIMEOUTS = 2
# The GPU tests are many programs, so they get a multiple of one program's limit.
TEST_TIME_FACTOR = 6


class Timeout(Failure):
    def __init__(self, limit: float, printed: str) -> None:
        super().__init__(f"stopped after {limit:g} s {last_lines(printed)}".strip())
        self.printed = printed


def execute(
    command: Sequence[str | Path], folder: Path, variables: dict[str, str], limit: float
) -> subprocess.CompletedProcess[str]:
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise Failure(f"cannot start: {error}") from error
    with process:
        try:
            stdout, stderr = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired as error:
            raise Timeout(limit, (error.stdout or b"").decode(errors="replace")) from error
        finally:
            # The whole group, since a child left behind would keep the GPU busy.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def last_lines(text: str) -> str:
    return " / ".join(text.strip().splitlines()[-2:])[-300:]


def require_success(process: subprocess.CompletedProcess[str]) -> None:
    if process.returncode != 0:
        said = last_lines(process.stderr or process.stdout)
        raise Failure(f"exit status {process.returncode}: {said}")


class Launcher:
    def __init__(self, bundle: Bundle, profiles: Path, limit: float) -> None:
        self.bundle = bundle
        self.profiles = profiles
        self.limit = limit
        self.timeouts: Counter[str] = Counter()

    def run_tests(self) -> tuple[bool, str]:
        """Whether the GPU tests passed, and what they printed."""
        folder = self.bundle.folder
        variables = {
            "LANECOUNT_TEST_PREBUILT": str(folder / "tests"),
            "PATH": os.pathsep.join([str(folder), *os.get_exec_path()]),
        }
        limit = TEST_TIME_FACTOR * self.limit
        try:
            process = execute([folder / "gpu-tests"], folder, variables, limit)
        except Timeout as timeout:
            return False, f"{timeout.printed}{timeout}"
        except Failure as failure:
            return False, str(failure)
        return process.returncode == 0, process.stdout + process.stderr

    def profile_folder(self, program: Program, variant: Variant, small: bool = False) -> Path:
        return self.profiles / f"{program.name}.{variant.name}{'.small' if small else ''}"

    def run(self, program: Program, variant: Variant, small: bool = False) -> Run:
        if self.timeouts[variant.name] >= MOST_TIMEOUTS:
            return Run(failure=f"not run, after {MOST_TIMEOUTS} time-outs of this variant")
        run = Run()
        try:
            self._fill(run, program, variant, small)
        except Failure as failure:
            self.timeouts[variant.name] += isinstance(failure, Timeout)
            run.failure = str(failure)
            run.kernel_ms = None
        return run

    def _fill(self, run: Run, program: Program, variant: Variant, small: bool) -> None:
        profiles = self.profile_folder(program, variant, small)
        profiles.mkdir()
        time_file = profiles.with_name(profiles.name + ".time")
        variables = {"LLVM_PROFILE_FILE": str(profiles / "%p.profraw")}
        folder = self.bundle.folder
        if not program.has_harness:
            variables["CUDA_INJECTION64_PATH"] = str(folder / "timer/libtimer.so")
            variables["LANECOUNT_KERNEL_TIMES"] = str(time_file)
            time_file.touch()
            folder = folder / "data" / program.name
        executable = self.bundle.folder / "programs" / f"{program.name}.{variant.name}"
        arguments = ["--small"] if small else program.arguments

        start = time.monotonic()
        process = execute([executable, *arguments], folder, variables, self.limit)
        run.wall_s = time.monotonic() - start
        run.stderr = process.stderr[-4000:]
        require_success(process)

        if program.has_harness:
            run.kernel_ms, run.checksum = read_harness_output(process.stdout)
        else:
            run.kernel_ms = read_kernel_times(time_file.read_text())
        if not run.kernel_ms:
            raise Failure(f"no kernel time {last_lines(run.stderr)}".strip())
        if variant.options is not None:
            run.counters = self._counters(profiles)
            # Builds that count nothing would be equal to each other, and fast.
            if not any(any(counts) for counts in run.counters.values()):
                raise Failure(f"no device counts {last_lines(run.stderr)}".strip())

    def _counters(self, profiles: Path) -> Counters:
        if self.bundle.compiler != "nvcc":
            return device_counters(profiles)
        # With nvcc each variant counts in other places, so the solved counts are compared.
        command: list[str | Path] = [self.bundle.folder / "lanecount", "blocks", profiles]
        process = execute(command, profiles, {}, self.limit)
        require_success(process)
        blocks: Counters = json.loads(process.stdout)
        return blocks

    def lines(self, profiles: Path) -> Lines:
        report = ["report", "--side", "device", "--format", "json", str(profiles)]
        process = execute([self.bundle.folder / "lanecount", *report], profiles, {}, self.limit)
        require_success(process)
        try:
            return {file["path"]: file["lines"] for file in json.loads(process.stdout)["files"]}
        except (ValueError, KeyError) as error:
            raise Failure(f"cannot read lanecount's report: {error!r}") from error


def read_kernel_times(text: str) -> float:
    """Adds up lines of `NANOSECONDS SYMBOL`. One that starts with `!` says why some are lost."""
    lines = [line.split(" ", 1) for line in text.splitlines()]
    for first, rest in lines:
        if first == "!":
            raise Failure(rest)
    return sum(int(first) for first, _ in lines) / 1e6


def read_harness_output(stdout: str) -> tuple[float, str]:
    """The kernel time and the checksum of a program that passed its own check."""
    fields = dict(line.split(": ", 1) for line in stdout.splitlines() if ": " in line)
    if fields.get("check") != "passed":
        raise Failure("the program did not say `check: passed`")
    return float(fields["kernel_ms"]), fields["checksum"]
