"""Puts marks into the tree that Triton's code generator walks, and has it generate them."""

import ast
import copy
import math
from collections.abc import Callable
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from . import conditions, kernels, session, triton_masks
from .triton_assembly import MAP_GATE, assemble, gate, moved, place, under
from .triton_llvm import CARRIER

# The builtins that run a function of the user's for single values, each thread by itself.
PER_THREAD = {"associative_scan", "map_elementwise", "reduce"}
counts_masks: ContextVar[bool] = ContextVar("counts_masks", default=True)

EITHER = """{{
@$1 bra $$lanecount_true;
{false}
bra $$lanecount_either;
$$lanecount_true:
{true}
$$lanecount_either:
}}"""

EACH_ROUND = """{{
.reg .s64 %lanecount_round;
.reg .pred %lanecount_done;
mov.s64 %lanecount_round, $1;
$$lanecount_next:
setp.ge.s64 %lanecount_done, %lanecount_round, $2;
@%lanecount_done bra $$lanecount_counted;
{marks}
add.s64 %lanecount_round, %lanecount_round, $3;
bra $$lanecount_next;
$$lanecount_counted:
}}"""


class Mark(ast.Pass):
    """To every visitor but the code generator, this is a `pass`."""

    text: str


# Visitors go by a class's name.
Mark.__name__ = "Pass"


class Wrapper(ast.expr):
    """Has its value's value."""

    _fields = ("value",)

    def __init__(self, value: ast.expr) -> None:
        self.value = value
        ast.copy_location(self, value)


class Probe(Wrapper):
    """Counts how often it is true."""

    arm: kernels.Arm


class Noted(Wrapper):
    """Keeps what it came to."""

    result: Any


def install() -> None:
    module = import_module("triton.compiler.code_generator")
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (module.CodeGenerator, "visit_Pass", visit_pass),
        (module.CodeGenerator, "visit_For", visit_for),
        (module.CodeGenerator, "call_Function", call_function),
        (module, "mangle_fn", mangle),
    ]
    session.wrap_all(hooks)
    module.CodeGenerator.visit_Probe = visit_probe
    module.CodeGenerator.visit_Noted = visit_noted


def mark(kernel: kernels.Kernel, function: ast.FunctionDef) -> bool:
    """Returns whether the function is the one that its file holds."""
    found = conditions.find(function)
    if len(found) != len(kernel.arms):
        return kernel.refuse()
    if not kernel.mark(function, make_mark):
        return False
    for condition, arm in zip(found, kernel.arms, strict=True):
        node, parent = condition.node, condition.parent
        if parent is None:
            vars(node)["lanecount_arm"] = arm
            continue
        probe = Probe(node)
        probe.arm = arm
        if isinstance(parent, ast.IfExp):
            parent.test = probe
        else:
            parent.values[parent.values.index(node)] = probe
    return True


def make_mark(text: str) -> Mark:
    mark = Mark()
    mark.text = text
    return mark


def visit_pass(original: Any, self: Any, node: ast.Pass) -> None:
    if isinstance(node, Mark):
        emit(self, node.text)
    original(self, node)


def visit_noted(self: Any, node: Noted) -> Any:
    node.result = self.visit(node.value)
    return node.result


def visit_for(original: Any, self: Any, node: Any) -> None:
    keywords = {it.arg for it in getattr(node.iter, "keywords", [])}
    loops = [it for it in ast.walk(node) if isinstance(it, ast.For)]
    is_flattened = "flatten" in keywords and len(loops) > 1 and isinstance(node.body[0], Mark)
    with moved(is_in_loop=True, is_flattened=is_flattened):
        if is_flattened and not place.get().per_thread:
            visit_flattened(original, self, node)
        else:
            original(self, node)


def visit_flattened(original: Any, self: Any, node: Any) -> None:
    """The loop's own marks go round by themselves, after it.

    Inside, they would keep the copy of it that Triton makes for an inner loop without rounds.
    """
    marks = [it.text for it in node.body if isinstance(it, Mark)]
    # An outer loop visits its body twice.
    node = copy.copy(node)
    node.body = [it for it in node.body if not isinstance(it, Mark)]
    node.iter = call = copy.copy(node.iter)
    call.args = [Noted(it) for it in call.args]
    call.keywords = [ast.keyword(it.arg, Noted(it.value)) for it in call.keywords]
    original(self, node)

    language = import_module("triton.language")
    named = {it.arg: vars(it.value)["result"] for it in call.keywords}
    rounds = language.range(*(vars(it)["result"] for it in call.args), **named)
    bounds = [rounds.start, rounds.end, rounds.step]
    if isinstance(rounds.step, language.constexpr) and rounds.step.value < 0:
        bounds = [rounds.end, rounds.start, -rounds.step.value]
    bounds = [self.semantic.cast(self.semantic.to_tensor(it), language.int64) for it in bounds]
    assemble(self.builder, EACH_ROUND.format(marks="\n".join(marks)), *bounds)


