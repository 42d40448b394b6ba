"""`runs --waiting` has every run that needs a person, and no other."""

import os
import shlex
import shutil
import time
from unittest import mock

import pytest

from maestroctl.core.run import ledger
from maestroctl.verbs.session import pinning

GATE = "{id: g, type: gate, prompt: 'Ship it?', options: [{id: go, to: end}, {id: nap, pause: true}]}"
BESIDE = f"""nodes: [{{id: p, type: parallel, branches: [
    {{id: x, steps: [{{id: a, instruction: x}}]}}, {{id: y, steps: [{GATE}]}}]}}]"""
WORK = "nodes: [{id: a, instruction: x, retries: 0}]"
APPROVING = """nodes:
  - {id: g, type: gate, options: [{id: go, to: a, approves: plan.md}]}
  - {id: a, instruction: x}
"""


def needs(repo):
    runs = repo.call("runs", "--waiting")["runs"]
    return [(need["kind"], need["step"]) for run in runs for need in run["needs"]]


def only(repo):
    [run] = repo.call("runs", "--waiting")["runs"]
    [need] = run["needs"]
    assert run["since"] == need["since"] and need["hint"] and "`maestroctl " not in need["hint"]
    return need


@pytest.fixture
def at_time(monkeypatch):
    real = time.gmtime
    return lambda moment: monkeypatch.setattr(time, "gmtime", lambda seconds=moment: real(seconds))


def test_a_run_at_work_or_over_needs_nobody(repo):
    repo.start(WORK)
    assert needs(repo) == []
    repo.complete("a")
    repo.write("w.yaml", BESIDE)
    assert needs(repo) == []


def test_a_gate_beside_work_waits_since_it_opened(repo, at_time):
    at_time(0)
    repo.start(BESIDE)
    assert needs(repo) == [("gate", "p[y]/g")]
    at_time(60)
    repo.complete("p[x]/a")
    assert (only(repo)["since"], only(repo)["why"]) == ("1970-01-01T00:00:00Z", "Ship it?")


def test_a_recovery_gate_and_a_pause_wait_since_their_event(repo, at_time):
    at_time(0)
    repo.start(WORK)
    repo.call("init", "--slug", "t", "--workflow", repo.write("g.yaml", f"nodes: [{GATE}]") or "g.yaml")
    at_time(60)
    repo.call("gate-record", "--slug", "t", "--step", "g", "--option", "nap")
    at_time(120)
    repo.fail("a")
    at_time(180)
    for slug in "st":
        repo.call("note", "--slug", slug, "--text", "later")
    runs = repo.call("runs", "--waiting")["runs"]
    assert [(run["slug"], run["since"][-6:]) for run in runs] == [("t", "01:00Z"), ("s", "02:00Z")]
    assert needs(repo) == [("paused", "g"), ("recovery", "a")]
    assert runs[0]["needs"][0]["why"] == "a person has paused it, when asked: Ship it?"


def test_a_hold_that_only_the_files_show(repo):
    repo.write("plan.md", "one")
    repo.start(APPROVING)
    repo.choose("g", "go")
    repo.write("plan.md", "two")
    os.utime(repo.root / "plan.md", (2**32, 2**32))
    need = only(repo)
    assert (need["kind"], need["since"][:4]) == ("recovery", "2106") and "plan.md changed" in need["why"]


def test_an_interview(repo):
    repo.start("nodes: [{id: i, type: interview, sections: [{id: q, title: Colour, prompt: 'Which?'}]}]")
    assert only(repo)["kind"] == "interview" and "Which?" in only(repo)["why"]


def test_a_vote_short_of_its_quorum(repo):
    repo.git("init")
    repo.git("config", "user.email", "reviewer@example.com")
    repo.start("nodes: [{id: g, type: gate, options: [{id: go, to: end, quorum: 2}]}]")
    repo.choose("g", "go")
    assert (only(repo)["kind"], only(repo)["why"]) == ("votes", "`go` needs 1 more vote, after reviewer@example.com")


def test_a_gate_whose_time_is_up_needs_a_call_and_no_person(repo, at_time):
    at_time(0)
    repo.start("nodes: [{id: g, type: gate, timeout: 1m, on_timeout: abort, options: [{id: go, to: end}]}]")
    assert needs(repo) == [("gate", "g")]
    at_time(61)
    assert needs(repo) == []


def test_an_edit_halts_it(repo):
    repo.start(BESIDE)
    repo.write("w.yaml", WORK)
    assert only(repo)["kind"] == "halted" and "rebase --slug s" in only(repo)["hint"]


@pytest.mark.parametrize("damage", [b"nonsense", b"<<<<<<< a\nseq: 1\n=======\nseq: 2\n>>>>>>> b\n"])
def test_a_damaged_ledger(repo, damage):
    repo.start(WORK)
    repo.ledger.write_bytes(damage)
    assert only(repo)["kind"] == "damaged" and "repair --slug s" in only(repo)["hint"]


