"""Runs a compiler's hook straight after that compiler has been imported."""

from __future__ import annotations

import sys
from _thread import get_ident
from importlib import import_module
from importlib.machinery import SourceFileLoader

# Importing `typing` would slow down the start of every process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

HOOKS = {
    "triton": "for_triton",
    "numba.cuda": "for_numba",
    "numba_cuda_mlir.cuda": "for_numba_mlir",
    "cupy": "for_cupy_generated",
    "cupy.cuda.compiler": "for_cupy",
    "cupyx.jit._interface": "for_cupy_jit",
}


class Watcher:
    """Has the other finders find a compiler, and adds to what its loader does."""

    def __init__(self) -> None:
        # numba-cuda's finder asks all the finders again.
        self.asking: set[int] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in HOOKS or get_ident() in self.asking:
            return None
        self.asking.add(get_ident())
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (it.find_spec(name, path, target) for it in finders)), None)
        finally:
            self.asking.remove(get_ident())
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = Hooking(spec.loader.name, spec.loader.path)
        return spec


class Hooking(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        try:
            import_module(f"{__name__}.{HOOKS[self.name]}").install(module)
        except Exception as error:
            reason = f"lanecount does not know this release of it ({error!r})"
            import_module(f"{__name__}.session").note(self.name, reason)


def install() -> None:
    sys.meta_path.insert(0, Watcher())
