"""A copy of one of `projects`, and the commands that the tests run in it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

PROJECTS = Path(__file__).parent / "projects"
HAS_GPU = os.path.exists("/dev/nvidiactl")
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
# Where pytest-benchmark is installed, it warns of xdist, which `-Werror` makes a failure.
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-p", "no:benchmark"]


class Project:
    def __init__(self, name: str, parent: Path) -> None:
        self.folder = parent / name
        shutil.copytree(PROJECTS / name, self.folder)
        # The caches that are the user's own.
        self.caches = parent / "caches"
        tools = ["TRITON_CACHE_DIR", "CUPY_CACHE_DIR", "NUMBA_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"]
        # A pytest that is started here is no worker of this one.
        inherited = {name: it for name, it in os.environ.items() if "PYTEST_XDIST" not in name}
        self.environment = {**inherited, **{tool: str(self.caches / tool) for tool in tools}}
        self.environment["XDG_CACHE_HOME"] = str(parent / "lanecount-cache")
        paths = [os.environ.get("PYTHONPATH"), str(PROJECTS / "shared")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    def attempt(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    def run(self, *command: str | Path) -> str:
        done = self.attempt(*command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def count(self, *command: str | Path, detail: str = "waves") -> str:
        shutil.rmtree(self.folder / "lanecount-profiles", ignore_errors=True)
        return self.run("lanecount", "run", "--jit", "--detail", detail, "--", *command)

    def report(self) -> Any:
        return json.loads(self.run("lanecount", "report", "--format=json", "lanecount-profiles"))

    def check_counts(self, name: str, detail: str = "waves") -> None:
        """Compares the report with the file's comments, `runs N` and `not compiled`."""
        report = self.report()
        files = [file for file in report["files"] if file["path"] == str(self.folder / name)]
        assert files, report
        field = "covered" if detail == "hits" else "lanes"
        lines = [line for line in files[0]["lines"] if line["side"] == "device"]
        found = {line["line"]: line[field] if line["compiled"] else None for line in lines}
        expected = {}
        for number, text in enumerate((self.folder / name).read_text().splitlines(), 1):
            if comment := re.search(r"(#|//) (runs (.*)|not compiled)$", text):
                threads = comment[3] and eval(comment[3])
                expected[number] = threads and (True if detail == "hits" else threads)
        assert expected
        assert {number: found.get(number, "absent") for number in expected} == expected
        assert not report["missing"]

    def file(self, name: str) -> Any:
        """Its part of the report."""
        return next(it for it in self.report()["files"] if it["path"] == str(self.folder / name))

    def lanes(self, name: str) -> dict[int, int | None]:
        return {line["line"]: line["lanes"] for line in self.file(name)["lines"]}

    def arms(self, name: str, field: str = "lanes") -> dict[int, list[tuple[int, ...]]]:
        """Those of each branch, by its line."""
        lines: dict[int, list[tuple[int, ...]]] = {}
        for branch in self.file(name)["branches"]:
            lines.setdefault(branch["line"], []).append(tuple(it[field] for it in branch["arms"]))
        return lines

    def python_coverage(self, name: str = "kernels.py") -> Any:
        """What coverage.py makes of a file."""
        self.run(sys.executable, "-m", "coverage", "json", "--show-contexts", "-o", "coverage.json")
        return json.loads((self.folder / "coverage.json").read_text())["files"][name]

    def build_nvrtc_host(self, *flags: str) -> None:
        emulator = self.run("lanecount", "print", "emulator-dir").strip()
        folders = [TOOLKIT / "lib", TOOLKIT / "lib64", emulator]
        paths = [f"-I{TOOLKIT}/include", *flags, *(f"-L{folder}" for folder in folders)]
        paths.append(f"-Wl,--disable-new-dtags,-rpath,{TOOLKIT}/lib:{TOOLKIT}/lib64")
        libraries = ["-l:libnvrtc.so.13", "-l:libcuda.so.1"]
        self.run("g++", "host.cpp", "-o", "host", *paths, *libraries)

    def check_caches_have_no_counters(self) -> None:
        files = [file for file in self.caches.rglob("*") if file.is_file()]
        assert not [file for file in files if b"__lanecount" in file.read_bytes()]
