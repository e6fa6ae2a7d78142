"""A bundle whose executables are shell scripts."""

import json
import shlex
import struct
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from runner.model import Program, Variant

VARIANTS = [
    Variant("plain", None, None, None, False),
    Variant("llvm", "", "profile", None, False),
    Variant("hits", "", None, "lanes", False),
    Variant("lanes", "", "profile", None, False),
    Variant("coverage", "", "coverage", None, True),
]


def raw_profile(counts: Sequence[int]) -> bytes:
    """Version 10, with one function."""
    header = [0xFF6C70726F667281, 10, 0, 1, 0, len(counts), 0, 0, 0, 0, 64, 0, 0, 0, 0, 2]
    record = struct.pack("<QQq24xI12x", 0xAA, 0xBB, 64, len(counts))
    return struct.pack("<16Q", *header) + record + struct.pack(f"<{len(counts)}Q", *counts)


class FakeBundle:
    def __init__(self, folder: Path, programs: list[Program]) -> None:
        self.folder = folder
        manifest = {
            "compiler": "clang",
            "arch": "sm_90",
            "has_tests": True,
            "programs": [asdict(program) for program in programs],
            "variants": [asdict(variant) for variant in VARIANTS],
        }
        (folder / "programs").mkdir(parents=True)
        (folder / "bundle.json").write_text(json.dumps(manifest))
        self.script("lanecount", 'cat "$6/report.json"')
        self.script("gpu-tests", 'echo "$LANECOUNT_TEST_PREBUILT"; command -v lanecount')
        for program in programs:
            (folder / "data" / program.name).mkdir(parents=True)
            for variant in VARIANTS:
                self.build(program.name, variant.name)

    def script(self, name: str, text: str) -> None:
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)

    def build(
        self,
        program: str,
        variant: str,
        *,
        milliseconds: float = 1,
        checksum: str = "00ff",
        counts: Sequence[int] = (96, 0),
        then: str = "",
    ) -> None:
        """Counter i belongs to line i + 1. `then` is a last shell command."""
        name = f"programs/{program}.{variant}"
        lines = [
            {"line": line, "lanes": None if variant == "hits" else count, "covered": count > 0}
            for line, count in enumerate(counts, 1)
        ]
        report = {"files": [{"path": f"/source/{program}.cu", "lines": lines}]}
        (self.folder / f"{name}.profile").write_bytes(raw_profile(counts))
        self.script(
            name,
            f"""profiles="${{LLVM_PROFILE_FILE%/*}}"
            cp "$0.profile" "$profiles/sm_90.1.profraw"
            echo {shlex.quote(json.dumps(report))} > "$profiles/report.json"
            echo {round(milliseconds * 1e6)} kernel >> "${{LANECOUNT_KERNEL_TIMES:-/dev/null}}"
            printf 'kernel_ms: {milliseconds}\\nchecksum: {checksum}\\ncheck: passed\\n'
            {then}""",
        )
