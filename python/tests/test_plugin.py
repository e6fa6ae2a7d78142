"""The plugin and `report --format coverage-py`, on profiles that an H200 recorded.

There, `choose` ran as two programs with `limit` 5 and `NEGATE` false.
"""

import shutil
import sys
from pathlib import Path

import pytest
from project import PYTEST, Project

# `x = 0`, `x = -x`, and the body of `unused`.
MISSED = [13, 15, 23]
# Every program is under the limit, none is over it, and `NEGATE` is false.
MISSED_ARCS = [[10, 12], [12, 13], [14, 15]]


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project("recorded", tmp_path)


@pytest.mark.parametrize("flags", ["", "--cov-branch", "--cov-branch -n2"])
def test_one_report_has_kernel_lines_and_ordinary_ones(flags: str, project: Project) -> None:
    printed = project.run(*PYTEST, "-Werror", "--lanecount", "--cov", *flags.split())
    assert "lanecount-cache" not in printed
    coverage = project.python_coverage()
    assert coverage["missing_lines"] == MISSED
    assert coverage.get("missing_branches") == (MISSED_ARCS if flags else None)


def test_fail_under_counts_kernel_lines(project: Project) -> None:
    # 18 of 21 statements ran, 8 of them on the host.
    gate = [*PYTEST, "--cov=kernels", "--lanecount", "--cov-fail-under"]
    assert project.attempt(*gate, "85").returncode == 0
    assert project.attempt(*gate, "87").returncode == 1


def test_an_earlier_run_covers_nothing(project: Project) -> None:
    project.run(*PYTEST, "--lanecount", "--cov=kernels")
    project.run(*PYTEST, "--lanecount", "--cov=kernels", "-k", "host")
    assert project.python_coverage()["missing_lines"] == [*range(7, 19), 23]


def test_a_program_that_calls_pytest_is_not_started_twice(project: Project) -> None:
    script = "import pytest; print('once'); raise SystemExit(pytest.main(['--lanecount']))"
    refused = project.attempt(sys.executable, "-c", script)
    assert (refused.returncode, refused.stdout) == (pytest.ExitCode.USAGE_ERROR, "once\n")
    assert "lanecount run --jit" in refused.stderr
    project.count(sys.executable, "-c", script)


@pytest.mark.parametrize("flags", [[], ["--branch"]])
def test_report_adds_to_a_data_file(flags: list[str], project: Project) -> None:
    project.run(sys.executable, "-m", "coverage", "run", *flags, "-m", "pytest", "-k", "host")
    project.run("lanecount", "report", "--format=coverage-py", "profiles")
    coverage = project.python_coverage()
    assert coverage["missing_lines"] == MISSED
    assert coverage.get("missing_branches") == (MISSED_ARCS if flags else None)


def test_report_starts_a_data_file(project: Project) -> None:
    project.run("lanecount", "report", "--format=coverage-py", "-o", ".coverage", "profiles")
    assert project.python_coverage()["executed_lines"] == [7, 8, 9, 10, 11, 12, 14, 16, 17, 18]


def test_the_program_is_found_after_pip_install_target(project: Project) -> None:
    target = project.folder / "target"
    shutil.copytree(Path(__file__).parents[1] / "lanecount", target / "lanecount")
    (target / "bin").mkdir()
    (target / "bin/lanecount").symlink_to(str(shutil.which("lanecount")))
    (target / "lanecount-1.dist-info").mkdir()
    (target / "lanecount-1.dist-info/RECORD").write_text("../../bin/lanecount,,\n")
    project.environment.update(PYTHONPATH=str(target), PATH="", PYTEST_PLUGINS="lanecount.plugin")
    project.run(*PYTEST, "--lanecount", "--cov=kernels")
    assert project.python_coverage()["missing_lines"] == MISSED
