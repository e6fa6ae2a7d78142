"""`pytest --lanecount`: kernels are counted, and with `--cov` their lines join its report."""

import argparse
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
# How the reasons start for which libraries' kernels are not measured.
LIBRARIES = ("it reached the driver as machine code", "its file is left out")
MOST_LISTED = 10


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
    if options.lanecount and has_cov(options):
        name_packages(options)
    return (yield)


def has_cov(options: argparse.Namespace) -> bool:
    return bool(getattr(options, "cov_source", None)) and not options.no_cov


def name_packages(options: argparse.Namespace) -> None:
    """Has the kernels of coverage.py's sources counted also where they are installed packages."""
    from coverage import Coverage

    config = Coverage(config_file=options.cov_config).config
    given = [] if True in options.cov_source else options.cov_source
    sources = [*(given or config.source or []), *config.source_pkgs]
    sources += getattr(config, "source_dirs", [])
    # A folder of that name may hold the sources of what is installed.
    sources += [os.path.realpath(source) for source in sources if os.path.isdir(source)]
    copies = [it for paths in config.paths.values() for it in paths[1:] if "-packages/" in it]
    sources += [copy.rpartition("-packages/")[2].strip("/*") for copy in copies]
    with open(Path(os.environ[SESSION], "packages"), "a") as packages:
        packages.writelines(f"{source}\n" for source in sources if source)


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
    flags = ["--jit", "--per-test", f"--output={profiles}"]
    # One table is enough.
    flags += ["--quiet"] if has_cov(config.known_args_namespace) else []
    os.execv(lanecount, [lanecount, "run", *flags, "--", *command])


def installed_program() -> str:
    """The wheel's own, whose folder need not be on PATH."""
    wheels = importlib.metadata.distributions(name="lanecount")
    listed = [it.locate() for wheel in wheels for it in wheel.files or [] if it.name == "lanecount"]
    # `pip install --target` moves it there, and leaves the list as it was.
    moved = Path(__file__).parents[1] / "bin" / "lanecount"
    found = (str(path) for path in [moved, *listed] if os.path.isfile(path))
    program = next(found, None) or shutil.which("lanecount")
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
        self.one_sided: list[str] = []
        self.preloaded = ctypes.CDLL(None)

    def counted_apart(self, name: str) -> Generator[None, object, object]:
        """The counts so far are saved at both ends, where a device's fault cannot take them."""
        self.preloaded.lanecount_begin_test(name.encode(errors="replace"))
        try:
            return (yield)
        finally:
            self.preloaded.lanecount_begin_test(None)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, object, object]:
        return (yield from self.counted_apart(f"{item.nodeid}|setup"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        return (yield from self.counted_apart(item.nodeid))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, object, object]:
        return (yield from self.counted_apart(f"{item.nodeid}|teardown"))

    # The innermost wrapper, since pytest-cov's own finishes its data and reports on it.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        result = yield
        # Each of xdist's workers gets here before its controller does.
        self.preloaded.lanecount_dump()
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
        has_contexts = self.config.getoption("cov_context", None) == "test"
        contexts = [context_of(test["case"]) for test in report.get("tests", [])]
        files = add_report(coverage, report, contexts if has_contexts else [])
        if coverage.get_option("run:branch"):
            self.one_sided = [finding for file in files for finding in file.one_sided()]
        gaps = [it for it in report["not_measured"] if not it["reason"].startswith(LIBRARIES)]
        self.warnings += [f"{gap['what']} was not measured: {gap['reason']}" for gap in gaps]
        self.warnings += report["missing"] + report["warnings"]

    def lanecount(self, *arguments: str) -> str:
        command = [os.path.join(self.session, "lanecount"), *arguments]
        environment = {**os.environ, SESSION: self.session, "LANECOUNT_SETTINGS": ""}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for warning in self.warnings:
            terminalreporter.write_line(f"lanecount: warning: {warning}", yellow=True)
        if self.one_sided:
            title = "lanecount: masks and conditions that went only one way:"
            terminalreporter.write_line("\n  ".join([title, *self.one_sided[:MOST_LISTED]]))
        if more := self.one_sided[MOST_LISTED:]:
            command = f"lanecount report --annotate {self.config.getoption('lanecount_dir')}"
            terminalreporter.write_line(f"  and {len(more)} more, which `{command}` shows")


def context_of(test: str | None) -> str:
    """As pytest-cov names it."""
    return f"{test}|run" if test and not test.endswith(("|setup", "|teardown")) else test or ""