def emit(generator: Any, text: str) -> None:
    builder = generator.builder
    if place.get().per_thread != "map_elementwise":
        assemble(builder, text)
    elif text.startswith(kernels.MARK):
        is_real = place.get().is_real
        with under(builder, gate(builder, MAP_GATE)), under(builder, is_real), moved(is_real=None):
            builder.call(carrier(generator, CARRIER + "_".join(text.split()[-2:])), [])


def carrier(generator: Any, name: str) -> Any:
    module = generator.module
    if not module.has_function(name):
        builder = import_module("triton._C.libtriton").ir.builder(generator.context)
        builder.set_loc(generator.builder.get_loc())
        kind, is_never_inlined = builder.get_function_ty([], []), True
        function = builder.get_or_insert_function(module, name, kind, "private", is_never_inlined)
        module.push_back(function)
        builder.set_insertion_point_to_start(function.add_entry_block())
        builder.create_inline_asm(
            "// Keeps the calls.", "=r", [], [builder.get_int32_ty()], False, 1
        )
        builder.ret([])
    return module.get_function(name)


def mangle(original: Any, *args: Any, **kwargs: Any) -> str:
    """A function is generated once for each name, and its marks depend on what calls it."""
    here = place.get()
    loops = "_" * (here.is_in_loop + here.is_flattened)
    otherwise = "else" * (here.is_real is not None)
    return f"{original(*args, **kwargs)}{here.per_thread}{loops}{otherwise}"


def visit_probe(self: Any, node: Probe) -> Any:
    value = self.visit(node.value)
    if not isinstance(value, import_module("triton.language").tensor):
        emit(self, node.arm.mark(bool(value)))
    elif value.type.is_block():
        count_elements(self, node.arm, value, value)
    else:
        count_threads(self, node.arm, truth(self, value))
    return value


def call_function(original: Any, self: Any, node: Any, fn: Any, args: Any, kws: Any) -> Any:
    is_builtin = getattr(fn, "__triton_builtin__", False)
    name = getattr(fn, "__name__", "") if is_builtin else ""
    # A tensor's methods all have this name.
    if name == "wrapper" and isinstance(node, ast.Call):
        name = conditions.name_of(node)
    per_thread = place.get().per_thread or (name if name in PER_THREAD else "")
    with moved(per_thread=per_thread):
        result = original(self, node, fn, args, kws)
    if arm := getattr(node, "lanecount_arm", None):
        operands = [fn.__self__, *args] if hasattr(fn, "__self__") else args
        count_call(self, arm, name, dict(enumerate(operands)) | kws, result)
    return result


def count_call(generator: Any, arm: kernels.Arm, name: str, given: Any, result: Any) -> None:
    language = import_module("triton.language")
    accessed = given.get(0, given.get("pointer")) if name == "store" else result
    if name not in conditions.MASKS or not isinstance(accessed, language.tensor):
        emit(generator, arm.void())
        return
    position, keyword = conditions.MASKS[name]
    mask = language.core._unwrap_if_constexpr(given.get(position, given.get(keyword)))
    count_elements(generator, arm, True if mask is None else mask, accessed, name == "where")


def truth(generator: Any, value: Any) -> Any:
    semantic = generator.semantic
    return semantic.cast(semantic.to_tensor(value), import_module("triton.language").int1)


def count_elements(
    generator: Any, arm: kernels.Arm, mask: Any, accessed: Any, is_choice: bool = False
) -> None:
    mask = truth(generator, mask)
    if place.get().per_thread and not mask.type.is_block():
        count_threads(generator, arm, mask)
    elif place.get().per_thread or not counts_masks.get():
        emit(generator, arm.void())
    else:
        shape = [int(length) for length in accessed.shape]
        # In a layout of its own, a costly condition would be worked out there and then moved. What
        # a load gives must have no other use, or it would not go straight to a matrix product.
        is_led = is_choice and shape == [int(length) for length in mask.shape]
        leads = [accessed] if is_led else []
        triton_masks.mark_elements(generator.builder, arm, math.prod(shape), mask, *leads)


def count_threads(generator: Any, arm: kernels.Arm, condition: Any) -> None:
    builder = generator.builder
    if place.get().per_thread != "map_elementwise":
        text = EITHER.format(true=arm.mark(True), false=arm.mark(False))
        assemble(builder, text, condition)
        return
    choice, after = builder.create_if_op([], condition.handle, True), builder.get_insertion_point()
    for block, is_true in [(choice.get_then_block(), True), (choice.get_else_block(), False)]:
        builder.set_insertion_point_to_start(block)
        emit(generator, arm.mark(is_true))
    builder.restore_insertion_point(after)
