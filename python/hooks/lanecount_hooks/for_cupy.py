"""CuPy: the preloaded library counts what NVRTC compiles, so this only sorts the sources.

The user's always go to NVRTC, and past CuPy's cache. CuPy's own are cached and passed over.
"""

import contextlib
import inspect
import os
import re
import sys
import traceback
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from . import kernels, session
from .fragments import GENERATED, line_directive

is_users: ContextVar[bool] = ContextVar("is_users", default=False)
KERNEL = re.compile(r"__global__\s+void\s+(\w+)\s*\([^;{]*\{")
LINKED = {"--device-c", "-dc", "-rdc=true", "--relocatable-device-code=true"}
SUFFIXES = (".cu", ".cuh", ".cuda", ".c", ".cc", ".cpp", ".h", ".hpp")
# The files of that kind that the program has opened, in order.
opened: dict[str, None] = {}


def install(compiler: Any) -> None:
    session.wrap_all(
        [
            (compiler, "_compile_with_cache_cuda", compile_with_cache),
            (compiler._NVRTCProgram, "compile", compile_program),
        ]
    )
    sys.addaudithook(watch_files)


def watch_files(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
        # The working folder may be gone.
        with contextlib.suppress(OSError):
            if (path := os.fsdecode(arguments[0])).endswith(SUFFIXES):
                opened[os.path.abspath(path)] = None


def compile_with_cache(original: Any, *args: Any, **kwargs: Any) -> Any:
    call = inspect.signature(original).bind(*args, **kwargs)
    call.apply_defaults()
    source = users_source(call.arguments["source"])
    if source and (reason := obstacle(call.arguments)):
        for kernel in KERNEL.findall(source):
            session.note(kernel, reason)
        source = None
    if source:
        call.arguments.update(source=source, cache_in_memory=True)
    before = is_users.set(bool(source))
    try:
        return original(*call.args, **call.kwargs)
    finally:
        is_users.reset(before)


def obstacle(arguments: dict[str, Any]) -> str | None:
    if arguments["backend"] != "nvrtc":
        return "nvcc compiled it; with backend='nvrtc' it is counted"
    if linked := LINKED.intersection(arguments["options"]):
        return f"with {min(linked)} it is linked; without that option it is counted"
    return None


def compile_program(original: Any, self: Any, options: Any = (), *args: Any, **kwargs: Any) -> Any:
    extra = () if is_users.get() else ("-DLANECOUNT_PASS_OVER",)
    return original(self, (*options, *extra), *args, **kwargs)


def users_source(source: str) -> str | None:
    """What to compile, if the source is the user's."""
    if kernels.MARK in source:
        return source
    if GENERATED in source:
        return GENERATED + source
    names = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    callers = [name for name in names if name[:1] != "<" and not name.endswith("cuda/compiler.py")]
    modules = [
        getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]
    ]
    own = [name for name in modules if isinstance(name, str) and "/lib/python" not in name]
    for path in dict.fromkeys([*reversed([*opened]), *callers, *own]):
        line = first_line(source, path)
        if line and session.selects(path):
            return line_directive(line, path) + source.lstrip()
    # Whatever CuPy generates includes its headers.
    is_generated = "<cupy/" in source or '"cupy/' in source
    return source if callers and not is_generated and session.selects(callers[0]) else None


def first_line(source: str, path: str) -> int | None:
    """Where a file holds the source word for word."""
    is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
    if not path.endswith((".py", *SUFFIXES)) or not is_readable or not source.strip():
        return None
    text = Path(path).read_text(errors="replace")
    before, found, _ = text.partition(source.strip().replace("\r\n", "\n"))
    return before.count("\n") + 1 if found else None
