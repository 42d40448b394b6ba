"""These tests talk to a scripted model over HTTP, so they run only inside the jail. test_jailed.py takes them there.

To run one file yourself:  python3 tests/e2e/hosts/jail.py "$(command -v pytest)" tests/e2e/jailed/FILE
"""

import pytest

from e2e.hosts import jail
from maestroctl.headless.chat.http_client import CancellableHttp

collect_ignore_glob = ["*.py"] * (not jail.is_inside())


@pytest.fixture(autouse=True)
def only_in_the_jail():
    """A file that is named on the command line is collected anyway."""
    assert jail.is_inside(), __doc__


@pytest.fixture
def pauses(monkeypatch):
    """Each pause that the client would have made."""
    made = []
    monkeypatch.setattr(CancellableHttp, "pause", lambda line, seconds: made.append(seconds))
    return made
