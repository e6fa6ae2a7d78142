"""Tells lanecount of each kernel function, and makes the marks that refer to it."""

import ast
import copy
import functools
import hashlib
import json
import os
import tempfile
import tokenize
from collections.abc import Callable
from dataclasses import asdict, dataclass
from types import CodeType

from . import regions, session

# A comment in PTX, followed by an outline's name and a region's number.
MARK = "// lanecount-mark "


@dataclass(frozen=True)
class Kernel:
    """A function that lanecount has the outline of."""

    name: str
    outline: str
    kinds: tuple[type, ...]

    def mark(self, function: ast.FunctionDef, make: Callable[[str], ast.stmt]) -> None:
        """Marks a compiler's own tree of the function. `make` gets each mark's text."""
        if kinds_in(function) != self.kinds:
            reason = "what was compiled is not what its file holds"
            session.note(self.name, reason, [self.outline])
            return
        regions.cut(function, lambda region: make(f"{MARK}{self.outline} {region}"))


def kinds_in(function: ast.FunctionDef) -> tuple[type, ...]:
    return tuple(map(type, regions.statements(function)))


def outlines_in(ptx: str) -> set[str]:
    return {rest.split()[0] for rest in ptx.split(MARK)[1:]}


def declare(function: object) -> Kernel | None:
    """`None` for a function that is not to be measured, or cannot be."""
    code = getattr(function, "__code__", None)
    if code is None or not session.selects(code.co_filename):
        return None
    try:
        return declare_at(code.co_filename, source_of(code), code.co_firstlineno, code.co_name)
    except Exception as error:
        session.note(code.co_name, f"it could not be marked: {error}")
        return None


def source_of(code: CodeType) -> str:
    with tokenize.open(code.co_filename) as file:
        return file.read()


def find(module: ast.Module, first_line: int, name: str) -> ast.FunctionDef:
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef):
            start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if (start, node.name) == (first_line, name):
                return node
    raise LookupError("its file has no `def` for it")


@functools.lru_cache(maxsize=8)
def parse(source: str) -> ast.Module:
    return ast.parse(source)


@functools.cache
def declare_at(path: str, source: str, first_line: int, name: str) -> Kernel:
    return declare_tree(path, find(parse(source), first_line, name))


def declare_tree(path: str, function: ast.FunctionDef) -> Kernel:
    same_text = (
        session.FOLDER / "texts" / digest(repr([function.name, *map(ast.dump, function.body)]))
    )
    same_text.mkdir(parents=True, exist_ok=True)
    # torch.compile copies the user's kernels into the files that it generates.
    is_generated = path.startswith(os.environ.get("TORCHINDUCTOR_CACHE_DIR", os.devnull))
    originals = os.listdir(same_text) if is_generated else []
    if len(originals) == 1:
        return Kernel(function.name, originals[0], kinds_in(function))

    found = regions.cut(copy.deepcopy(function), lambda _: ast.Pass())
    fields = {"name": function.name, "path": os.path.abspath(path), "regions": found}
    outline = json.dumps(fields, default=asdict)
    with tempfile.NamedTemporaryFile("w", dir=session.FOLDER, delete=False) as file:
        file.write(outline)
    os.replace(file.name, session.FOLDER / "outlines" / digest(outline))
    if not is_generated:
        (same_text / digest(outline)).touch()
    return Kernel(function.name, digest(outline), kinds_in(function))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
