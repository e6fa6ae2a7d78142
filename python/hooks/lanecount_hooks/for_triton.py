"""Triton: marks go in as its code is generated, and counters ahead of ptxas."""

import functools
import os
import re
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from . import (
    kernels,
    session,
    triton_cache,
    triton_emulator,
    triton_llvm,
    triton_marks,
    triton_masks,
    triton_rounds,
    triton_tuning,
)
from .triton_assembly import moved

INSTANCE = "// lanecount-instance "
LONGEST_VALUE = 40
# What every GPU has.
USUAL_SHARED_BYTES = 48 << 10


@dataclass
class Compilation:
    """One with marks."""

    source: Any
    outlines: set[str] = field(default_factory=set)
    # Those of `triton_cache`. There are none if it had the kernel.
    sources: set[str] = field(default_factory=set)
    is_complete: bool = True
    cache: Any = None


# Other walks of a kernel's tree, such as PyTorch's search for the arguments that it writes to, see no
# marks.
compiling: ContextVar[Compilation | None] = ContextVar("compiling", default=None)


def install(triton: Any) -> None:
    compiler = import_module("triton.compiler.compiler")
    backend = import_module("triton.backends.nvidia.compiler").CUDABackend
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (triton.JITFunction, "__init__", define),
        (triton.JITFunction, "parse", parse),
        (compiler.ASTSource, "make_ir", make_ir),
        (backend, "make_llir", make_llir),
        (import_module("triton._C.libtriton").llvm, "to_module", to_llvm),
        (backend, "make_cubin", make_cubin),
        (compiler, "get_cache_key", get_cache_key),
        (compiler, "get_cache_manager", get_cache_manager),
        (compiler, "compile", compile_kernel),
        (import_module("triton.runtime.build"), "get_cache_manager", get_launcher_cache),
    ]
    triton_marks.install()
    triton_rounds.install()
    triton_tuning.install()
    session.wrap_all(hooks)
    triton.compile = triton.compiler.compile = compiler.compile
    if session.is_emulated():
        triton_emulator.install()


def declare(function: Any) -> kernels.Kernel | None:
    return kernels.declare(function, has_conditions=True)


def function_of(source: Any) -> Any:
    """`None` for a source that is a file of IR."""
    return getattr(getattr(source, "fn", None), "fn", None)


def define(original: Any, self: Any, fn: Any, *args: Any, **kwargs: Any) -> None:
    original(self, fn, *args, **kwargs)
    kernel = declare(fn)
    triton_cache.defined.add(kernel.outline if kernel else fn.__code__.co_filename)


def parse(original: Any, self: Any) -> Any:
    tree, compilation = original(self), compiling.get()
    if compilation and (kernel := declare(self.fn)):
        compilation.outlines.add(kernel.outline)
        compilation.sources.add(kernel.outline)
        compilation.is_complete &= triton_marks.mark(kernel, tree.body[0])
    # Triton's own were defined before we came, and its key tells them.
    elif compilation and self.fn.__code__.co_filename in triton_cache.defined:
        compilation.sources.add(self.fn.__code__.co_filename)
    return tree


def has_marks() -> bool:
    compilation = compiling.get()
    return bool(compilation and compilation.outlines)


