import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from runner.profraw import device_counters

SOURCE = """
int is_odd(int number) { if (number % 2) return 1; return 0; }
int main(void) { for (int i = 0; i < 7; i++) is_odd(i); }
"""


@unittest.skipUnless(shutil.which("clang-22"), "clang-22 is not installed")
class ProfrawTest(unittest.TestCase):
    def test_sums_profiles_written_by_llvm(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        program = folder / "program"
        command = ["clang-22", "-fprofile-instr-generate", "-xc", "-", "-o", str(program)]
        subprocess.run(command, input=SOURCE, text=True, check=True)
        for name in ["sm_90.1.profraw", "sm_90.2.profraw", "host.profraw"]:
            subprocess.run([program], env={"LLVM_PROFILE_FILE": str(folder / name)}, check=True)
        # Twice: main's entry and loop body, is_odd's entry and taken branch.
        self.assertCountEqual(device_counters(folder).values(), [[2, 14], [14, 6]])
