"""`stats`, over runs whose every figure can be worked out by hand."""

import json
from itertools import count

import pytest

from maestroctl.verbs.session import write

LOOP = """
nodes:
  - {id: write, instruction: x, model: big, next: review}
  - id: review
    instruction: x
    outputs: {ok: boolean}
    routes: [{when: "${steps.review.outputs.ok} == false", to: write}, {to: approval}]
  - {id: approval, type: gate, options: [{id: approve, to: end}, {id: revise, to: write}]}
"""


@pytest.fixture(autouse=True)
def a_minute_between_events(monkeypatch):
    minutes = count()
    monkeypatch.setattr(write, "now", lambda: f"2027-01-01T00:{next(minutes):02}:00Z")


def play(repo, slug, *turns):
    """Each turn is a review's verdict, or an option at the gate."""
    repo.call("init", "--slug", slug, "--workflow", "w.yaml")
    for turn in turns:
        if isinstance(turn, str):
            repo.call("gate-record", "--slug", slug, "--step", "approval", "--option", turn)
        else:
            repo.call("complete", "--slug", slug, "--step", "write", "--telemetry", '{"cost_usd": 0.5}')
            repo.call("complete", "--slug", slug, "--step", "review", "--outputs", json.dumps({"ok": turn}))


def steps(repo, *keys):
    [sums] = repo.call("stats", "--json")["workflows"]
    return {step["step"]: [step[key] for key in keys] for step in sums["steps"]}


def causes(repo, *keys):
    return [[cause[key] for key in keys] for cause in repo.call("stats", "--json")["workflows"][0]["sent_back"]]


def test_the_figures_of_a_loop(repo):
    repo.write("w.yaml", LOOP)
    play(repo, "easy", True, "approve")
    play(repo, "hard", False, False, True, "revise", True, "approve")
    play(repo, "new")
    assert steps(repo, "reached", "first_pass_rate", "laps", "seconds", "waiting_seconds", "cost_usd") == {
        "write": [3, 0.5, 3, 300, 0, 2.5],
        "review": [2, 0.5, 3, 300, 0, None],
        "approval": [2, 0.5, 1, 0, 180, None],
    }
    assert causes(repo, "step", "to", "when", "option", "times", "runs") == [
        ["review", "write", "${steps.review.outputs.ok} == false", None, 2, 1],
        ["approval", "write", None, "revise", 1, 1],
    ]
    [sums] = repo.call("stats", "w.yaml", "--json")["workflows"]
    assert [(m["model"], m["cost_usd"], m["unpriced_steps"]) for m in sums["models"]] == [
        ("big", 2.5, 0),
        (None, None, 5),
    ]
    text = repo.raw("stats").stdout
    assert "3 runs (2 done, 1 running)" in text and "at least $2.50, no cost is known for 5 agent steps" in text


def test_items_count_together_and_a_recovery_gate_is_waiting(repo):
    repo.start("nodes: [{id: p, type: parallel, for_each: [a, b], steps: [{id: w, instruction: x}]}]")
    repo.complete("p[a]/w")
    repo.fail("p[b]/w")
    repo.fail("p[b]/w")
    repo.choose("p[b]/w", "retry")
    repo.complete("p[b]/w")
    assert steps(repo, "reached", "first_pass_rate", "retries", "seconds", "waiting_seconds") == {
        "p": [1, 1, 0, 0, 0],
        "p[*]/w": [2, 0.5, 2, 300, 60],
    }
    assert causes(repo, "by", "times") == [["failure", 1], ["fail", 1]]


def test_the_step_that_chose_is_the_cause_and_not_the_fix_that_leads_back(repo):
    repo.start("""
        nodes:
          - {id: test, instruction: x, next: review, on_fail: fix, retries: 0}
          - {id: review, type: gate, options: [{id: approve, to: end}, {id: revise, to: fix}]}
          - {id: fix, instruction: x, next: test}
    """)
    repo.fail("test")
    for _ in range(2):
        repo.complete("fix")
        repo.complete("test")
        repo.choose("review", "revise")
    repo.complete("fix")
    assert causes(repo, "step", "to", "why", "times") == [
        ["review", "fix", "`revise` was chosen", 2],
        ["test", "fix", "it failed", 1],
    ]


def test_a_check_and_a_reset_send_work_back(repo):
    repo.start("nodes: [{id: a, instruction: x, check: {run: 'true'}}]")
    for code in ("1", "0"):
        repo.complete("a")
        repo.complete("a", "--exit-code", code)
    repo.verb("reset", "--step", "a")
    assert causes(repo, "step", "by") == [["a", "check"], ["a", "reset"]]


def test_a_damaged_ledger_is_named_and_skipped(repo):
    repo.write("w.yaml", LOOP)
    play(repo, "s", True)
    play(repo, "sound", True)
    repo.ledger.write_text(repo.ledger.read_text().replace("0.5", "0.1"))
    reply = repo.call("stats", "--json")
    assert [run["slug"] for run in reply["skipped"]] == ["s"] and reply["workflows"][0]["cost_usd"] == 0.5
    assert "Skipped\n  s: " in repo.raw("stats").stdout


def test_a_workflow_is_chosen_also_when_its_file_has_gone(repo):
    assert repo.raw("stats").stdout == "No runs.\n"
    repo.write("other.yaml", LOOP)
    repo.start(LOOP)
    (repo.root / "w.yaml").unlink()
    assert [len(repo.call("stats", name, "--json")["workflows"]) for name in ("w", "w.yaml", "other.yaml")] == [1, 1, 0]
    assert repo.call("stats", "nothing", "--json", code=3)["error"]["code"] == "no_workflow"


def test_a_fork_counts_only_what_is_its_own_and_inherits_the_spending(repo):
    repo.write("w.yaml", "budget: {steps: 9}" + LOOP)
    play(repo, "s", True)
    repo.verb("fork", "--step", "review", "--as", "again", "--on-top")
    repo.call("complete", "--slug", "again", "--step", "review", "--outputs", '{"ok": true}')
    counted = steps(repo, "attempts", "cost_usd")
    assert counted["write"] == [1, 0.5] and counted["review"] == [2, None]
    assert repo.call("status", "--slug", "again", "--json")["budget"]["spent"]["cost_usd"] == 0.5
