"""CuPy's `ElementwiseKernel` and `ReductionKernel`, which paste the user's C++ into their own.

Each fragment is made to look like a function, at the place where the user wrote it. It then gets
marks like any other source for NVRTC.
"""

import contextlib
import itertools
import sys
from collections.abc import Callable
from typing import Any

from . import fragments, session
from .fragments import GENERATED, Fragment

Arguments = dict[str, Any]
# Gives the fragment of the argument with this name.
Find = Callable[[str], Fragment]

ELEMENTWISE = ["in_params", "out_params", "operation", "name", "reduce_dims", "preamble"]
EXPRESSIONS = ["map_expr", "reduce_expr", "post_map_expr"]
REDUCTION = [*ELEMENTWISE[:2], *EXPRESSIONS, "identity", "name", "reduce_type", *ELEMENTWISE[4:]]


def install(cupy: Any) -> None:
    if not cupy.cuda.runtime.is_hip:
        cupy.ElementwiseKernel = stand_in(cupy.ElementwiseKernel, ELEMENTWISE, for_elementwise)
        cupy.ReductionKernel = stand_in(cupy.ReductionKernel, REDUCTION, for_reduction)


def stand_in(
    original: Any, parameters: list[str], change: Callable[[Arguments, Find], Arguments]
) -> type:
    """A subclass, since the methods of an extension's class cannot be replaced."""

    class Alike(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, original) if cls is ours else super().__instancecheck__(value)

    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        caller, given = sys._getframe(1), dict(zip(parameters, args)) | kwargs
        path = caller.f_code.co_filename

        def find(name: str) -> Fragment:
            return fragments.find(given[name], path, caller.f_lineno, name)

        changes = {}
        # Arguments that are amiss are CuPy's to complain of.
        with contextlib.suppress(Exception):
            changes = change(given, find) if session.selects(path) else {}
        names = [*parameters, *[""] * len(args)]
        arguments = [changes.pop(name, value) for name, value in zip(names, args)]
        original.__init__(self, *arguments, **{**kwargs, **changes})

    members = {"__init__": construct, "__module__": "cupy", "__doc__": original.__doc__}
    ours = Alike(original.__name__, (original,), members)
    return ours


def preamble(given: Arguments, find: Find) -> str:
    text: str = given.get("preamble", "")
    if GENERATED in text or not text.strip():
        return text
    return find("preamble").at_its_line(find("preamble").text)


def for_elementwise(given: Arguments, find: Find) -> Arguments:
    """To the compiler the operation is only a block, so `continue` and `break` mean what they did."""
    name, text = given.get("name", "kernel"), given["operation"]
    depths = itertools.accumulate((it == "{") - (it == "}") for it in text)
    if GENERATED in text or min(depths) < 0:
        return {}
    body = find("operation")
    # The block must enclose it by lines and columns too, and a comment may end it.
    *above, last = body.text.split("\n")
    first_line, last_line = f"#line {body.line}", f"#line {body.line + len(above)}"
    opening = [f"{name}()", first_line, "{", f"#undef {name}", first_line]
    block = body.at_its_line("\n".join([*opening, body.text, last_line, " " * len(last) + ";}"]))
    return {"operation": f"\n#define {name}(){block}", "preamble": preamble(given, find)}


def for_reduction(given: Arguments, find: Find) -> Arguments:
    """CuPy puts the expressions into macros. So each first calls an empty function on its line."""
    if GENERATED in given.get("preamble", ""):
        return {}
    changes = {"preamble": preamble(given, find)}
    for number, part in enumerate(EXPRESSIONS):
        function = f"{given.get('name', 'reduce_kernel')}_{part}"
        changes["preamble"] += find(part).at_its_line(f"__device__ inline void {function}() {{}}")
        # CuPy replaces the letters of a parameter's name, wherever they stand in an expression.
        changes["preamble"] += f"#define __{number}_0 {function}\n"
        changes[part] = f"(__{number}_0(), {given[part]})"
    return changes
