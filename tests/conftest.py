import pytest

from harness import Repo


@pytest.fixture
def repo(tmp_path):
    """A scratch project. Its calls go through the real command line, inside this process."""
    return Repo(tmp_path.resolve() / "project")
