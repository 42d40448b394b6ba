"""Runs that the release of format 1 wrote, under rules that have changed since. Never change these fixtures."""

import shutil
from pathlib import Path

import pytest

from harness import at

FIXTURES = Path(__file__).parent / "format-1-rules"


def open_run(repo, name):
    shutil.copytree(FIXTURES / name / "run", repo.ledger.parent)
    shutil.copy(FIXTURES / name / "w.yaml", repo.root)


def test_skips_that_renewed_a_cap_replay_and_renew_it_no_more(repo):
    open_run(repo, "loop")
    assert repo.verb("verify")["ok"]
    for ticket in (3, 4):
        assert "broke" not in repo.complete("pick", "--exit-code", 0, ticket=ticket)["prompt"]
        action = repo.answer(repo.fail("work"), "skip")
    assert action["action"] == "done" and repo.verb("verify")["ok"]


@pytest.fixture
def approved(repo):
    open_run(repo, "line-ends")
    repo.write("specs/mixed.md", b"one\r\ntwo\n")
    return repo


@pytest.mark.parametrize("text", [b"one\r\ntwo\r\n", b"one\ntwo\n"])
def test_hashes_of_files_with_crlf_still_match(approved, text):
    approved.write("crlf.md", text)
    at(approved.verb("next"), "a", "run_agent")
    assert approved.complete("a", code=4)["error"]["code"] == "stale_artifact"
    assert approved.complete("a", "--unchanged")["action"] == "done"
    assert approved.verb("verify")["ok"]


def test_an_edit_does_not_match_them(approved):
    approved.write("crlf.md", b"one\r\nthree\r\n")
    assert approved.verb("next")["synthesized"] == "changed"


def test_a_budget_may_be_added_to_an_old_run(repo):
    open_run(repo, "loop")
    repo.write("w.yaml", "budget: {steps: 1}\n" + (repo.root / "w.yaml").read_text())
    repo.verb("rebase")
    assert repo.complete("pick", "--exit-code", 0, ticket=3)["synthesized"] == "budget" and repo.verb("verify")["ok"]
