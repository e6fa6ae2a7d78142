"""Needs an NVIDIA H100 or H200, PyTorch, Triton, numba-cuda, CuPy, nvcc and lanecount's wheel.

With no GPU, those that need only Triton, numba-cuda or NVRTC run on the emulator.
"""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest
from project import HAS_GPU, PYTEST, Project

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no NVIDIA GPU, and it cannot be emulated")
needs_mlir = pytest.mark.skipif(not find_spec("numba_cuda_mlir"), reason="no numba-cuda-mlir")

TOOLS = ["triton", "numba", pytest.param("cupy", marks=needs_gpu)]
# The sum of 0 to 1023, with each fourth tripled.
NVRTC_SUM = f"{sum(x if x % 4 else 3 * x for x in range(1024))}\n"


pytestmark = pytest.mark.usefixtures("device")


def lines_that_never_run(project: Project) -> list[int]:
    lines = enumerate((project.folder / "kernels.py").read_text().splitlines(), 1)
    dead = [it for it in lines if it[1].endswith(("# runs 0", "# not compiled"))]
    return [number for number, text in dead if not text.startswith("def ")]


@pytest.mark.parametrize("tool", TOOLS)
def test_counts_are_exact_after_a_plain_run_and_again(tool: str, tmp_path: Path) -> None:
    project = Project(tool, tmp_path)
    if HAS_GPU:
        project.run(*PYTEST)
    for detail in ["waves", "hits"]:
        project.count(*PYTEST, detail=detail)
        project.check_counts("kernels.py", detail)
    project.check_caches_have_no_counters()


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("flags", [[], ["--cov-branch", "-n2"]], ids=["lines", "arcs-xdist"])
def test_coverage_py_misses_what_never_ran(tool: str, flags: list[str], tmp_path: Path) -> None:
    project = Project(tool, tmp_path)
    project.run(*PYTEST, "--lanecount", "--cov=kernels", *flags)
    project.check_counts("kernels.py")
    coverage, dead = project.python_coverage(), lines_that_never_run(project)
    assert coverage["missing_lines"] == dead
    if flags:
        # The last is the body of `unused`. Each other is an arm, whose `if` went the other way.
        assert coverage["missing_branches"] == [[line - 1, line] for line in dead[:-1]]


def test_an_arm_in_a_loop_with_a_barrier_has_its_waves(tmp_path: Path) -> None:
    project = Project("numba", tmp_path)
    project.count(sys.executable, "-c", "import conftest, rounds")
    project.check_counts("rounds.py")
    lanes = [min(step % 50 - first, 32) for step in range(2500) for first in (0, 32)]
    waves = {
        it["line"]: (it["waves"], it["full_waves"]) for it in project.file("rounds.py")["lines"]
    }
    assert waves[12] == (sum(it > 0 for it in lanes), lanes.count(32))
    assert waves[11] == waves[13] == (3 * 2500, 3 * 2500)
    assert project.arms("rounds.py")[11] == [(61_250, 96 * 2500 - 61_250)]


@needs_mlir
@pytest.mark.parametrize("options", ["cache=True", "lto=True", "debug=True, opt=False"])
def test_numba_cuda_mlir_counts_as_numba_cuda_does(options: str, tmp_path: Path) -> None:
    project = Project("numba", tmp_path)
    for file in project.folder.glob("*.py"):
        text = file.read_text().replace("from numba import", "from numba_cuda_mlir import")
        file.write_text(text.replace("cache=True", options))
    for _ in range(2):
        project.count(*PYTEST)
        project.check_counts("kernels.py")
    project.check_caches_have_no_counters()


@needs_gpu
def test_cupy_shows_the_file_that_was_read(tmp_path: Path) -> None:
    project = Project("cupy", tmp_path)
    project.count(sys.executable, "from_file.py")
    project.check_counts("twice.cu")
    gaps = project.report()["not_measured"]
    assert [gap["what"] for gap in gaps if "backend='nvrtc'" in gap["reason"]] == ["by_nvcc"]


@needs_gpu
@pytest.mark.parametrize("accelerators", ["", "cub"])
def test_cupy_counts_the_fragments_that_it_pastes(accelerators: str, tmp_path: Path) -> None:
    project = Project("cupy", tmp_path)
    project.environment["CUPY_ACCELERATORS"] = accelerators
    project.count(sys.executable, "generated.py")
    project.check_counts("generated.py")
    project.check_caches_have_no_counters()
    copies = [it for it in project.report()["files"] if it["path"].endswith("operation.cu")]
    assert [line["lanes"] for copy in copies for line in copy["lines"]] == [100]


