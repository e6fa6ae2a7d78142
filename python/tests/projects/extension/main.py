"""Runs `extension.cu` from the library that is named, or else builds it with `load_inline`.

PyTorch's own headers would take a minute to compile, so the call goes through `ctypes`.
"""

import ctypes
import os
import sys

import torch
from torch.utils.cpp_extension import load_inline


def build() -> str:
    return load_inline(
        "extension",
        cpp_sources="",
        cuda_sources=f'#include "{os.path.abspath("extension.cu")}"',
        build_directory=os.getcwd(),
        is_python_module=False,
        no_implicit_headers=True,
    )


library = ctypes.CDLL(sys.argv[1] if sys.argv[1:] else build())
values = torch.zeros(64, device="cuda", dtype=torch.int32)
library._Z6launchl(ctypes.c_long(values.data_ptr()))
print(values.sum().item())
