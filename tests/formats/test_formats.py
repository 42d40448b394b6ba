"""What earlier releases wrote, every later one must open. If these fail, mend the engine and never the fixture."""

import json

import pytest

from formats.shop import AWKWARD, STOCK, finish
from formats.stored import HERE, lay_down, within
from harness import at

FIXTURES = sorted(file.parent for file in HERE.glob("*/seen.json"))


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def fixture(request, repo):
    lay_down(request.param / "project", repo)
    return request.param


def files(repo, folder):
    return {path: path.read_bytes() for path in (repo.root / ".maestro" / folder).rglob("*") if path.is_file()}


def test_there_is_a_fixture():
    assert {"format-1", "format-2"} <= {folder.name for folder in FIXTURES}


def test_it_says_what_it_said_and_looking_changes_nothing(fixture, repo):
    before = files(repo, "runs")
    for line, then in json.loads((fixture / "seen.json").read_text()).items():
        assert within(repo.call(*line.split()), then) == then, line
    assert repo.call("next", "--slug", "finished")["outputs"] == {"size": 3, "tag": "v1"}
    for slug in ("finished", "midway"):
        assert "Smaller, please." in repo.raw("log", "--slug", slug).stdout
        assert repo.raw("explain", "--slug", slug).code == 0
    assert files(repo, "runs") == before


def test_its_histories_replay(fixture, repo):
    runs = repo.call("verify", "--all", "--require", "approval.approve")["runs"]
    assert [(run["slug"], run["status"]) for run in runs] == [("finished", "done"), ("midway", "running")]


def test_the_run_that_is_midway_can_be_finished(fixture, repo):
    prompt = at(repo.call("next", "--slug", "midway"), "build[till]/part/code")["prompt"]
    assert all(text in prompt for text in ("It rounds twice.", "The worker timed out.", "Keep the old till working."))
    assert finish(repo, "midway")["outputs"] == {"size": 3, "tag": "v1"}
    assert repo.call("verify", "--slug", "midway", "--require", "done")["ok"]
    planned = repo.call("status", "--slug", "midway", "--json")["steps"]["plan"]["outputs"]
    assert planned == {"size": 3, "risky": False, **AWKWARD}


def test_its_runs_can_be_forked(fixture, repo):
    before = files(repo, "runs/finished")
    repo.call("fork", "--slug", "finished", "--step", "build", "--as", "again", "--on-top")
    assert finish(repo, "again")["outputs"] == {"size": 3, "tag": "v1"}
    assert repo.call("verify", "--slug", "again", "--require", "done")["ok"] and files(repo, "runs/finished") == before


def test_its_memory_goes_on_and_the_engine_still_knows_its_own_lines(fixture, repo):
    assert repo.call("memory", "consolidate")["trusted"] == [{"domain": "api", "key": "empty-cart"}]
    lesson = {"domain": "api", "key": "retry", "text": "Retry on 429 too.", "authoritative": True}
    repo.write(".maestro/memory/incoming/later.json", json.dumps({"slug": "later", "lessons": [lesson]}))
    repo.call("memory", "consolidate")
    page = (repo.root / ".maestro/memory/knowledge/api.md").read_text()
    assert all(text in page for text in ("A person wrote this line.", "429", "an empty cart")) and "503" not in page


def test_its_manifest_keeps_the_choice(fixture, repo):
    report = repo.call("install", "--dry-run", "--json")
    chosen = [report[key] for key in ("hosts", "stacks", "hooks", "mcp", "edited")]
    assert chosen == [["claude-code", "codex"], ["go"], True, True, []]


def test_its_manifest_tells_what_was_installed_from_what_is_the_users(fixture, repo):
    theirs = {**files(repo, "runs"), **files(repo, "memory")}
    assert all((repo.root / path).exists() for path in STOCK)
    repo.call("uninstall", "--json")
    assert [path for path in STOCK if (repo.root / path).exists()] == []
    assert {**files(repo, "runs"), **files(repo, "memory")} == theirs
    assert sorted(path.name for path in files(repo, "workflows")) == ["part.yaml", "ship.yaml"]