def test_a_deleted_ledger_with_its_record_and_without(repo):
    repo.start(WORK)
    repo.ledger.unlink()
    assert only(repo)["kind"] == "deleted" and not repo.ledger.exists()
    shutil.rmtree(repo.root / ".maestro/local")
    assert only(repo)["kind"] == "deleted"


def test_a_step_that_a_driver_has_parked_until_it_is_answered(repo):
    repo.write("w.yaml", "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]")
    line = ["run", "w.yaml", "--slug", "s", "--runtime", "command", "--command", "echo {}", "--max-steps", "1"]
    assert repo.raw(*line).code == 5
    assert needs(repo) == [("parked", "b")] and "1 agent step" in only(repo)["why"]
    repo.complete("b")
    assert needs(repo) == []


SHARED = """nodes:
  - {id: make, instruction: x, artifact: "${inputs.slug}-made.md", next: g}
  - {id: g, type: gate, timeout: 1h, on_timeout: abort, options: [
      {id: go, to: a, approves: "${inputs.slug}-plan.md"}, {id: nap, pause: true}]}
  - {id: a, instruction: x, retries: 0}
"""


def at_its_gate(repo, slug):
    repo.call("init", "--slug", slug, "--workflow", "w.yaml", "--force")
    for name in ("made", "plan"):
        repo.write(f"{slug}-{name}.md", "one")
    repo.call("complete", "--slug", slug, "--step", "make", "--outputs", "{}", "--unchanged")


def at_work(repo, *slugs):
    repo.write("w.yaml", SHARED)
    for slug in slugs:
        at_its_gate(repo, slug)
        repo.call("gate-record", "--slug", slug, "--step", "g", "--option", "go")


def park(repo):
    repo.raw("run", "--slug", "s", "--command", "echo {}", "--max-steps", "0")


def set_back(repo):
    before = repo.ledger.read_bytes()
    repo.fail("a")
    repo.ledger.write_bytes(before)


MISHAPS = {
    "an approved file changes": (lambda repo: repo.write("s-plan.md", "two"), "recovery", "g"),
    "an artifact goes": (lambda repo: (repo.root / "s-made.md").unlink(), "recovery", "make"),
    "a step fails": (lambda repo: repo.fail("a"), "recovery", "a"),
    "git sets that back": (set_back, "recovery", "a"),
    "a gate opens": (lambda repo: at_its_gate(repo, "s"), "gate", "g"),
    "a person pauses": (lambda repo: (at_its_gate(repo, "s"), repo.choose("g", "nap")), "paused", "g"),
    "a driver parks": (park, "parked", "a"),
    "history is edited": (
        lambda repo: repo.ledger.write_bytes(repo.ledger.read_bytes().replace(b'"seq": 2', b'"seq": 7')),
        "damaged",
        None,
    ),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_run_is_not_passed_over_beside_another_of_its_workflow(repo, mishap):
    at_work(repo, "a", "s")
    assert needs(repo) == []
    befall, *need = MISHAPS[mishap]
    befall(repo)
    assert needs(repo) == [tuple(need)]


def test_nor_is_one_whose_tested_code_has_changed(repo):
    repo.git("init")
    repo.write("code.py", "one")
    repo.git("add", ".")
    repo.git("commit", "--message", "Begin")
    tested = "{id: test, type: script, run: 'true', binds: tree, next: a}"
    repo.write("w.yaml", f"nodes: [{tested}, {{id: a, type: script, run: ship, binds: tree}}]")
    for slug in "as":
        repo.call("init", "--slug", slug, "--workflow", "w.yaml")
        repo.call("complete", "--slug", slug, "--step", "test", "--exit-code", "0")
    assert needs(repo) == []
    repo.write("code.py", "two")
    assert needs(repo) == [("recovery", "test")] * 2


def test_of_the_runs_at_work_only_one_is_loaded(repo):
    at_work(repo, *"abc")
    with mock.patch.object(ledger, "loads", side_effect=ledger.loads) as loads:
        assert needs(repo) == [] and loads.call_count == 1


@pytest.mark.parametrize("edit", [("instruction: x", "instruction: y"), ("next: g", "next: nowhere")])
def test_an_edited_workflow_is_compiled_once_for_all_that_it_halts(repo, edit):
    at_work(repo, *"abc")
    repo.write("w.yaml", SHARED.replace(*edit))
    with mock.patch.object(pinning, "compile_flow", side_effect=pinning.compile_flow) as compiles:
        assert needs(repo) == [("halted", None)] * 3 and compiles.call_count == 1


def test_the_hint_for_a_parked_step_has_the_driver_s_flags(repo):
    at_work(repo, "s")
    repo.raw("run", "--slug", "s", "--command", "exit 1 # it's so", "--json", "--max-steps", "0")
    words = shlex.split(only(repo)["hint"].split("`")[1])
    assert words[words.index("run") :] == [
        *("run", "--slug", "s", "--runtime", "command"),
        *("--command", "exit 1 # it's so", "--max-steps", "0"),
    ]
