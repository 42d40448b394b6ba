"""Votes that are cast in different clones come together through git and `repair`."""

import os
import random
import shutil
from unittest import mock

import pytest
from voting import LEGAL, OWNER, SECURITY, at_the_gate, commit, in_git, release, shown, vote, voters

from harness import Repo, at, clone_of


def parted(repo, tmp_path, workflow=None, names=("mate",)):
    at_the_gate(in_git(repo), workflow)
    commit(repo)
    return [clone_of(repo, tmp_path.resolve() / name) for name in names]


@pytest.fixture
def mate(repo, tmp_path):
    return parted(repo, tmp_path)[0]


def pull(repo, other, how="--no-rebase"):
    for each in (repo, other):
        if each.git("status", "--porcelain"):
            commit(each)
    repo.git("pull", how, other.root, "main", check=False)


def fates(reply):
    return [(row["who"], row["option"], row["counted"]) for row in reply["votes"]]


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_two_votes_reach_the_quorum_only_together(repo, mate, how):
    vote(repo, OWNER)
    vote(mate, SECURITY)
    pull(repo, mate, how)
    error = repo.verb("next", code=3)["error"]
    assert f"{SECURITY} voted for `approval.approve`" in error["message"] and "both sides together" in error["hint"]
    repaired = repo.verb("repair")
    assert repaired["cursors"] == ["ship"] and "dropped" not in repaired and repaired["kept"] is None
    at(repo.verb("next"), "ship")
    assert {each["who"] for each in repo.status()["gates"][0]["votes"]} == {OWNER, SECURITY}
    assert "in another clone at" in shown(repo, "log") and repo.status()["cautions"] == []
    assert repo.verb("verify", "--require", "approval.approve")["ok"] and not repo.verb("repair")["repaired"]
    mate.ledger.write_bytes(repo.ledger.read_bytes())
    assert "notices" not in at(mate.verb("next"), "ship")


def test_a_vote_that_git_has_overwritten_comes_back_from_the_record(repo, mate):
    vote(repo, OWNER)
    vote(mate, SECURITY)
    repo.git("checkout", ".")
    pull(repo, mate)
    assert repo.verb("next", code=3)["error"]["code"] == "diverged"
    assert repo.verb("repair")["cursors"] == ["ship"]


def test_three_clones_in_turn(repo, tmp_path):
    second, third = parted(repo, tmp_path, release("quorum: 4"), ("second", "third"))
    for clone, who in ((repo, OWNER), (second, SECURITY), (third, LEGAL)):
        vote(clone, who)
    for clone, other in ((repo, second), (third, second), (repo, third)):
        pull(clone, other)
        clone.verb("repair")
    assert sorted(voters(repo)) == [LEGAL, OWNER, SECURITY] and repo.verb("verify")["ok"]
    assert repo.status()["cautions"] == []


@pytest.mark.parametrize("flags", [[], ["--ours"], ["--theirs"]])
def test_a_reject_ends_the_vote_whichever_side_is_kept(repo, mate, flags):
    vote(repo, OWNER)
    vote(mate, SECURITY, "reject")
    pull(repo, mate)
    assert repo.verb("repair", *flags)["status"] == "failed"
    assert OWNER in shown(repo, "log") and repo.status()["gates"][0]["who"] == SECURITY
    assert repo.verb("verify")["ok"]


def test_a_reject_against_a_full_quorum_is_a_persons_to_settle_and_stays_in_sight(repo, mate):
    vote(repo, OWNER)
    vote(repo, LEGAL)
    vote(mate, SECURITY, "reject")
    pull(repo, mate)
    assert "--ours" in repo.verb("repair", code=3)["error"]["hint"]
    assert fates(repo.verb("repair", "--ours")) == [(SECURITY, "reject", False)]
    assert f"`reject` was chosen at `approval` in another clone ({SECURITY}, relayed)" in shown(repo, "status")


def test_a_vote_survives_when_the_other_work_of_its_side_is_dropped(repo, mate):
    for clone, who in ((repo, OWNER), (mate, SECURITY)):
        vote(clone, who)
        clone.verb("note", "--text", who)
    pull(repo, mate)
    repo.verb("repair", code=3)
    repaired = repo.verb("repair", "--ours")
    assert fates(repaired) == [(SECURITY, "approve", True)] and repaired["cursors"] == ["ship"]
    assert repaired["dropped"] == {"events": 1, "scripts": [], "choices": []}


def test_a_vote_for_other_content_is_counted_once_that_content_is_back(repo, mate):
    vote(repo, OWNER)
    vote(mate, SECURITY)
    pull(repo, mate)
    repo.write("plan.md", "Another plan.\n")
    assert [row["counted"] for row in repo.verb("repair")["votes"]] == [False]
    repo.write("plan.md", "The plan.\n")
    assert repo.verb("repair")["cursors"] == ["ship"]


def test_votes_of_visits_that_began_apart_do_not_add_up(repo, mate):
    for clone, who in ((repo, OWNER), (mate, SECURITY)):
        vote(clone, who, "revise", who)
        clone.complete("write")
        vote(clone, who)
    pull(repo, mate)
    assert fates(repo.verb("repair", "--ours")) == [(SECURITY, "revise", False), (SECURITY, "approve", False)]
    assert voters(repo) == [OWNER]


def test_a_repair_that_was_cut_off_can_be_run_again(repo, mate):
    vote(repo, OWNER)
    vote(mate, SECURITY)
    pull(repo, mate)
    with mock.patch("maestroctl.verbs.repair.recount.recount", side_effect=OSError(28, "No space left on device")):
        assert repo.raw("repair", "--slug", "s").code
    assert "not counted" in repo.status()["cautions"][0]
    assert repo.verb("repair")["cursors"] == ["ship"]


def test_the_votes_of_a_bound_gate_add_up_for_the_same_code(repo, tmp_path):
    [mate] = parted(repo, tmp_path, release(gate="binds: tree"))
    vote(repo, OWNER)
    vote(mate, SECURITY)
    pull(repo, mate)
    assert repo.verb("repair")["cursors"] == ["ship"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MAESTRO_SEEDS", "3"))))
def test_no_vote_is_lost_in_whatever_order_clones_vote_and_meet(repo, tmp_path, seed):
    chance, clones, cast = random.Random(seed), [repo], []
    at_the_gate(repo, release("quorum: 20"))
    for name in ("second", "third"):
        clones.append(Repo(tmp_path.resolve() / name))
        shutil.copytree(repo.root, clones[-1].root, dirs_exist_ok=True)

    def meet(clone, other):
        clone.ledger.write_bytes(other.ledger.read_bytes())
        clone.verb("repair")

    for number in range(14):
        clone, other = chance.sample(clones, 2)
        if chance.random() < 0.5:
            meet(clone, other)
        else:
            cast.append(f"voter-{number}@example.com")
            vote(clone, cast[-1])
    for other in clones[1:]:
        meet(repo, other)
    assert sorted(voters(repo)) == sorted(cast) and repo.status()["cautions"] == [] and repo.verb("verify")["ok"]
