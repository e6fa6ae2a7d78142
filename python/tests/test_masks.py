"""Masks and conditions of Triton's kernels, on the GPU or else on the emulator."""

import json
import sys
from pathlib import Path

import pytest
from project import Project

pytestmark = pytest.mark.usefixtures("device")

ONLY_MASKED = (
    "import arrays, kernels; y = arrays.zeros(128); kernels.masked[(1,)](y, y, 999, False)"
)


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project("masks", tmp_path)


@pytest.mark.parametrize("detail", ["waves", "hits"])
def test_each_mask_and_condition_has_its_arms(detail: str, project: Project) -> None:
    project.count(sys.executable, "main.py", detail=detail)
    project.check_counts("kernels.py", detail)
    lines = enumerate((project.folder / "kernels.py").read_text().splitlines(), 1)
    expected = {number: eval(it.split("# arms ")[1]) for number, it in lines if "# arms " in it}
    if detail == "hits":
        expected = {at: [(a > 0, b > 0) for a, b in arms] for at, arms in expected.items()}
    found = project.arms("kernels.py", "covered" if detail == "hits" else "lanes")
    assert {number: found.get(number, []) for number in expected} == expected
    assert not project.report()["not_measured"]
    if detail == "waves":
        # The load that has one element of 128, and so no warp that is full.
        site = next(it for it in project.report()["divergence"] if it["line"] == 10)
        assert [site[it] for it in ["cost", "lanes", "waves", "full_waves"]] == [127, 1, 4, 0]
        weighed = {it["line"] for it in project.report()["instructions"]["lines"]}
        assert weighed and weighed <= project.lanes("kernels.py").keys()
        # With the six lines of its kernel, 6 * 128 + 1 of 7 * 128 are busy.
        (project.folder / "main.py").write_text(ONLY_MASKED)
        project.count(sys.executable, "main.py")
        assert "85.8%" in project.run("lanecount", "report", "lanecount-profiles")
        # Its instructions are on its own lines.
        weighed = {it["line"] for it in project.report()["instructions"]["lines"]}
        assert {10, 12, 13} <= weighed <= {*range(8, 14)}


def test_a_callee_counts_no_round_past_the_loop_of_a_kernel_left_out(project: Project) -> None:
    program = [sys.executable, "caller.py"]
    project.run("lanecount", "run", "--jit", "--exclude=caller.py", "--", *program)
    # Rounds 2, 3 and 4 call it.
    assert set(project.lanes("callee.py").values()) == {3 * 128}


def test_marks_leave_the_last_bits_alone(project: Project) -> None:
    program = [sys.executable, "bits.py"]
    plain = project.run("lanecount", "run", "--jit", "--exclude=bits.py", "--", *program)
    assert project.count(*program) == plain
    project.check_counts("bits.py")


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_generated_kernels_count_as_numpy_does(first: int, project: Project) -> None:
    printed = project.count(sys.executable, "generate.py", str(first), str(first + 20))
    expected = {int(line): list(map(tuple, arms)) for line, arms in json.loads(printed).items()}
    assert len(expected) > 30
    lines = enumerate((project.folder / "generated.py").read_text().splitlines(), 1)
    masked = [number for number, it in lines if "tl." in it and it.count(",") > 1 and ":" not in it]
    found = project.arms("generated.py")
    ran = {line: found[line] for line in masked if any(map(sum, found.get(line, [])))}
    assert ran == expected


@pytest.mark.parametrize("arch", [75, 100, 120])
def test_other_gpus_get_counters_that_assemble(arch: int, project: Project) -> None:
    project.environment["LANECOUNT_EMULATE"] = "0"
    plain = project.run(sys.executable, "compile_only.py", str(arch))
    counted = project.count(sys.executable, "compile_only.py", str(arch))
    assert counted == plain.replace("no counters", "counters")
    assert not project.report()["not_measured"]
