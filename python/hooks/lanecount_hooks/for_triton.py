"""Triton: marks go into the tree that its code generator walks, and counters in ahead of ptxas."""

import ast
import functools
from collections.abc import Callable
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from . import kernels, session

# The outlines of the functions that the compilation in progress has marked. Other walks of a
# kernel's tree, such as PyTorch's search for the arguments that it writes to, see no marks.
marking: ContextVar[set[str] | None] = ContextVar("marking", default=None)


class Mark(ast.Pass):
    """To every visitor but the code generator, this is a `pass`."""

    text: str


# Visitors go by a class's name.
Mark.__name__ = "Pass"


def make_mark(text: str) -> Mark:
    mark = Mark()
    mark.text = text
    return mark


def install(triton: Any) -> None:
    compiler = import_module("triton.compiler.compiler")
    generator = import_module("triton.compiler.code_generator").CodeGenerator
    backend = import_module("triton.backends.nvidia.compiler").CUDABackend
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (triton.JITFunction, "__init__", define),
        (triton.JITFunction, "parse", parse),
        (generator, "visit_Pass", visit_pass),
        (compiler.ASTSource, "make_ir", make_ir),
        (backend, "make_cubin", make_cubin),
        (compiler, "get_cache_key", get_cache_key),
        (compiler, "get_cache_manager", get_cache_manager),
        (compiler, "compile", compile_kernel),
    ]
    session.wrap_all(hooks)
    triton.compile = triton.compiler.compile = compiler.compile


def define(original: Any, self: Any, fn: Any, *args: Any, **kwargs: Any) -> None:
    original(self, fn, *args, **kwargs)
    kernels.declare(fn)


def parse(original: Any, self: Any) -> Any:
    tree, marked = original(self), marking.get()
    if marked is not None and (kernel := kernels.declare(self.fn)):
        marked.add(kernel.outline)
        kernel.mark(tree.body[0], make_mark)
    return tree


def visit_pass(original: Any, self: Any, node: ast.Pass) -> None:
    if isinstance(node, Mark):
        # Assembly needs a result. It is not pure, so no pass drops it or moves it out of its branch.
        result, is_pure, pack = [self.builder.get_int32_ty()], False, 1
        self.builder.create_inline_asm(node.text, "=r", [], result, is_pure, pack)
    original(self, node)


def make_ir(original: Any, self: Any, target: Any, *args: Any, **kwargs: Any) -> Any:
    module = original(self, target, *args, **kwargs)
    # For these GPUs a loop's last round is peeled off under a predicate, which assembly cannot
    # take. Triton would fail by itself, but with pages of messages.
    if marking.get() and 100 <= target.arch < 120:
        text = str(module)
        if "tt.dot" in text and "scf.for" in text:
            raise NotImplementedError(f"a loop with a matrix product, on sm_{target.arch}")
    return module


def make_cubin(original: Any, self: Any, ptx: str, *args: Any, **kwargs: Any) -> Any:
    is_marked = marking.get() is not None and kernels.MARK in ptx
    return original(self, session.instrument(ptx) if is_marked else ptx, *args, **kwargs)


def get_cache_key(original: Any, source: Any, *args: Any, **kwargs: Any) -> str:
    """Triton's key is the same for copies of a kernel in two files."""
    kernel = kernels.declare(getattr(getattr(source, "fn", None), "fn", None))
    return f"{original(source, *args, **kwargs)}-{kernel}-{marking.get() is not None}"


def get_cache_manager(_original: Any, key: str) -> Any:
    """The run's own cache, even if the program has chosen a folder or a remote one since."""
    cache = import_module("triton.runtime.cache")
    manager = cache.FileCacheManager.__new__(cache.FileCacheManager)
    manager.key = cache._base32(key)
    folder = session.FOLDER / "triton" / manager.key
    folder.mkdir(parents=True, exist_ok=True)
    manager.cache_dir, manager.lock_path = str(folder), str(folder / "lock")
    return manager


def compile_kernel(original: Any, src: Any, target: Any = None, *args: Any, **kwargs: Any) -> Any:
    attempt = functools.partial(original, src, target, *args, **kwargs)
    target = target or import_module("triton.runtime").driver.active.get_current_target()
    marked: set[str] = set()
    reason = "only its kernels for NVIDIA's GPUs are counted"
    if target.backend == "cuda":
        before = marking.set(marked)
        try:
            return attempt()
        except Exception as error:
            reason = f"Triton could not compile it with counters: {error}"
        finally:
            marking.reset(before)
    elif kernel := kernels.declare(getattr(getattr(src, "fn", None), "fn", None)):
        marked.add(kernel.outline)
    # An error that is the kernel's own comes again here, and speaks for itself.
    compiled = attempt()
    session.note(compiled.name, reason, marked)
    return compiled
