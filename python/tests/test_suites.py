"""What a suite of Triton's kernels meets from run to run, on the GPU or else on the emulator."""

import shutil
import sys
from pathlib import Path

import pytest
from project import PYTEST, Project

pytestmark = pytest.mark.usefixtures("device")

# Lines of `kernels.py`.
IF_FIRST, FIRST, SECOND = 8, 9, 11
SMALL, LARGE, TUNED_STORE = 28, 30, 31


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project("suite", tmp_path)


def tune(project: Project) -> list[int]:
    return [int(it) for it in project.count(sys.executable, "tune.py", project.caches).split()]


def test_trials_cover_and_do_not_count_also_from_the_cache(project: Project) -> None:
    # Each configuration as a trial, and then the better one.
    threads, *work = tune(project)
    assert work == [3, 2]
    first = project.file("kernels.py")
    assert tune(project) == [threads, 0, 0]
    assert project.file("kernels.py") == first
    assert not list(project.caches.rglob("*.json"))

    chosen, other = (SMALL, LARGE) if threads == 32 else (LARGE, SMALL)
    lines = {it["line"]: (it["covered"], it["lanes"]) for it in first["lines"]}
    assert lines[TUNED_STORE] == lines[chosen] == (True, threads)
    assert lines[other] == (True, None)
    instances = next(it["instances"] for it in first["functions"] if it["name"] == "tuned")
    assert {it["name"]: it["lanes"] for it in instances} == {
        "tuned<SIZE=128, num_warps=1, num_stages=3, tuning>": None,
        "tuned<SIZE=256, num_warps=2, num_stages=3, tuning>": None,
        f"tuned<SIZE={4 * threads}, num_warps={threads // 32}, num_stages=3>": threads,
    }


def test_the_cache_follows_a_callees_file_and_the_options(project: Project) -> None:
    test, helpers = [*PYTEST, "-k", "second"], project.folder / "helpers.py"
    project.run("lanecount", "run", "--jit", "--exclude=helpers.py", "--", *test)
    project.count(*test, detail="hits")
    project.count(*test)
    assert project.lanes("helpers.py") == {5: 128, 6: 128}

    helpers.write_text(helpers.read_text() + "# Triton's key does not change.\n")
    project.count(*test)
    assert project.file("helpers.py")["source"] == "current"

    (project.folder / "moved").mkdir()
    helpers.rename(project.folder / "moved/helpers.py")
    project.count(*test, "-o", "pythonpath=moved")
    assert project.lanes("moved/helpers.py") == {5: 128, 6: 128}


def test_tritons_own_error_is_not_swallowed(project: Project) -> None:
    done = project.attempt("lanecount", "run", "--jit", "--", sys.executable, "changed_global.py")
    assert done.returncode == 1
    assert "Global variable SCALE has value" in done.stderr


@pytest.mark.parametrize("flags", [[], ["--cov-branch", "-n2"]], ids=["lines", "arcs-xdist"])
def test_each_line_is_under_its_tests(flags: list[str], project: Project) -> None:
    options = ["--lanecount", "--cov=kernels", "--cov=helpers", "--cov-context=test", *flags]
    done = project.attempt(*PYTEST, *options, "-k", "first or second")
    assert done.returncode == 0, done.stdout
    assert "Functions" not in done.stdout + done.stderr
    assert ("kernels.py:11: never false" in done.stdout) == bool(flags)
    first, second = (f"test_kernels.py::test_{name}|run" for name in ["first", "second"])
    contexts = project.python_coverage()["contexts"]
    found = [sorted(contexts[str(line)]) for line in [IF_FIRST, FIRST, SECOND]]
    assert found == [[first, second], [first], [second]]
    assert project.python_coverage("helpers.py")["contexts"]["6"] == [second]


def test_a_failed_assertion_loses_only_its_own_tests_counts(project: Project) -> None:
    project.run(*PYTEST, "--lanecount", "--cov=kernels", "-k", "first or assertion")
    assert FIRST in project.python_coverage()["executed_lines"]
    assert project.lanes("kernels.py")[FIRST] == 128
    assert project.report()["missing"]
    # It must not pass for a kernel that was never compiled.
    assert [gap["what"] for gap in project.report()["not_measured"]] == ["checked"]
    assert "checked" not in [it["name"] for it in project.file("kernels.py")["functions"]]


def test_a_pools_worker_is_counted_under_coverage_pys_handler(project: Project) -> None:
    settings = "[run]\nconcurrency = multiprocessing\nparallel = true\nsigterm = true\n"
    (project.folder / ".coveragerc").write_text(settings)
    project.run(*PYTEST, "--lanecount", "--cov=kernels", "-k", "pool")
    assert SECOND in project.python_coverage()["executed_lines"]
    assert project.lanes("kernels.py")[SECOND] == 128
    assert not project.report()["missing"]


@pytest.mark.parametrize("shown", ["site-packages", "src"])
def test_cov_chooses_an_installed_package(shown: str, project: Project) -> None:
    shutil.copytree(project.folder / "src", project.folder / "site-packages")
    if shown == "src":
        paths = "[paths]\nsource =\n  src/installed\n  */site-packages/installed\n"
        (project.folder / ".coveragerc").write_text(paths)
    test = [*PYTEST, "--lanecount", "-o", "pythonpath=site-packages", "-k", "installed"]
    project.run(*test)
    gaps = project.report()["not_measured"]
    assert [it["what"] for it in gaps if "--include" in it["reason"]] == ["fill"]
    project.run(*test, "--cov=installed")
    coverage = project.python_coverage(f"{shown}/installed/__init__.py")
    assert (coverage["missing_lines"], coverage["executed_lines"][-1]) == ([], 7)
