"""Many writers at once, and a lock that is never let go."""

import fcntl
import json
import os
from contextlib import ExitStack

import pytest
from deeds import DEEDS, NODE, offer

from harness import workers
from mishaps import SEEDS, call, start

WRITERS = 64
FEWER = WRITERS if SEEDS else 8


def at_once(repo, lines, record_property):
    """No call begins until all have been forked."""
    gate, opener = os.pipe()

    def wait():
        os.close(opener)
        os.read(gate, 1)

    waiting = [start(repo, line, wait) for line in lines]
    os.close(opener)
    os.close(gate)
    outcomes = [outcome() for outcome in waiting]
    assert [outcome for outcome in outcomes if outcome.code] == []
    record_property("concurrent writers", len(lines))
    return outcomes


def test_64_writers_of_one_ledger(repo, record_property):
    node = {"id": "p", "type": "parallel", "for_each": list(range(WRITERS)), "steps": [{"id": "w", "instruction": "x"}]}
    steps = workers(repo.start(json.dumps({"nodes": [node]})))
    lines = [["complete", "--slug", "s", "--step", step, "--outputs", json.dumps({"from": step})] for step in steps]
    actions = [outcome.json["action"] for outcome in at_once(repo, lines, record_property)]
    assert sorted(actions) == ["done", *["wait"] * (WRITERS - 1)]
    recorded = repo.status()["steps"]
    assert [recorded[step]["outputs"]["from"] for step in steps] == steps and repo.verb("verify")["ok"]


def test_writers_of_the_knowledge_graph(repo, record_property):
    repo.call("knowledge", "init")
    names = {f"mail{number}" for number in range(FEWER)}
    at_once(repo, [["knowledge", "add", name, *NODE] for name in names], record_property)
    assert names <= set((repo.root / ".maestro/knowledge.dot").read_text().split())
    assert repo.raw("knowledge", "validate").code == 0


def test_each_offer_is_folded_by_exactly_one_of_many(repo, record_property):
    for number in range(FEWER):
        offer(repo, f"run{number}", "api")
    outcomes = at_once(repo, [["memory", "consolidate"]] * FEWER, record_property)
    assert sum(len(outcome.json["folded"]) for outcome in outcomes) == FEWER
    assert len(repo.call("memory", "list")["lessons"]) == FEWER


def _is_worth_it(name):
    """The quick mode takes the one that has no lock but its file's."""
    return name == "map_record" or (SEEDS and not hasattr(DEEDS[name], "counts_twice"))


@pytest.mark.parametrize("trial", list(filter(_is_worth_it, DEEDS)), indirect=True)
def test_the_same_call_many_times_at_once(trial, record_property):
    trial.check(at_once(trial.repo, [trial.args] * FEWER, record_property)[0])


@pytest.mark.parametrize("trial", [name for name in DEEDS if name != "map_record"], indirect=True)
def test_a_held_lock(trial, record_property):
    with ExitStack() as stack:
        for name in trial.locks:
            trial.repo.write(name, "")
        for name in [".", *trial.locks]:
            descriptor = os.open(trial.repo.root / name, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        outcome = call(trial.repo, trial.args, lambda: os.environ.update(MAESTRO_LOCK_TIMEOUT="0.002"))
    assert (outcome.code, outcome.json["error"]["code"]) == (3, "lock_timeout") and trial.files() == trial.before
    trial.check(outcome)
    record_property("calls that a held lock stopped", 1)
