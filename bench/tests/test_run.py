import contextlib
import io
import json
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import run
from runner.model import Program

from .fake_bundle import FakeBundle


class RunTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch("run.card_name", return_value="Fake Card"))
        programs = [Program(name, [], False, True) for name in ["a", "b"]]
        self.bundle = FakeBundle(self.scratch / "a bundle", programs)
        self.output = ""

    def run_bundle(self, *arguments: str) -> int:
        output = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            status = run.main(self.bundle.folder, ["--out", str(self.scratch), *arguments])
        self.output = output.getvalue()
        return status

    def row(self, title: str) -> list[str]:
        line = next(line for line in self.output.splitlines() if line.startswith(f"| {title} "))
        return [cell.strip() for cell in line.split("|")[2:-1]]

    def saved(self) -> Any:
        return json.loads((self.scratch / "results.json").read_text())

    def assert_fails(self, message: str, *arguments: str) -> None:
        self.assertEqual(self.run_bundle(*arguments), 1, self.output)
        self.assertIn(message, self.output)

    def test_table_shows_slowdowns_and_verdicts(self) -> None:
        self.bundle.build("a", "llvm", milliseconds=2)
        self.bundle.build("b", "plain", milliseconds=0.5)
        self.bundle.build("b", "llvm", milliseconds=4)
        self.assertEqual(self.run_bundle(), 0, self.output)
        self.assertIn("Fake Card, clang for sm_90", self.output)
        self.assertEqual(self.row("b"), ["0.500", "8.00", *["2.00"] * 3, *["equal"] * 3])
        self.assertEqual(self.row("geometric mean")[1:3], ["4.00", "1.41"])
        self.assertEqual(self.row("worst")[1:3], ["8.00", "2.00"])

    def test_results_hold_the_lines_of_a_small_run(self) -> None:
        log = self.scratch / "arguments"
        self.bundle.build("a", "coverage", counts=[7, 0, 5], then=f'echo "[$*]" >> {log}')
        self.assertEqual(self.run_bundle(), 0, self.output)
        self.assertEqual(self.saved()["programs"]["a"]["small_lines"], {"1": 7, "2": 0, "3": 5})
        self.assertEqual(log.read_text(), "[]\n[--small]\n")

    def test_a_failed_program_has_no_time(self) -> None:
        self.bundle.build("a", "llvm", then="echo wrong result >&2; exit 3")
        self.assert_fails("a, llvm: exit status 3: wrong result")
        self.assertEqual(self.row("a")[1], "FAILED")
        self.assertEqual(self.row("geometric mean")[1], "1.00 (1 of 2)")

    def test_a_program_must_give_its_verdict(self) -> None:
        self.bundle.script("programs/a.plain", "true")
        self.assert_fails("a, plain: the program did not say `check: passed`")
        self.assertEqual(self.row("a")[:2], ["FAILED", "-"])

    def test_a_missing_program_fails(self) -> None:
        (self.bundle.folder / "programs/b.hits").unlink()
        self.assert_fails("b, hits: cannot start")

    def test_checksums_must_equal_the_plain_builds(self) -> None:
        self.bundle.build("b", "lanes", checksum="1234")
        self.assert_fails("Failed checks: 1.\n- b, lanes: the output's checksum differs")
        self.assertEqual([self.row("a")[5], self.row("b")[5]], ["equal", "FAILED"])

    def test_counts_must_be_equal_within_a_family(self) -> None:
        self.bundle.build("a", "lanes", counts=[95, 0])
        self.bundle.build("b", "lanes", counts=[96, 0, 0])
        self.assert_fails("a, lanes against llvm: counter 0 of")
        self.assertIn("is 95, not 96", self.output)
        self.assertIn("has 3 counters, not 2", self.output)

    def test_counting_nothing_is_a_failure(self) -> None:
        self.bundle.build("a", "llvm", counts=[0, 0])
        self.bundle.build("a", "lanes", then='rm "$profiles"/sm_*')
        self.assert_fails("a, llvm: no device counts\n- a, lanes: no device counts")

    def test_a_damaged_profile_is_named(self) -> None:
        self.bundle.build("a", "lanes", then='truncate -s 150 "$profiles"/sm_*')
        self.assert_fails("a, lanes: cannot read sm_90.1.profraw")

    def test_hits_must_mark_the_lines_that_ran(self) -> None:
        self.bundle.build("a", "hits", counts=[1, 1])
        self.bundle.build("b", "hits", counts=[0, 1])
        self.assert_fails("a, hits against lanes: /source/a.cu:2 is marked, but did not run")
        self.assertIn("/source/b.cu:1 is not marked (and 1 more)", self.output)

    def test_a_variant_that_keeps_hanging_is_dropped(self) -> None:
        programs = [Program(name, [], False, True) for name in "abc"]
        self.bundle = FakeBundle(self.scratch / "three", programs)
        for name in "abc":
            self.bundle.script(f"programs/{name}.llvm", "sleep 60")
        self.assert_fails("b, llvm: stopped after 1 s", "--timeout", "1", "--variants", "llvm")
        self.assertIn("c, llvm: not run", self.output)

    def test_gpu_tests_see_the_bundle(self) -> None:
        self.assertEqual(self.run_bundle(), 0, self.output)
        folder = self.bundle.folder
        self.assertEqual(self.saved()["tests_output"], f"{folder}/tests\n{folder}/lanecount\n")
        self.bundle.script("gpu-tests", "exit 101")
        self.assert_fails("GPU tests: failed")
        self.assertEqual(self.run_bundle("--no-tests"), 0, self.output)
        self.assertIn("GPU tests: skipped", self.output)

    def test_gpu_tests_that_run_out_of_time_keep_their_output(self) -> None:
        self.bundle.script("gpu-tests", "echo first; echo second; echo third; sleep 60")
        self.assert_fails("GPU tests: failed", "--timeout", "0.5")
        self.assertIn("first\nsecond\nthird\nstopped after 3 s", self.saved()["tests_output"])

    def test_options_pick_programs_and_variants(self) -> None:
        self.assertEqual(self.run_bundle("--only", "b", "--variants", "lanes"), 0, self.output)
        self.assertEqual(list(self.saved()["programs"]), ["b"])
        self.assertEqual(self.row("b"), ["1.000", "1.00", "equal", "-", "-"])
        self.assertEqual(self.run_bundle("--only", "z"), 2)
        self.assertIn("no program `z`: choose from a, b", self.output)

    def test_a_listed_program_runs_in_its_folder_under_the_timer(self) -> None:
        self.bundle = FakeBundle(self.scratch / "own", [Program("own", ["x y"], True, False)])
        second_process = 'echo 500000 other >> "$LANECOUNT_KERNEL_TIMES"'
        log = 'echo "$1 $CUDA_INJECTION64_PATH" > log'
        self.bundle.build("own", "lanes", counts=[5], then=f"{second_process}; {log}")
        self.assertEqual(self.run_bundle(), 0, self.output)
        self.assertEqual(self.row("own")[3:], ["1.50", "1.00", "-", "-", "-"])
        folder = self.bundle.folder
        self.assertEqual((folder / "data/own/log").read_text(), f"x y {folder}/timer/libtimer.so\n")
