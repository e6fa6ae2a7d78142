"""Tells lanecount of each kernel function, and makes the marks that refer to it."""

import ast
import contextlib
import functools
import hashlib
import json
import os
import sys
import tokenize
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any

from . import conditions, regions, session

# A comment in PTX, followed by an outline's name and a region's number.
MARK = "// lanecount-mark "
# The same for a condition that turns out not to be countable.
VOID = "// lanecount-void "


@dataclass(frozen=True)
class Arm:
    """A condition's true one. The false one has the next number."""

    outline: str
    number: int

    def mark(self, is_true: bool) -> str:
        return f"{MARK}{self.outline} {self.number + (not is_true)}"

    def void(self) -> str:
        return f"{VOID}{self.outline} {self.number}"


@dataclass(frozen=True)
class Kernel:
    """A function that lanecount has the outline of."""

    name: str
    outline: str
    kinds: tuple[str, ...]
    arms: tuple[Arm, ...]

    def mark(self, function: ast.FunctionDef, make: Callable[[str], ast.stmt]) -> bool:
        """Marks a compiler's own tree of the function, if it can. `make` gets each mark's text."""
        if kinds_in(function) != self.kinds:
            return self.refuse()
        regions.cut(function, lambda region: make(f"{MARK}{self.outline} {region}"))
        return True

    def refuse(self) -> bool:
        session.note(self.name, "what was compiled is not what its file holds", [self.outline])
        return False


def kinds_in(function: ast.FunctionDef) -> tuple[str, ...]:
    return tuple(type(it).__name__ for it in regions.statements(function))


def outlines_in(ptx: str) -> set[str]:
    return {rest.split()[0] for rest in ptx.split(MARK)[1:]}


def declare(function: object, has_conditions: bool = False) -> Kernel | None:
    """`None` for a function that is not to be measured, or cannot be."""
    code = getattr(function, "__code__", None)
    if code is None or not session.selects(code.co_filename):
        return None
    try:
        place = code.co_firstlineno, code.co_name
        return declare_at(code.co_filename, source_of(code), *place, has_conditions)
    except Exception as error:
        session.note(code.co_name, f"it could not be marked: {error}")
        return None


def source_of(code: CodeType) -> str:
    """With its own line endings, which are part of a file's digest."""
    with open(code.co_filename, "rb") as file:
        encoding, _ = tokenize.detect_encoding(file.readline)
        file.seek(0)
        return file.read().decode(encoding)


def find(module: ast.Module, first_line: int, name: str) -> ast.FunctionDef:
    for node in regions.statements(module):
        if isinstance(node, ast.FunctionDef):
            start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if (start, node.name) == (first_line, name):
                return node
    raise LookupError("its file has no `def` for it")


@functools.lru_cache(maxsize=8)
def parse(source: str) -> ast.Module:
    return ast.parse(source)


@functools.cache
def declare_at(path: str, source: str, first_line: int, name: str, has_conditions: bool) -> Kernel:
    """Descriptions are kept between runs. Making a library's would add seconds to its import."""
    kept = session.FOLDER / "kept" / "descriptions" / digest(repr((path, name, has_conditions)))
    stamp = [digest(source), first_line, session.maker(), sys.version]
    with contextlib.suppress(OSError, ValueError):
        stamp_then, description = json.loads(kept.read_bytes())
        if stamp_then == stamp:
            return register(path, source, description)
    description = describe(find(parse(source), first_line, name), has_conditions)
    with contextlib.suppress(OSError):
        session.write_atomically(kept, json.dumps([stamp, description]))
    return register(path, source, description)


def declare_tree(path: str, source: str, function: ast.FunctionDef) -> Kernel:
    return register(path, source, describe(function, has_conditions=False))


def describe(function: ast.FunctionDef, has_conditions: bool) -> dict[str, Any]:
    found = regions.cut(regions.with_own_statements(function), lambda _: ast.Pass())
    return {
        "name": function.name,
        "regions": [vars(region) for region in found],
        "conditions": [it.line for it in conditions.find(function)] if has_conditions else [],
        "kinds": kinds_in(function),
        "body": digest(repr([function.name, *map(ast.dump, function.body)])),
    }


def register(path: str, source: str, description: dict[str, Any]) -> Kernel:
    def kernel(outline: str) -> Kernel:
        first, count = len(description["regions"]), len(description["conditions"])
        arms = tuple(Arm(outline, first + 2 * index) for index in range(count))
        return Kernel(description["name"], outline, tuple(description["kinds"]), arms)

    same_text = session.FOLDER / "texts" / description["body"]
    same_text.mkdir(parents=True, exist_ok=True)
    # torch.compile copies the user's kernels into the files that it generates.
    is_generated = path.startswith(os.environ.get("TORCHINDUCTOR_CACHE_DIR", os.devnull))
    originals = os.listdir(same_text) if is_generated else []
    if len(originals) == 1:
        return kernel(originals[0])

    # Counters tell the digest of their file, so any edit there has to give the outline another name.
    outline = json.dumps({**description, "path": os.path.realpath(path), "text": digest(source)})
    session.write_atomically(session.FOLDER / "outlines" / digest(outline), outline)
    if not is_generated:
        (same_text / digest(outline)).touch()
    return kernel(digest(outline))


def digest(text: str, length: int = 16) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
