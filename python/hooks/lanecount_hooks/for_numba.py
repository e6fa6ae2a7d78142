"""numba-cuda: its compiler gets marked functions, and its linker PTX with counters."""

import math
import re
from importlib import import_module
from typing import Any

from . import kernels, numba_emulator, numba_marks, session

MARK_CALL = re.compile(rf'call void asm sideeffect "{kernels.MARK}[^(]*\(\).*')


def install(_cuda: Any) -> None:
    dispatcher = import_module("numba.cuda.dispatcher").CUDADispatcher
    identity = import_module("numba.cuda.core.bytecode").FunctionIdentity
    library = import_module("numba.cuda.codegen").CUDACodeLibrary
    marker = numba_marks.Marker("numba", import_module("numba.cuda.extending").intrinsic(type_mark))
    session.wrap_all([*marker.hooks(dispatcher, identity), (library, "get_cubin", get_cubin)])
    if session.is_emulated():
        session.wrap_all([(library, "_link_all", link_with_ptx)])


def type_mark(_context: Any, index: Any) -> Any:
    ir = import_module("llvmlite.ir")

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [])
        builder.asm(kind, numba_marks.texts[index.literal_value], "", [], side_effect=True)
        return context.get_dummy_value()

    if not hasattr(index, "literal_value"):
        return None
    return import_module("numba.cuda.types").void(index), generate


def has_large_blocks() -> bool:
    """Whether the launch that it is compiled for has blocks of which just two fit at a time."""
    try:
        launch = import_module("numba.cuda.launchconfig").current_launch_config()
    except ImportError:
        return False
    if not launch or math.prod(launch.blockdim) <= 768:
        return False
    device = import_module("numba.cuda").get_current_device()
    return bool(device.MAX_THREADS_PER_MULTIPROCESSOR == 2048)


def get_cubin(original: Any, self: Any, cc: Any = None) -> Any:
    cc = self._ensure_cc(cc)
    if cc in self._cubin_cache or not any(kernels.MARK in ir for ir in self.llvm_strs):
        return original(self, cc)
    modules = self.get_asm_strs(cc)
    marked = [ptx for ptx in modules if kernels.MARK in ptx]
    if not marked:
        return original(self, cc)

    def link(**changes: Any) -> Any:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), _ltoir_cache={}, _cubin_cache={}, **changes)
        return original(copy, cc)

    def link_counted(ptx: str) -> Any:
        # With link-time optimisation, no PTX would be linked.
        return link(_lto=False, _ptx_cache={cc: [ptx if it in marked else it for it in modules]})

    def link_plain() -> Any:
        return link(_ptx_cache={}, _llvm_strs=[MARK_CALL.sub("", ir) for ir in self.llvm_strs])

    try:
        if len(marked) > 1:
            raise ValueError("with debug=True, its device functions are modules of their own")
        cubin = session.link_counted(marked[0], link_counted, link_plain, has_large_blocks())
    except Exception as error:
        cubin = link_plain()
        reason = f"it could not be linked with counters: {error}"
        session.note(self._entry_name, reason, kernels.outlines_in("".join(marked)))
    self._cubin_cache[cc] = cubin
    return cubin


def link_with_ptx(original: Any, self: Any, linker: Any, *args: Any, **kwargs: Any) -> None:
    linker.lto = False
    original(self, linker, *args, **kwargs)
    numba_emulator.carry_ptx(linker)
