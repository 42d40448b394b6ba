import pytest

from fixtures import *  # noqa: F403
from tiers import pytest_ignore_collect  # noqa: F401


@pytest.fixture(autouse=True, scope="module")
def _with_forked_scripts(forked_scripts):
    """Each pack's `test_*_as_shipped.py` has them as real processes."""
