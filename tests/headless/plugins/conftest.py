import pytest

from maestroctl.system.processes import tree


@pytest.fixture
def processes():
    with tree.supervised() as kept:
        yield kept
