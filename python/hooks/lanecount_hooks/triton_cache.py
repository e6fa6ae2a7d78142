"""Keeps Triton's kernels between runs, apart from the user's own cache. `cache.rs` bounds it.

Triton's key tells a kernel's text, but its counters also depend on the files of all that it calls,
and those are known only after compiling. So a key has variants, each with a list of its `sources`.
"""

import contextlib
import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from . import kernels, session

# The sources that this process has: an outline for each function, or its file if that is left out.
defined: set[str] = set()


def manager_for(key: str) -> Any:
    """Even if the program has chosen a folder or a remote cache since the run began."""
    cache = import_module("triton.runtime.cache")
    manager = cache.FileCacheManager.__new__(cache.FileCacheManager)
    manager.key = cache._base32(key)
    # PyTorch looks for a kernel's files there.
    link = session.FOLDER / "triton" / manager.key
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        with contextlib.suppress(FileExistsError):
            link.symlink_to(variant_of(manager.key))
    folder = link.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    manager.cache_dir, manager.lock_path = str(folder), str(folder / "lock")
    return manager


def variant_of(key: str) -> Path:
    variants = (session.FOLDER / "kept" / "triton" / key).resolve()
    for variant in variants.glob("*"):
        if (sources := sources_in(variant)) is not None and sources <= defined:
            return variant
    (session.FOLDER / "grew").touch()
    return variants / os.urandom(8).hex()


def sources_in(entry: Path) -> set[str] | None:
    """`None` if it is not finished."""
    try:
        return set(os.fsdecode((entry / "sources").read_bytes()).split("\0")) - {""}
    except OSError:
        return None


def keep(manager: Any, sources: Iterable[str]) -> None:
    """Offers a finished entry to later runs."""
    with contextlib.suppress(OSError):
        manager.put(os.fsencode("\0".join(sources)), "sources")


def manager_without_sources(*key: object) -> Any:
    """For single files, which are written atomically: launchers, and an autotuner's timings."""
    manager = manager_for(kernels.digest(repr((session.maker(), *key)), length=64))
    if not manager.has_file("sources"):
        keep(manager, [])
    return manager
