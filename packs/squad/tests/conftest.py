"""Lets the tests import the pack's modules, and the stage on which the engine's tests run real hosts."""

import sys
from pathlib import Path

from harness import CHECKOUT

sys.path += [str(Path(__file__).parents[1] / "commands"), str(CHECKOUT / "tests/e2e/hosts")]
