"""Builds `extension.cu` with `load_inline`. PyTorch's own headers would take a minute."""

import ctypes
import os

import torch
from torch.utils.cpp_extension import load_inline

source = f'#include "{os.path.abspath("extension.cu")}"'
path = load_inline(
    "extension",
    cpp_sources="",
    cuda_sources=source,
    build_directory=os.getcwd(),
    is_python_module=False,
    no_implicit_headers=True,
)
values = torch.zeros(64, device="cuda", dtype=torch.int32)
ctypes.CDLL(path)._Z6launchl(ctypes.c_long(values.data_ptr()))
print(values.sum().item())
