import multiprocessing

import kernels
import pytest
from arrays import zeros


def choose(is_first):
    y = zeros(1)
    kernels.choose[(1,)](y, is_first)
    return int(y.read()[0])


def test_first():
    assert choose(True) == 1


def test_second():
    assert choose(False) == 2


def test_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(choose, [False]) == [2]


def test_installed():
    from installed import fill

    fill[(1,)](zeros(1))


def test_assertion():
    y = zeros(1)
    with pytest.raises(RuntimeError):
        kernels.checked[(1,)](y, 9, num_warps=1)
        y.read()
