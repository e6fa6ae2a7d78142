import pytest

pytest.register_assert_rewrite("project")
collect_ignore = ["projects"]


@pytest.fixture
def device(monkeypatch: pytest.MonkeyPatch) -> None:
    """Kernels run on the GPU if there is one, and else on the emulator."""
    from project import HAS_GPU

    monkeypatch.setenv("LANECOUNT_EMULATE", "0" if HAS_GPU else "1")
