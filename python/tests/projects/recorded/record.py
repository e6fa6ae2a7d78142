"""Records `profiles`, on a GPU: `lanecount run --jit -o profiles -- python record.py`."""

import importlib
import sys

import torch

# The profile then names the kernels' file in whatever folder it is read from.
sys.path.insert(0, "/proc/self/cwd")
kernels = importlib.import_module("kernels")
kernels.choose[(2,)](torch.empty(1, device="cuda", dtype=torch.int32), 5, NEGATE=False)
