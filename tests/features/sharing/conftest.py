import shutil

import pytest
from shared_packs import PACK, Origin


@pytest.fixture(autouse=True)
def _no_host(tmp_path, monkeypatch):
    """A PATH with what the packs here need, and no host."""
    (tmp_path / "bin").mkdir()
    for name in ("git", "sh", "cat", "echo", "sed", "wc", "test"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.fixture
def origin(tmp_path):
    made = Origin(tmp_path / "the origin")
    made.publish(PACK)
    return made


@pytest.fixture
def project(repo):
    """A project that is used with Claude Code, and in which `install` has not been run."""
    repo.git("init")
    repo.write("CLAUDE.md", "")
    return repo
