"""The skills and shell scripts that we ship, judged by the tools of their formats."""

import pytest

from harness import CHECKOUT, shipped
from maestroctl.features.install import launchers
from oracles import shellcheck, skill_faults

SKILLS = sorted(folder for folder in shipped("skills/*") if folder.is_dir() and folder.name not in ("roles", "agents"))


@pytest.mark.parametrize("folder", SKILLS, ids=lambda folder: folder.name)
def test_a_skill_keeps_to_the_specification(folder):
    assert skill_faults(folder) == ""


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_scripts_pass_shellcheck(shell):
    """What POSIX has, bash 3.2 has."""
    assert shellcheck((CHECKOUT / "install.sh").read_text(), shell) == ""
    assert shellcheck(launchers.WRAPPER_TEXT.decode(), shell) == ""
