"""Numba's compilers read bytecode, so each gets a marked copy of a function."""

import ast
import builtins
import functools
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from . import kernels, regions, session

# A mark's argument is an index into this.
texts: list[str] = []


class Marker:
    """For one compiler, in which a mark is a call of `intrinsic`."""

    def __init__(self, name: str, intrinsic: object) -> None:
        self.name = f"__lanecount_{name}_mark__"
        self.code: WeakKeyDictionary[FunctionType, CodeType] = WeakKeyDictionary()
        # A builtin, so that no module of the user's gets a new global.
        setattr(builtins, self.name, intrinsic)

    def hooks(self, dispatcher: Any, identity: Any) -> list[tuple[Any, str, Callable[..., Any]]]:
        return [
            (dispatcher, "__init__", self.define),
            # `cache=True` would neither give kernels with counters nor keep them out.
            (dispatcher, "enable_caching", lambda _original, _self: None),
            (identity, "from_function", self.from_function),
        ]

    def define(
        self, original: Any, dispatcher: Any, /, py_func: Any, *args: Any, **kwargs: Any
    ) -> None:
        original(dispatcher, py_func, *args, **kwargs)
        if (kernel := kernels.declare(py_func)) and py_func not in self.code:
            try:
                self.code[py_func] = self.with_marks(py_func.__code__)
            except Exception as error:
                session.note(kernel.name, f"it could not be marked: {error}", [kernel.outline])

    def from_function(self, original: Any, function: Any) -> Any:
        """Where the compiler takes bytecode from. `py_func` stays as it is, for use on the host."""
        if not isinstance(function, FunctionType) or function not in self.code:
            return original(function)
        code, name = self.code[function], function.__name__
        copy = FunctionType(
            code, function.__globals__, name, function.__defaults__, function.__closure__
        )
        identity = original(functools.update_wrapper(copy, function))
        # A recursive call is known by this.
        identity.func = function
        return identity

    def with_marks(self, code: CodeType) -> CodeType:
        """Compiles the whole file again, since what encloses a function decides its free variables."""
        path, source = code.co_filename, kernels.source_of(code)
        if code not in plain_code(source, path):
            raise ValueError("its code is not what its file holds")
        module = ast.parse(source)
        inside = regions.statements(kernels.find(module, code.co_firstlineno, code.co_name))
        functions = [node for node in inside if isinstance(node, ast.FunctionDef)]
        declared = [(kernels.declare_tree(path, source, it), it) for it in functions]
        for kernel, function in declared:
            kernel.mark(function, self.make_mark)
        place = code.co_firstlineno, code.co_name
        compiled = code_in(compile(module, path, "exec", dont_inherit=True))
        return next(it for it in compiled if (it.co_firstlineno, it.co_name) == place)

    def make_mark(self, text: str) -> ast.stmt:
        texts.append(text)
        index = ast.Constant(texts.index(text))
        return ast.Expr(ast.Call(ast.Name(self.name, ast.Load()), [index], []))


@functools.cache
def plain_code(source: str, path: str) -> set[CodeType]:
    return set(code_in(compile(source, path, "exec", dont_inherit=True)))


def code_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_in(constant)
