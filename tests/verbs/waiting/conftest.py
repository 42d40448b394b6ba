import pytest

from moved_clock import MovedClock


@pytest.fixture
def clock(monkeypatch):
    return MovedClock(monkeypatch)
