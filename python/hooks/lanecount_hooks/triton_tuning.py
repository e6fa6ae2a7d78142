"""Triton's autotuner: its trials get kernels of their own, and its timings are kept between runs."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from . import session, triton_cache

is_trial: ContextVar[bool] = ContextVar("is_trial", default=False)


def install() -> None:
    tuner = import_module("triton.runtime.autotuner").Autotuner
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (import_module("triton.runtime.jit"), "compute_cache_key", compute_cache_key),
        (tuner, "check_disk_cache", pass_over_disk_cache),
        (tuner, "_bench", bench),
    ]
    session.wrap_all(hooks)


def compute_cache_key(original: Any, *args: Any, **kwargs: Any) -> Any:
    key = original(*args, **kwargs)
    return f"{key}-trial" if is_trial.get() else key


def pass_over_disk_cache(_original: Any, _self: Any, _key: Any, _configs: Any, tune: Any) -> bool:
    """The user's cache must get no choice that was timed with counters."""
    tune()
    return False


def bench(original: Any, self: Any, *args: Any, config: Any, **kwargs: Any) -> Any:
    """A configuration whose time is known is still launched once, so that each run covers alike."""
    cache = triton_cache.manager_without_sources(*identity(self, config, kwargs))
    measure = self.do_bench

    def recall(launch: Callable[[], None], *args: Any, **kwargs: Any) -> Any:
        if stored := cache.get_file("timing"):
            launch()
            with open(stored) as file:
                return json.load(file)
        timing = measure(launch, *args, **kwargs)
        cache.put(json.dumps(timing, default=float), "timing")
        return timing

    # The program's own way of timing may measure anything.
    self.do_bench = measure if self._do_bench else recall
    before = is_trial.set(True)
    try:
        return original(self, *args, config=config, **kwargs)
    finally:
        is_trial.reset(before)
        self.do_bench = measure


def identity(tuner: Any, config: Any, keywords: dict[str, Any]) -> list[object]:
    """What the autotuner tells its choices apart by, with the kernel, the compiler and the GPU."""
    runtime, function = import_module("triton.runtime"), tuner.fn
    while not isinstance(function, runtime.JITFunction) and hasattr(function, "fn"):
        function = function.fn
    given = {**tuner.nargs, **keywords}
    values = [str(given.get(name)) for name in tuner.keys]
    types = [str(it.dtype) for it in given.values() if hasattr(it, "dtype")]
    compiler, target = runtime.cache.triton_key(), runtime.driver.active.get_current_target()
    return [getattr(function, "cache_key", function), str(config), values, types, compiler, target]