def make_ir(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
    # Whether a kernel that is left out calls a function that is not, only generating it tells.
    if not compiling.get() or not declare(function_of(self)):
        module = original(self, *args, **kwargs)
        if not has_marks():
            return module
    with moved(is_marked=True):
        return original(self, *args, **kwargs)


def make_llir(original: Any, self: Any, module: Any, *args: Any, **kwargs: Any) -> Any:
    if has_marks():
        triton_masks.finish(module)
    return original(self, module, *args, **kwargs)


def to_llvm(original: Any, module: Any, *args: Any) -> Any:
    return original(triton_llvm.with_marks_last(module) if has_marks() else module, *args)


def make_cubin(original: Any, self: Any, ptx: str, metadata: Any, options: Any, *args: Any) -> Any:
    if (compilation := compiling.get()) and kernels.MARK in ptx:
        ptx = session.instrument(f"{ptx}\n{INSTANCE}<{arguments(compilation.source, options)}>\n")
    if session.is_emulated():
        return triton_emulator.image_of(ptx)
    return original(self, ptx, metadata, options, *args)


def arguments(source: Any, options: Any) -> str:
    """What tells this instance of a kernel from the others, in characters that a name may have."""
    parameters = getattr(getattr(source, "fn", None), "params", [])
    values = {
        it.name: source.constants.get((it.num,), "...") for it in parameters if it.is_constexpr
    }
    values.update(num_warps=options.num_warps, num_stages=options.num_stages)
    if options.num_ctas > 1:
        values.update(num_ctas=options.num_ctas)

    def spelling(value: Any) -> str:
        value = import_module("triton.language.core")._unwrap_if_constexpr(value)
        text = str(getattr(value, "__name__", value))[:LONGEST_VALUE]
        return re.sub(r"[^\w .,+\-()\[\]]", "_", text)

    named = [f"{name}={spelling(value)}" for name, value in values.items()]
    text = ", ".join([*named, "tuning"] if triton_tuning.is_trial.get() else named)
    return text.encode("ascii", "backslashreplace").decode()


def get_cache_key(original: Any, source: Any, *args: Any, **kwargs: Any) -> str:
    """Triton's key is the same for copies of a kernel in two files."""
    kernel = declare(function_of(source))
    marks = bool(compiling.get()), triton_marks.counts_masks.get()
    ours = kernel and kernel.outline, marks, triton_tuning.is_trial.get()
    return f"{original(source, *args, **kwargs)}-{ours}-{session.maker()}"


def get_cache_manager(_original: Any, key: str) -> Any:
    cache = triton_cache.manager_for(key)
    if compilation := compiling.get():
        compilation.cache = cache
    return cache


def get_launcher_cache(_original: Any, key: str) -> Any:
    return triton_cache.manager_without_sources(key)


def compile_kernel(original: Any, src: Any, target: Any = None, *args: Any, **kwargs: Any) -> Any:
    attempt = functools.partial(original, src, target, *args, **kwargs)
    target = target or import_module("triton.runtime").driver.active.get_current_target()
    compilation, function = Compilation(src), function_of(src)
    # Triton checks a kernel's globals as it first works this out, and never again.
    if function:
        src.hash()
    reason = "only its kernels for NVIDIA's GPUs are counted"
    if target.backend == "cuda":
        try:
            compiled = with_marks(attempt, compilation)
            if not fits(compiled):
                compiled = without_masks(attempt, compiled)
        except Exception as error:
            reason = f"Triton could not compile it with counters: {error}"
        else:
            if function:
                explain_if_left_out(compiled.name, function.__code__.co_filename)
            return compiled
    elif kernel := declare(function):
        compilation.outlines.add(kernel.outline)
    # An error that is the kernel's own comes again here, and speaks for itself.
    compiled = attempt()
    session.note(compiled.name, reason, compilation.outlines)
    return compiled


def with_marks(attempt: Callable[[], Any], compilation: Compilation) -> Any:
    context = copy_context()
    context.run(compiling.set, compilation)
    compiled = context.run(attempt)
    if compilation.sources and compilation.is_complete:
        triton_cache.keep(compilation.cache, compilation.sources)
    sources = compilation.sources or triton_cache.sources_in(Path(compilation.cache.cache_dir))
    session.note(compiled.name, session.COUNTED, filter(str.isalnum, sources or []))
    return compiled


def fits(compiled: Any) -> bool:
    """Whether the present GPU has the shared memory for it. Without a GPU, it will not run here."""
    try:
        if compiled.metadata.shared > USUAL_SHARED_BYTES:
            device = import_module("triton.runtime").driver.active.get_current_device()
            most = import_module("triton.compiler.compiler").max_shared_mem(device)
            return bool(compiled.metadata.shared <= most)
    except RuntimeError:
        pass
    return True


def without_masks(attempt: Callable[[], Any], too_large: Any) -> Any:
    """A mask's mark can cost a conversion of layouts, which must not keep a kernel from launching."""
    context = copy_context()
    context.run(triton_marks.counts_masks.set, False)
    compiled = context.run(with_marks, attempt, Compilation(too_large.src))
    if fits(compiled):
        session.note(f"the masks of {compiled.name}", "counting them takes too much shared memory")
    return compiled


def explain_if_left_out(kernel: str, path: str) -> None:
    if not os.path.isfile(path):
        session.note(kernel, "its source is in no file; move it into a module")
    elif not session.selects(path):
        session.note(kernel, session.LEFT_OUT)
