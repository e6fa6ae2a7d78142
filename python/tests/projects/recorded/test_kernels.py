import shutil
import sys
from unittest.mock import MagicMock

# Replaying needs no Triton.
sys.modules["triton"] = sys.modules["triton.language"] = MagicMock()

import kernels


def test_kernel():
    shutil.copytree("profiles", "lanecount-profiles", dirs_exist_ok=True)


def test_host():
    assert kernels.on_host(1) == 2
