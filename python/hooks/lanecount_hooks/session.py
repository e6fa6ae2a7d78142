"""The folder that `lanecount run --jit` shares with this process."""

import contextlib
import ctypes
import functools
import os
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

FOLDER = Path(os.environ.get("LANECOUNT_JIT", os.devnull))
# The reason of a kernel whose file is not measured. It is listed only if it runs.
LEFT_OUT = "left out"
# That of a kernel with counters. It is listed only if they are lost.
COUNTED = "counted"


@functools.cache
def is_emulated() -> bool:
    return hasattr(ctypes.CDLL(None), "lanecountEmulator")


@functools.cache
def maker() -> str:
    """What decides a kernel's counters, besides its source."""
    return f"{(FOLDER / 'maker').read_text()}-{is_emulated()}"


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = FOLDER / os.urandom(8).hex()
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def ask(*request: str, given: bytes = b"") -> bytes:
    """Raises RuntimeError, with lanecount's message, if it cannot be done."""
    environment = {"LANECOUNT_JIT": str(FOLDER)}
    command = [str(FOLDER / "lanecount"), "jit", *request]
    done = subprocess.run(command, input=given, capture_output=True, env=environment, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode(errors="replace").removeprefix("lanecount: error: "))
    return done.stdout


def instrument(ptx: str) -> str:
    return ask("instrument", given=ptx.encode()).decode()


def link_counted(
    ptx: str, link: Callable[[str], Any], link_plain: Callable[[], Any], large_blocks: bool = False
) -> Any:
    """Gives it counters, and no more registers than allow the plain build's largest block.

    Both functions return a cubin as cuda.core does.
    """
    counted = instrument(ptx)
    cubin = link(counted)
    used = ask("registers", given=bytes(cubin.code))

    def capped(plain: bytes) -> str:
        return ask(
            "fit",
            *["--large-blocks"] * large_blocks,
            given=b"\0".join([used, plain, counted.encode()]),
        ).decode()

    # The plain build is made only if it can matter.
    if capped(b"") and (fitted := capped(ask("registers", given=bytes(link_plain().code)))):
        return link(fitted)
    return cubin


@functools.cache
def selects(path: str) -> bool:
    """Whether the kernels in this file are to be measured."""
    with contextlib.suppress(OSError, RuntimeError):
        return os.path.isfile(path) and bool(ask("select", os.path.abspath(path)))
    return False


def note(kernel: str, reason: str, outlines: Iterable[str] = ()) -> None:
    """Lists a kernel as not measured, and with it the functions that have these outlines."""
    reason = " ".join(reason.split())[:300]
    lines = "".join(f"{kernel}\t{reason}\t{outline}\n" for outline in ["", *outlines])
    with contextlib.suppress(OSError), open(FOLDER / "gaps", "ab", buffering=0) as gaps:
        gaps.write(lines.encode(errors="replace"))


def wrap_all(hooks: Sequence[tuple[Any, str, Callable[..., Any]]]) -> None:
    """Replaces each owner's function by a hook that gets the original first: all, or none."""

    def wrap(original: Callable[..., Any], hook: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(original)(lambda *args, **kwargs: hook(original, *args, **kwargs))

    wrapped = [(owner, name, wrap(getattr(owner, name), hook)) for owner, name, hook in hooks]
    for owner, name, function in wrapped:
        setattr(owner, name, function)
