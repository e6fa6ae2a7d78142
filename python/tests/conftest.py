import pytest

pytest.register_assert_rewrite("project")
collect_ignore = ["projects"]
