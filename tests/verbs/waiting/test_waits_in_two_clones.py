"""What `repair` makes of signals and wakings in two clones."""

import json
import shutil

import pytest

from harness import at, clone_of

LAPS = """
    nodes:
      - {id: build, instruction: Build., next: ci}
      - {id: ci, type: wait, signal: ci, timeout: 1h, on_timeout: late, next: build}
      - {id: late, instruction: Complain.}
"""
SOAK = """
    nodes:
      - {id: soak, type: wait, for: 1h, next: ship}
      - {id: ship, instruction: Ship., next: rest}
      - {id: rest, type: wait, for: 1h}
"""


@pytest.fixture
def parted(repo, clock, tmp_path_factory):
    def part(workflow, *completed):
        repo.git("init", "-q")
        repo.start(workflow)
        for step in completed:
            repo.complete(step)
        commit(repo)
        return clone_of(repo, tmp_path_factory.mktemp("clone"))

    return part


def commit(repo):
    repo.git("add", "-A")
    repo.git("commit", "-qm", "progress", "--allow-empty")


def pull(repo, other):
    commit(repo)
    commit(other)
    repo.git("pull", "--no-rebase", other.root, check=False)


def send(repo, **outputs):
    repo.verb("signal", "--name", "ci", "--outputs", json.dumps(outputs))


def test_a_retry_in_another_clone_counts_once_and_equal_signals_with_ids_each_count(repo, parted):
    mate = parted(LAPS)
    for clone in (repo, mate):
        send(clone, green=True)
    for job in "ab":
        mate.verb("signal", "--name", "ci", "--outputs", '{"green": true}', "--id", job)
    repo.verb("note", "--text", "So that this side is kept.")
    pull(repo, mate)
    repaired = repo.verb("repair")
    assert [row["counted"] for row in repaired["signals"]] == [True, True] and "dropped" not in repaired
    assert not repo.verb("repair")["repaired"]
    assert [repo.complete("build")["action"] for _ in range(4)] == ["run_agent"] * 3 + ["sleep"]
    assert repo.verb("verify", "--json")["ok"]
    pull(mate, repo)
    assert "notices" not in mate.verb("next")


def test_a_signal_that_both_clones_have_brought_in_counts_once(repo, parted, clock):
    mate = parted(LAPS)
    send(repo, n=1)
    clock.move("1m")
    send(mate, n=2)
    commit(repo)
    commit(mate)
    for clone, other in ((repo, mate), (mate, repo)):
        clone.git("fetch", other.root)
    for clone in (repo, mate):
        clone.git("merge", "FETCH_HEAD", check=False)
        clock.move("1m")
        clone.verb("repair")
    pull(repo, mate)
    repo.verb("repair")
    assert [repo.complete("build")["action"] for _ in range(3)] == ["run_agent"] * 2 + ["sleep"]


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_signal_keeps_its_time_and_its_large_outputs(repo, parted, clock, is_ours):
    mate = parted(LAPS, "build")
    sender, other = (repo, mate) if is_ours else (mate, repo)
    send(sender, log="x" * 100_000)
    other.verb("note", "--text", "So that this side is kept.")
    clock.move("2h")
    pull(repo, mate)
    repo.verb("repair")
    assert repo.status()["wakes_at"] == clock.at()
    at(repo.verb("next"), "build")
    assert repo.verb("verify", "--json")["ok"] and "outputs/" in repo.ledger.read_text()


def test_a_signal_whose_large_output_is_missing_is_counted_once_that_has_come(repo, parted):
    mate = parted(LAPS)
    send(mate, log="x" * 100_000)
    repo.verb("note", "--text", "So that this side is kept.")
    pull(repo, mate)
    shutil.rmtree(repo.ledger.parent / "outputs")
    assert "is missing" in repo.verb("repair")["signals"][0]["reason"]
    shutil.copytree(mate.ledger.parent / "outputs", repo.ledger.parent / "outputs")
    assert repo.verb("repair")["signals"][0]["counted"]


def test_a_signal_for_a_run_that_is_over_is_named(repo, parted):
    mate = parted(LAPS)
    send(mate)
    repo.verb("cancel")
    pull(repo, mate)
    assert "`ci` stays in the log, and is not counted: the run is cancelled" in repo.verb("repair")["message"]
    assert "signals" not in repo.verb("repair")


def test_a_signal_does_not_reach_a_run_that_was_started_over(repo, parted):
    mate = parted(LAPS)
    send(mate)
    repo.verb("reset", "--all")
    pull(repo, mate)
    assert "got the signal `ci`" in repo.verb("repair")["message"]
    assert repo.complete("build")["action"] == "sleep"


@pytest.mark.parametrize("goes_on", [False, True])
def test_clones_that_have_woken_alike_need_no_choice(repo, parted, clock, goes_on):
    mate = parted(SOAK)
    for clone in (repo, mate):
        clock.move("1h")
        at(clone.verb("next"), "ship")
    if goes_on:
        mate.complete("ship")
    pull(repo, mate)
    assert "both sides together" in repo.verb("next", code=3)["error"]["hint"]
    repaired = repo.verb("repair")
    assert (repaired["cursors"], repaired["kept"]) == (["rest" if goes_on else "ship"], None)
    assert "dropped" not in repaired and repo.verb("verify", "--json")["ok"]
    pull(mate, repo)
    assert "notices" not in mate.verb("next")


def test_clones_that_have_woken_in_two_ways_need_one(repo, parted, clock):
    mate = parted(LAPS, "build")
    send(mate)
    clock.move("1h")
    at(mate.verb("next"), "build")
    at(repo.verb("next"), "late")
    pull(repo, mate)
    assert "--theirs" in repo.verb("repair", code=3)["error"]["hint"]
