"""Stored proof holds in every later release. If these fail, mend the engine and never the fixture."""

import json

import pytest

from formats import depot
from formats.stored import HERE, lay_down, within

FIXTURES = sorted(folder.parent for folder in HERE.glob("*/depot"))


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def fixture(request, repo):
    lay_down(request.param / "depot", repo)
    repo.git("init")
    depot.commit(repo)
    return request.param


def test_there_is_a_fixture():
    assert "format-2" in [folder.name for folder in FIXTURES]


def test_it_says_what_it_said_and_its_histories_replay(fixture, repo):
    for line, then in json.loads((fixture / "depot.json").read_text()).items():
        assert within(repo.call(*line.split()), then) == then, line
    assert sorted(run["slug"] for run in repo.call("verify", "--all")["runs"]) == sorted(depot.SLUGS)
    assert repo.git("status", "--porcelain") == ""


def test_its_proof_holds_for_its_code_and_no_other(fixture, repo):
    check = ["verify", "--slug", "proved", "--commit", "HEAD", "--require", "approval.approve"]
    assert repo.call(*check)["ok"]
    repo.write("price.txt", "13\n")
    depot.commit(repo)
    assert not repo.call(*check, code=1)["ok"]


def test_its_open_runs_can_be_finished(fixture, repo):
    assert depot.vote(repo, "voting", depot.SECOND)["action"] == "sleep"
    assert depot.vote(repo, "forked", depot.SECOND)["action"] == "ask_gate"
    depot.vote(repo, "forked", depot.OWNER)
    for slug in ("voting", "asleep", "forked"):
        assert depot.deploy(repo, slug)["outputs"] == {"url": "/shop", "notes": depot.NOTES}
    assert repo.call("verify", "--all")["ok"]


def test_its_lock_still_knows_the_packs_files(fixture, repo):
    assert [pack["changed"] for pack in repo.call("pack", "list", "--json")["packs"]] == [[]]
    repo.write(".maestro/packs/notes/pack.yaml", "name: notes\n")
    assert len(repo.call("pack", "list", "--json")["packs"][0]["changed"]) == 1