@needs_gpu
@pytest.mark.parametrize("tool", ["numba", "cupy"])
def test_the_largest_block_still_launches(tool: str, tmp_path: Path) -> None:
    project = Project("registers", tmp_path)
    plain = project.run(sys.executable, f"with_{tool}.py")
    assert project.count(sys.executable, f"with_{tool}.py") == plain
    # One kernel takes the largest block, and one needs more registers than that leaves.
    assert [it.startswith("1024 ") for it in plain.splitlines()] == [True, False]
    assert not [it for it in project.report()["not_measured"] if "machine code" not in it["reason"]]


@needs_gpu
def test_pytorch_gets_the_same_results(tmp_path: Path) -> None:
    project = Project("torch", tmp_path)
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(project.run, sys.executable, "main.py")
        assert project.count(sys.executable, "main.py") == plain.result()
    project.check_counts("kernels.py")
    project.check_caches_have_no_counters()
    report = project.report()
    functions = [function for file in report["files"] for function in file["functions"]]
    ran = {function["name"] for function in functions if function["covered"]}
    assert "squares" in ran
    assert any(name.startswith("triton_") and "gelu" in name for name in ran)
    gaps = report["not_measured"]
    assert any("elementwise_kernel" in gap["what"] for gap in gaps)
    assert {gap["reason"] for gap in gaps} == {"it reached the driver as machine code"}
    summary = project.run("lanecount", "report", "lanecount-profiles")
    assert summary.count("as machine code") == summary.count(" kernels, such as ") == 1


@needs_gpu
@pytest.mark.parametrize("builder", ["load_inline", "CUDAExtension"])
def test_an_extension_builds_through_the_shims(builder: str, tmp_path: Path) -> None:
    project = Project("extension", tmp_path)
    project.run("lanecount", "wrap", "shims")
    shims = project.folder / "shims"
    project.environment.update(PYTORCH_NVCC=str(shims / "nvcc"), CXX=str(shims / "c++"))
    if builder == "CUDAExtension":
        project.run(sys.executable, "setup.py", "build_ext", "--inplace")
    built = list(project.folder.glob("extension.*.so"))
    assert len(built) == (builder == "CUDAExtension")
    assert project.count(sys.executable, "main.py", *built) == f"{24 * 7}\n"
    project.check_counts("extension.cu")
    assert not [gap for gap in project.report()["not_measured"] if "fill" in gap["what"]]


@pytest.mark.parametrize(
    "story",
    ["cubin module exit", "ptx file _exit", "cubin library unload", "ptx looked-up unload"],
)
def test_nvrtc_is_counted_also_from_the_programs_cache(story: str, tmp_path: Path) -> None:
    project = Project("nvrtc", tmp_path)
    project.build_nvrtc_host()
    for _ in range(2):
        assert project.count("./host", *story.split()) == NVRTC_SUM
        project.check_counts("kernel.cu")
        project.check_counts("shapes.h")
    assert b"lanecount" not in (project.folder / "cached").read_bytes()


def test_a_program_with_its_own_runtime_counts_once(tmp_path: Path) -> None:
    project = Project("nvrtc", tmp_path)
    runtime = project.run("lanecount", "print", "runtime-dir").strip()
    project.build_nvrtc_host(f"-Wl,@{runtime}/link.args")
    assert project.count("./host", "cubin", "module", "exit") == NVRTC_SUM
    project.check_counts("kernel.cu")


def test_doctor_tries_each_compiler_that_python_has(tmp_path: Path) -> None:
    project = Project("nvrtc", tmp_path)
    # Without the C++ compilers, whose probes take long.
    (folder := project.folder / "bin").mkdir()
    for name in ["lanecount", "nvidia-smi", "as", "ld", "file"]:
        if program := shutil.which(name):
            (folder / name).symlink_to(program)
    (folder / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (folder / "python3").chmod(0o755)
    project.environment.update(PATH=str(folder), CC=str(shutil.which("gcc")))
    findings = [line.split() for line in project.run("lanecount", "doctor").splitlines()]
    working = {words[1] for words in findings if words[0] == "ok" and "exactly" in words}
    assert working == {"Triton", "numba-cuda", *["CuPy"] * HAS_GPU}
