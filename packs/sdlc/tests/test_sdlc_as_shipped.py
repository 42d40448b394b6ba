"""`sdlc-main` to its end, in real processes of the engine as users get it."""

from pathlib import Path

import pytest
from builders import isolate_git
from crew import Crew, configure, seed_all
from designers import lead, resume

from installs import upgrade_from_format_1


def finish(repo, action):
    done = lead(repo, action, Crew(repo))
    assert done["action"] == "done", done
    assert repo.git("log", "--format=%s", "main..feature/cart-shop").splitlines() == ["Build TC-02", "Build TC-01"]
    assert repo.call("verify", "--slug", "cart", "--require=design/approval.approve", "--require=done")["ok"]


def test_what_pip_installs_runs_it(repo, programs, monkeypatch):
    isolate_git(monkeypatch)
    repo.program = [programs / "maestroctl"]
    seed_all(repo.root, "shop")
    configure(repo.root, "shop")
    finish(repo, resume(repo, "cart", "--workflow", "sdlc-main", "--input", "requirement=Save carts", "--mode=auto"))


@pytest.mark.parametrize("keeps_workflows", [False, True])
def test_a_project_of_format_1_upgrades_between_two_tasks(repo, monkeypatch, keeps_workflows):
    isolate_git(monkeypatch)
    export = Path(__file__).with_name("format-1-project.txt")
    upgrade_from_format_1(repo, export, "cart", keeps_workflows=keeps_workflows)
    finish(repo, resume(repo, "cart"))
