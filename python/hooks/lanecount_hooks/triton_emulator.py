"""Runs Triton's kernels on the emulator, with tensors in the host's memory."""

import ctypes
import os
import struct
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any

from . import session

# The newest whose matrix products need no instruction that the emulator lacks is sm_89. This one
# has the most shared memory.
ARCH = "sm_80"
FAT_BINARY = 0xBA55ED50


def install() -> None:
    nvidia = import_module("triton.backends.nvidia.driver")
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (sys.modules["triton.runtime.driver"], "_create_driver", create_driver),
        (nvidia.CudaLauncher, "__call__", launch),
    ]
    session.wrap_all(hooks)


def image_of(ptx: str) -> bytes:
    """The emulator runs PTX. As a fat binary, that gets no counters on its way there."""
    text = ptx.encode() + b"\0"
    return struct.pack("<IHHQ", FAT_BINARY, 1, 16, len(text)) + text


def create_driver(_original: Any) -> Any:
    """Triton's own asks PyTorch for the device and the stream."""
    nvidia, cuda = import_module("triton.backends.nvidia.driver"), ctypes.CDLL("libcuda.so.1")
    arch = os.environ.get("LANECOUNT_EMULATOR_ARCH", ARCH).split(",")[0]
    # A device is the newest that the program has PTX for, and Triton asks for its limits first.
    empty, context = (
        image_of(f".version 8.0\n.target {arch}\n.address_size 64\n"),
        ctypes.c_void_p(),
    )
    cuda.cuInit(0)
    cuda.cuLibraryLoadData(ctypes.byref(ctypes.c_void_p()), empty, None, None, 0, None, None, 0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)

    driver = nvidia.CudaDriver.__new__(nvidia.CudaDriver)
    vars(driver).update(
        utils=nvidia.CudaUtils(),
        launcher_cls=nvidia.CudaLauncher,
        get_current_device=lambda: 0,
        set_current_device=lambda _device: None,
        get_current_stream=lambda _device=0: 0,
        get_device_capability=lambda _device=0: divmod(int(arch.removeprefix("sm_")), 10),
        get_active_torch_device=lambda: import_module("torch").device("cpu"),
        get_benchmarker=lambda: time_once,
    )
    return driver


def time_once(run: Callable[[], None], quantiles: Sequence[float]) -> list[float]:
    """The emulator's times say nothing of a GPU's, so more runs would add nothing."""
    start = time.perf_counter()
    run()
    return [1000 * (time.perf_counter() - start)] * len(quantiles)


def launch(original: Any, *args: Any) -> None:
    """Lends the emulator the memory of PyTorch's tensors. It still catches an access outside them."""
    cuda = ctypes.CDLL("libcuda.so.1")
    with ExitStack() as loans:
        for storage in storages_in(args):
            start = ctypes.c_void_p(storage.data_ptr())
            if cuda.cuMemHostRegister_v2(start, ctypes.c_size_t(storage.nbytes()), 0) == 0:
                loans.callback(cuda.cuMemHostUnregister, start)
        original(*args)
        cuda.cuCtxSynchronize()


def storages_in(value: Any) -> Iterator[Any]:
    if hasattr(value, "untyped_storage"):
        yield value.untyped_storage()
    elif isinstance(value, tuple):
        for item in value:
            yield from storages_in(item)
    # A tensor descriptor, or a tensor that Triton takes for another type.
    elif hasattr(value, "base"):
        yield from storages_in(value.base)
