"""The cookbook's recipes, taken from its page and really run."""

import json
import os
import re
import shutil
import sys

import pytest

from harness import CHECKOUT, at

RECIPES = dict(
    re.findall(r"^`(\S+)`:\n\n```yaml\n(.*?)^```$", (CHECKOUT / "docs/cookbook.md").read_text(), re.M | re.S)
)
MAKEFILE = f"""test:
\t{sys.executable} -m unittest discover -s tests
stage unstage publish:
\techo $@ $$VERSION >> ../made
"""
TEST = """
    import os, unittest

    class Shop(unittest.TestCase):
        def test_works(self):
            self.assertFalse(os.path.exists("broken"))
"""

pytestmark = pytest.mark.skipif(not (shutil.which("make") and shutil.which("jq")), reason="needs make and jq")


@pytest.fixture
def repo(repo):
    for name, text in RECIPES.items():
        repo.write(f".maestro/workflows/{name}", text.encode())
    repo.write("Makefile", MAKEFILE.encode())
    repo.write("tests/test_shop.py", TEST)
    repo.write(".gitignore", "__pycache__/\n")
    repo.git("init", "-q")
    repo.git("config", "user.name", "test")
    repo.git("config", "user.email", "owner@example.com")
    commit(repo)
    return repo


def commit(repo, folder="."):
    repo.git("-C", folder, "add", "-A")
    repo.git("-C", folder, "commit", "-qm", "Work")


def made(repo):
    return (repo.root.parent / "made").read_text().splitlines()


def test_every_recipe_is_strictly_valid(repo):
    assert repo.call("validate", "--strict", ".maestro/workflows")["files"] == len(RECIPES) == 4


@pytest.mark.parametrize(("second", "ending"), [("approve", "done"), ("reject", "failed")])
def test_a_release_needs_two_people_and_always_cleans_up(repo, second, ending):
    repo.verb("init", "--workflow", "release", "--input", "version=2.1")
    repo.write("CHANGELOG.md", "2.1\n")
    assert "1 passed" in repo.complete("notes", "--exec")["prompt"]
    at(repo.choose("approval", "approve", None, "--exec"), "approval")
    repo.git("config", "user.email", "qa@example.com")
    assert repo.choose("approval", second, None, "--exec")["action"] == ending
    assert made(repo) == ["stage", *["publish 2.1"] * (ending == "done"), "unstage"]


def test_a_red_commit_is_mended_and_the_next_one_waited_for(repo, monkeypatch):
    repo.git("init", "-q", "--bare", "../remote")
    repo.git("remote", "add", "origin", "../remote")
    repo.write("../bin/gh", '#!/bin/sh\ncat "../ci-$4" 2>/dev/null || echo []\n')
    (repo.root.parent / "bin/gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo.root.parent / 'bin'}:{os.environ['PATH']}")

    def report(*runs):
        rows = [{"status": "completed" if ending else "queued", "conclusion": ending} for ending in runs]
        repo.write(f"../ci-{repo.git('rev-parse', 'HEAD').strip()}", json.dumps(rows))

    report("success", "failure")
    at(repo.verb("init", "--workflow", "green", "--exec"), "mend")
    repo.write("mended.txt", "x")
    commit(repo)
    report("success", "")
    assert repo.complete("mend", "--exec")["action"] == "sleep"
    report("success", "skipped")
    assert repo.verb("reset", "--step", "ci", "--exec")["action"] == "done"  # to spare the minute until its next look


def test_a_migration_goes_on_past_a_file_that_fails(repo):
    files = [f"src/part {number}.py" for number in range(int(os.environ.get("MAESTRO_FILES", "10")))]
    for file in files:
        repo.write(file, "import old_client\n")
    commit(repo)
    action, due = repo.verb("init", "--workflow", "migrate", "--exec"), []
    while action["action"] != "ask_gate":
        due += action.get("agents") or [action] * (action["action"] == "run_agent")
        worker = due.pop(0)
        file = file_of(worker, repo)
        if file != files[3]:
            repo.write(file, "import new_client\n")
        action = repo.complete(worker["step"], "--exec")
    assert at(action, "approval") and f"Not migrated:\n  - {files[3]}" in action["prompt"]
    assert repo.choose("approval", "keep")["action"] == "done"
    repo.git("commit", "-qam", "Migrate")
    assert repo.verb("verify", "--commit", "HEAD")["ok"]


def file_of(worker, repo):
    prompt = (repo.root / worker["prompt_file"]).read_text() if worker.get("prompt_file") else worker["prompt"]
    return re.search("Move (.*) from", prompt)[1]


def test_a_nightly_job_stops_at_its_budget_and_then_waits_for_the_morning(repo):
    folder = repo.verb("init", "--workflow", "nightly", "--exec")["cwd"]
    repo.write(f"{folder}/broken", "x")
    held = repo.complete("update", "--exec", "--telemetry", '{"cost_usd": 3.5}', summary="First try.")
    assert held["synthesized"] == "budget"
    at(repo.answer(held, "continue"), "update")
    (repo.root / folder / "broken").rename(repo.root / folder / "requirements.txt")
    commit(repo, folder)
    gate = repo.complete("update", "--exec", "--telemetry", '{"cost_usd": 1}', summary="Updated two.")
    assert "Updated two." in gate["prompt"] and "requirements.txt" in gate["prompt"] and gate["until"]
    assert repo.answer(gate, "keep")["action"] == "done"
    assert repo.verb("verify", "--commit", "nightly/s")["ok"]
