"""Kernels get counters on their way to the driver, and still assemble. Needs no GPU."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from project import TOOLKIT, Project

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")


@pytest.fixture
def nvrtc(tmp_path: Path) -> Project:
    project = Project("nvrtc", tmp_path)
    project.run("gcc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1", "-Wl,-hlibcuda.so.1")
    project.build_nvrtc_host("-L.")
    project.environment["LD_LIBRARY_PATH"] = str(project.folder)
    return project


def loaded(project: Project) -> bytes:
    return (project.folder / "loaded.ptx").read_bytes()


@pytest.mark.parametrize("story", ["cubin module", "cubin library", "ptx file", "ptx looked-up"])
def test_only_the_driver_gets_counters_also_from_a_cache(story: str, nvrtc: Project) -> None:
    for _ in range(2):
        nvrtc.count("./host", *story.split(), "unload")
        assert b"__lanecount_units" in loaded(nvrtc)
        assert b"lanecount" not in (nvrtc.folder / "cached").read_bytes()
        nvrtc.run(TOOLKIT / "bin/ptxas", "-arch=sm_90", "loaded.ptx")
        (nvrtc.folder / "loaded.ptx").unlink()


def test_nvrtc_optimises_marked_source_and_headers(nvrtc: Project) -> None:
    nvrtc.count("./host", "ptx", "module", "exit")
    ptx = loaded(nvrtc).decode()
    assert ", debug" not in ptx and ".func" not in ptx
    twins = nvrtc.folder.parent.glob("lanecount-cache/lanecount/*/jit/twins/*")
    described = json.loads(next(twins).read_text().rsplit("// lanecount-source ", 1)[1])
    found = {function["name"]: function["refusal"] for function in described["functions"]}
    assert found == {"unused": None, "transform": None, "repeated": None}


def test_the_original_runs_if_the_driver_refuses_counters(nvrtc: Project) -> None:
    nvrtc.environment["REFUSE"] = "1"
    nvrtc.count("./host", "ptx", "module", "exit")
    assert loaded(nvrtc) + b"\0" == (nvrtc.folder / "cached").read_bytes()
    reason = "the driver refused it with counters (status 218)"
    assert nvrtc.report()["not_measured"] == [{"what": "transform", "reason": reason}]


def test_ptx_without_lines_runs_unchanged_and_is_listed(nvrtc: Project) -> None:
    nvrtc.run("./host", "ptx", "module", "exit")
    plain = loaded(nvrtc)
    nvrtc.count("./host", "ptx", "module", "exit")
    assert loaded(nvrtc) == plain
    assert [gap["what"] for gap in nvrtc.report()["not_measured"]] == ["transform"]


def test_a_python_without_kernels_sees_no_difference(tmp_path: Path) -> None:
    project = Project("nvrtc", tmp_path)
    (project.folder / "sitecustomize.py").write_text("print('its own')")
    project.environment["PYTHONPATH"] = str(project.folder)
    script = "import ctypes; print(hasattr(ctypes.CDLL(None), 'cuLaunchKernel'))"
    assert project.count(sys.executable, "-c", script) == "its own\nFalse\n"


def test_a_program_with_address_sanitizer_still_starts(tmp_path: Path) -> None:
    project = Project("nvrtc", tmp_path)
    (project.folder / "hello.c").write_text('int main() { __builtin_puts("hello"); }')
    project.run("gcc", "-fsanitize=address", "hello.c", "-o", "hello")
    project.environment["ASAN_OPTIONS"] = "detect_leaks=0"
    assert project.count("./hello") == "hello\n"


@needs_triton
def test_triton_keeps_each_arm_and_lists_what_it_never_compiled(tmp_path: Path) -> None:
    project = Project("triton", tmp_path)
    compiled = project.count(sys.executable, "compile_only.py").splitlines()
    # An entry; both arms of three `if`s and one of a constant's; the two loops' exits; the bodies,
    # one of them three times and with its callee; and what follows each of those six statements.
    assert compiled == [f"{1 + 7 + 2 + (3 * 2 + 1) + 6} marks", "counters"]
    project.check_caches_have_no_counters()
    names = [function["name"] for function in project.report()["files"][0]["functions"]]
    assert names == ["doubled", "scale", "unused"]
    assert project.run(sys.executable, "compile_only.py") == "0 marks\nno counters\n"
