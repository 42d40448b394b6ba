from fixtures import *  # noqa: F403
from tiers import pytest_ignore_collect  # noqa: F401
