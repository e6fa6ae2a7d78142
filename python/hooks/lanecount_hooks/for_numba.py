"""numba-cuda: its compiler gets a marked copy of each function, and its linker PTX with counters."""

import ast
import builtins
import functools
import re
from collections.abc import Iterator
from importlib import import_module
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from . import kernels, regions, session

# A builtin, so that no module of the user's gets a new global.
MARK = "__lanecount_mark__"

# A mark's argument is an index into this.
texts: list[str] = []
marked_code: WeakKeyDictionary[FunctionType, CodeType] = WeakKeyDictionary()


def install(_cuda: Any) -> None:
    dispatcher = import_module("numba.cuda.dispatcher").CUDADispatcher
    identity = import_module("numba.cuda.core.bytecode").FunctionIdentity
    library = import_module("numba.cuda.codegen").CUDACodeLibrary
    intrinsic = import_module("numba.cuda.extending").intrinsic
    setattr(builtins, MARK, intrinsic(type_mark))
    session.wrap_all(
        [
            (dispatcher, "__init__", define),
            # `cache=True` would neither give kernels with counters nor keep them out.
            (dispatcher, "enable_caching", lambda _original, _self: None),
            (identity, "from_function", from_function),
            (library, "get_cubin", get_cubin),
        ]
    )
    if session.is_emulated():
        session.wrap_all([(library, "_link_all", link_with_ptx)])


def type_mark(_context: Any, index: Any) -> Any:
    ir = import_module("llvmlite.ir")

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [])
        builder.asm(kind, texts[index.literal_value], "", [], side_effect=True)
        return context.get_dummy_value()

    if not hasattr(index, "literal_value"):
        return None
    return import_module("numba.cuda.types").void(index), generate


def make_mark(text: str) -> ast.stmt:
    texts.append(text)
    return ast.Expr(ast.Call(ast.Name(MARK, ast.Load()), [ast.Constant(texts.index(text))], []))


def define(original: Any, self: Any, py_func: Any, *args: Any, **kwargs: Any) -> None:
    original(self, py_func, *args, **kwargs)
    if (kernel := kernels.declare(py_func)) and py_func not in marked_code:
        try:
            marked_code[py_func] = with_marks(py_func.__code__)
        except Exception as error:
            session.note(kernel.name, f"it could not be marked: {error}", [kernel.outline])


@functools.cache
def plain_code(source: str, path: str) -> set[CodeType]:
    return set(code_in(compile(source, path, "exec", dont_inherit=True)))


def code_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_in(constant)


def with_marks(code: CodeType) -> CodeType:
    """Compiles the whole file again, since what encloses a function decides its free variables."""
    path, source = code.co_filename, kernels.source_of(code)
    if code not in plain_code(source, path):
        raise ValueError("its code is not what its file holds")
    module = ast.parse(source)
    inside = regions.statements(kernels.find(module, code.co_firstlineno, code.co_name))
    functions = [node for node in inside if isinstance(node, ast.FunctionDef)]
    declared = [(kernels.declare_tree(path, source, function), function) for function in functions]
    for kernel, function in declared:
        kernel.mark(function, make_mark)
    place = code.co_firstlineno, code.co_name
    compiled = code_in(compile(module, path, "exec", dont_inherit=True))
    return next(it for it in compiled if (it.co_firstlineno, it.co_name) == place)


def from_function(original: Any, function: Any) -> Any:
    """Where the CUDA target takes bytecode from. `py_func` stays as it is, for use on the host."""
    if not isinstance(function, FunctionType) or function not in marked_code:
        return original(function)
    code, name = marked_code[function], function.__name__
    copy = FunctionType(
        code, function.__globals__, name, function.__defaults__, function.__closure__
    )
    return original(functools.update_wrapper(copy, function))


def get_cubin(original: Any, self: Any, cc: Any = None) -> Any:
    cc = self._ensure_cc(cc)
    if cc in self._cubin_cache or not any(kernels.MARK in ir for ir in self.llvm_strs):
        return original(self, cc)
    plain, lto = self.get_asm_strs(cc), self._lto
    try:
        if sum(kernels.MARK in ptx for ptx in plain) > 1:
            raise ValueError("with debug=True, its device functions are modules of their own")
        # With link-time optimisation, no PTX would be linked.
        self._lto = False
        self._ptx_cache[cc] = [session.instrument(it) if kernels.MARK in it else it for it in plain]
        return original(self, cc)
    except Exception as error:
        reason = f"it could not be linked with counters: {error}"
    finally:
        self._ptx_cache[cc], self._lto = plain, lto
    cubin = original(self, cc)
    session.note(self._entry_name, reason, kernels.outlines_in("".join(plain)))
    return cubin


def link_with_ptx(original: Any, self: Any, linker: Any, *args: Any, **kwargs: Any) -> None:
    """The emulator runs PTX, so the cubin carries its own as the value of a variable."""
    linker.lto = False
    original(self, linker, *args, **kwargs)
    modules = [bytes(it.code).rstrip(b"\0") for it in linker._object_codes if it.code_type == "ptx"]
    head = re.findall(r"^\.(?:version|target|address_size) .*", modules[0].decode(), re.MULTILINE)
    values = ",".join(map(str, b"\0".join([*modules, b""])))
    carrier = [*head, f".visible .global .u8 __lanecount_ptx[] = {{{values}}};"]
    linker.add_ptx("\n".join(carrier).encode())
