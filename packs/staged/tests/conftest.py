import pytest
from stagehands import Stage


@pytest.fixture
def stage(repo, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    return Stage(repo)
