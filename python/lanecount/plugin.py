"""`pytest --lanecount`: kernels are counted, and with `--cov` their lines join its report."""

import ctypes
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

SESSION = "LANECOUNT_JIT"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lanecount", "coverage of GPU kernels")
    group.addoption(
        "--lanecount",
        action="store_true",
        help="count GPU kernels, and with --cov add their lines to its report",
    )
    group.addoption(
        "--lanecount-dir",
        metavar="DIR",
        default="lanecount-profiles",
        help="where the profiles go; those of earlier runs are removed (default: %(default)s)",
    )


# The outermost wrapper: output is not captured yet, and no conftest.py has been imported.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    options = early_config.known_args_namespace
    if options.lanecount and SESSION not in os.environ:
        restart(early_config, Path(options.lanecount_dir))
    return (yield)


def restart(config: pytest.Config, profiles: Path) -> None:
    """A library can be preloaded only as a process starts."""
    is_whole_program = "pytest" in Path(sys.argv[0]).parts[-2:] or sys.argv[0].endswith("py.test")
    if not is_whole_program or list(config.invocation_params.args) != sys.argv[1:]:
        raise pytest.UsageError(
            "--lanecount: start a program that calls pytest.main() with `lanecount run --jit --`"
        )
    lanecount = installed_program()
    # As with coverage.py's own data, a line that only an earlier run reached is not covered.
    for earlier in profiles.glob("*.profraw"):
        earlier.unlink()
    command = [sys.executable, *sys.orig_argv[1:]]
    os.execv(lanecount, [lanecount, "run", "--jit", f"--output={profiles}", "--", *command])


def installed_program() -> str:
    """The wheel's own, whose folder need not be on PATH."""
    wheels = importlib.metadata.distributions(name="lanecount")
    files = (
        str(it.locate()) for wheel in wheels for it in wheel.files or [] if it.name == "lanecount"
    )
    program = next(files, None) or shutil.which("lanecount")
    if not program:
        raise pytest.UsageError("--lanecount: the lanecount program is not on PATH")
    return program


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("lanecount"):
        if SESSION not in os.environ:
            raise pytest.UsageError("--lanecount: start pytest with `lanecount run --jit --`")
        config.pluginmanager.register(Counting(config), "lanecount-counting")


class Counting:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.session = os.environ[SESSION]
        self.warnings: list[str] = []

    # The innermost wrapper, since pytest-cov's own finishes its data and reports on it.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        result = yield
        # The preloaded library's. Each of xdist's workers gets here before its controller does.
        ctypes.CDLL(None).lanecount_dump()
        controller = getattr(self.config.pluginmanager.get_plugin("_cov"), "cov_controller", None)
        if controller and not hasattr(self.config, "workerinput"):
            finish = controller.finish

            def finish_with_kernels() -> None:
                finish()
                self.add_kernels(controller.cov)

            controller.finish = finish_with_kernels
        return result

    def add_kernels(self, coverage: Any) -> None:
        from .coverage_data import add_report

        try:
            profiles = Path(self.lanecount("jit", "settle"))
            if not any(profiles.rglob("*.profraw")):
                return
            options = ["--format=json", "--side=device", "--include=*.py"]
            report = json.loads(self.lanecount("report", *options, str(profiles)))
        except subprocess.CalledProcessError as error:
            self.warnings.append(f"no kernel lines were added: {error.stderr.strip()}")
            return
        add_report(coverage, report)
        self.warnings += report["missing"] + report["warnings"]

    def lanecount(self, *arguments: str) -> str:
        command = [os.path.join(self.session, "lanecount"), *arguments]
        environment = {**os.environ, SESSION: self.session, "LANECOUNT_SETTINGS": ""}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for warning in self.warnings:
            terminalreporter.write_line(f"lanecount: warning: {warning}", yellow=True)
