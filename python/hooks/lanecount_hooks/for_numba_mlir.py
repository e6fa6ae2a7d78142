"""numba-cuda-mlir: its compiler gets marked functions, and each kernel is linked again."""

import re
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from . import kernels, numba_emulator, numba_marks, session

MARK_LINE = re.compile(f".*{kernels.MARK}.*")


def part(name: str) -> Any:
    return import_module(f"numba_cuda_mlir.{name}")


def install(_cuda: Any) -> None:
    dispatcher = part("descriptor").MLIRDispatcher
    identity = part("numba_cuda.core.bytecode").FunctionIdentity
    marker = numba_marks.Marker("mlir", part("extending").intrinsic(type_mark))
    session.wrap_all(
        [
            *marker.hooks(dispatcher, identity),
            (part("ast_transforms"), "recompile_function", recompile),
            (part("mlir_optimization"), "optimize", optimise),
        ]
    )


def type_mark(_context: Any, index: Any) -> Any:
    def generate(builder: Any, target: Any, _arguments: Any, _keywords: Any) -> None:
        text = numba_marks.texts[index.literal_value]
        part("_mlir.dialects.llvm").inline_asm(None, [], text, "", has_side_effects=True)
        builder.store_var(target, None)

    if not hasattr(index, "literal_value"):
        return None
    return part("types").void(index), generate


def recompile(original: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
    if kernel := kernels.declare(function):
        reason = "experimental_ast_transforms has rewritten it"
        session.note(kernel.name, reason, [kernel.outline])
    return original(function, *args, **kwargs)


def optimise(original: Any, result: Any) -> None:
    original(result)
    facts, optimiser = result.metadata, part("mlir_optimization")
    module = facts["mlir_module_optimized"]
    is_counted = kernels.MARK in module
    if facts["targetoptions"].get("device") or not (is_counted or session.is_emulated()):
        return

    def link(ptx: str) -> Any:
        linker = facts["linker"].recreate_with_lto()
        linker.add_ptx(ptx.encode())
        if session.is_emulated():
            numba_emulator.carry_ptx(linker)
        return linker.complete()

    def link_plain() -> Any:
        plain = {**facts, "ptx": "", "mlir_module_optimized": MARK_LINE.sub("", module)}
        return link(optimiser.get_ptx(SimpleNamespace(metadata=plain)))

    try:
        ptx = optimiser.get_ptx(result).rstrip("\0")
        cubin = session.link_counted(ptx, link, link_plain) if is_counted else link(ptx)
        facts["cubin"] = cubin.code
    except Exception as error:
        outlines = kernels.outlines_in(module)
        session.note(facts["func_name"], f"it could not be linked with counters: {error}", outlines)
