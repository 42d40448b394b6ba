import pytest

from maestroctl.driver import family as families


@pytest.fixture
def family():
    with families.kept() as kept:
        yield kept
