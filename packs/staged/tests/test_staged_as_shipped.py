"""`staged` to its end, in real processes of the engine as users get it."""

import pytest
from stagehands import PACK

from harness import at
from installs import upgrade_from_format_1


def test_what_pip_installs_runs_it(repo, stage, programs):
    repo.program = [programs / "maestroctl"]
    assert stage.to_the_work()["action"] == "done" and stage.commits() == ["Add hello.txt"]
    assert repo.verb("verify", "--require", "plan-approval.approve")["ok"]


@pytest.mark.parametrize("keeps_workflows", [False, True])
def test_a_project_of_format_1_upgrades_between_two_tasks(repo, stage, keeps_workflows):
    upgrade_from_format_1(repo, PACK / "tests/format-1-project.txt", "s", keeps_workflows=keeps_workflows)
    question = at(stage.go(repo.verb("init", "--exec")), "question")
    assert "HEAD has moved" in question["prompt"]  # by the commit of the upgrade
    ending = stage.choose(question, "answer", "Go on from there.")
    assert ending["action"] == "done", ending
    assert stage.commits() == ["Install Maestro", "Add hello.txt", "Upgrade Maestro", "Add bye.txt"]
    assert repo.verb("verify", "--require", "plan-approval.approve")["ok"]
