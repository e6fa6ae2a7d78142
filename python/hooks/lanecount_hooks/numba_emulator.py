"""Runs the kernels of Numba's compilers on the emulator."""

import re
from typing import Any


def carry_ptx(linker: Any) -> None:
    """The emulator runs PTX, so the cubin carries its own as the value of a variable."""
    modules = [bytes(it.code).rstrip(b"\0") for it in linker._object_codes if it.code_type == "ptx"]
    head = re.findall(
        r"^\.(?:version|target|address_size) [\w.]+", modules[0].decode(), re.MULTILINE
    )
    values = ",".join(map(str, b"\0".join([*modules, b""])))
    carrier = [*head, f".visible .global .u8 __lanecount_ptx[] = {{{values}}};"]
    linker.add_ptx("\n".join(carrier).encode())
