"""The squad to its end, in real processes of the engine as users get it."""

from pathlib import Path

import pytest
from wishlist import BUILD_PAGE, MEND_API, UNASKED, Shop, fixes, writes

from installs import upgrade_from_format_1


def test_what_pip_installs_runs_it(tmp_path, programs):
    shop = Shop(tmp_path, UNASKED)
    shop.program = [programs / "maestroctl"]
    assert shop.run("Add a wishlist", code=0)["outputs"]["quality_gate"] == "passed in round 1"
    assert shop.call("verify", "--all")["ok"]


@pytest.mark.parametrize("flags", [[], ["--reload"]])
def test_a_project_of_format_1_upgrades_between_two_milestones(tmp_path, flags):
    """The first has left a fault for the quality gate to find. With --reload, the run takes on today's workflow."""
    shop = Shop(tmp_path, parts={"triage": [fixes(backend=["F1"])], MEND_API: [writes("api.txt", "good")]})
    upgrade_from_format_1(shop, Path(__file__).with_name("format-1-project.txt"), "s")
    assert shop.run(*flags, code=0)["outputs"]["quality_gate"] == "passed in round 2"
    assert shop.steps()[0] == BUILD_PAGE and shop.verb("verify", "--require", "approval.approve")["ok"]
