import pytest
from checkouts import commit


@pytest.fixture
def project(repo, monkeypatch):
    """A repository with one commit, and none of this machine's git config."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.invalid")
    repo.git("init", "--initial-branch=main")
    commit(repo, ".", **{"a.txt": "one\n"})
    return repo


@pytest.fixture
def keeping(project):
    """The project's worktrees outlast their runs."""
    project.write(".git/info/exclude", "maestro.config.yaml\n")
    project.write("maestro.config.yaml", "keep_worktrees: true\n")
