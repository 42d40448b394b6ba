"""A call does the same work however long the run has been. Each test counts that work at two lengths."""

import json
from unittest import mock

import pytest

from harness import at
from maestroctl.core.run import ledger, outputs
from maestroctl.core.run.state import History, Step
from maestroctl.system.project import Project, journal
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.session import Session

LOOP = """
    nodes:
      - {id: first, type: script, run: ["true"], next: ask}
      - {id: ask, type: gate, options: [{id: go, to: a}]}
      - id: a
        instruction: Work.
        max_visits: 1000
        routes: [{when: "${steps.a.outputs.more}", to: a}, {to: last}]
      - {id: last, instruction: "Sum up ${steps.a.history}"}
"""


@pytest.fixture
def run(repo):
    repo.start(LOOP, "--exec")
    repo.choose("ask", "go")
    return repo


def laps(repo, count, text=""):
    results = [{"step": "a", "outputs": {"more": True, "text": f"{n}{text}"}} for n in range(count)]
    repo.verb("complete-batch", "--results", "-", stdin=json.dumps(results))


def calls(owner, name, work):
    with mock.patch.object(owner, name, side_effect=getattr(owner, name), autospec=True) as spy:
        work()
    return spy.call_count


def test_status_decodes_no_more_events_late_than_early(run):
    counts = []
    for count in (3, 30):
        laps(run, count)
        counts.append(calls(ledger, "event_of", run.status))
    assert counts[0] == counts[1]
    status = run.status()
    assert [gate["option"] for gate in status["gates"]] == ["go"] and status["steps"]["first"]["log"].endswith(".err")
    assert status["waiting"][0]["why"] == "route 1 of `a` matched (steps.a.outputs.more is true)"


def test_an_output_that_imitates_an_event_changes_nothing_in_status(run):
    run.complete("a", more=True, event="chose", did="auto", inner={"step": "a"}, renames={})
    status = run.status()
    assert len(status["gates"]) == 1 and status["waiting"][0]["why"].startswith("route 1")


def a_long_lap(repo, count, **outputs):
    """The last of so many steps is due, and leads back to the first."""
    nodes = [
        {"id": f"n{n}", "instruction": "${steps.n1.outputs.text:-}", "next": f"n{(n + 1) % count}"}
        for n in range(count)
    ]
    nodes[-1]["routes"] = [
        {"when": f"${{steps.n{count - 1}.outputs.done:-false}}", "to": "end"},
        {"to": nodes[-1].pop("next")},
    ]
    repo.start(json.dumps({"nodes": nodes}), "--force")
    results = [{"step": f"n{n}", "outputs": outputs} for n in range(count - 1)]
    repo.verb("complete-batch", "--results", "-", stdin=json.dumps(results))
    return lambda: repo.complete(f"n{count - 1}")


def test_a_back_edge_writes_no_more_rows_anew_for_a_long_lap_than_for_a_short_one(repo):
    assert calls(Step, "dump", a_long_lap(repo, 4)) == calls(Step, "dump", a_long_lap(repo, 40))


@pytest.mark.parametrize("text", ["small", "large " * 5000], ids=["small", "large"])
def test_a_row_that_was_reset_whole_reads_as_pending_and_keeps_its_result(repo, text):
    a_long_lap(repo, 4, text=text)()
    line = next(line for line in repo.ledger.read_text().splitlines() if line.startswith('  "n1": '))
    row = json.loads(f"{{{line}}}")["n1"]
    assert (row["status"], row["visits"], row["previous"]["status"]) == ("pending", 1, "done") and len(line) < 1000
    step = RunStore(Project(str(repo.root)), "s").load().steps["n1"]
    assert (step.status, step.outputs, step.spent, step.previous.outputs) == ("pending", {}, 1, {"text": text})
    repo.complete("n0")
    repo.complete("n1", text="new")
    assert repo.status()["steps"]["n1"]["visits"] == 2 and repo.verb("verify")["ok"]


def test_status_says_when_nothing_is_at_work(repo):
    repo.start("nodes: [{id: a, type: script, run: ['true']}]")
    assert repo.status()["waiting"][0]["activity"] == "served"
    for note in repo.root.glob(".maestro/local/cache/*.served"):  # as in another clone
        note.unlink()
    assert "a  due" in (text := repo.raw("status", "--slug", "s").stdout) and "Nothing has started its script." in text


def test_a_lap_reads_and_stores_none_of_the_outputs_in_its_history(run):
    counts = []
    for count in (2, 8):
        laps(run, count, "x" * 20_000)
        counts.append(calls(outputs, "_name_of", lambda: run.complete("a", more=True)))
    assert counts[0] == counts[1]
    prompt = (run.root / at(run.complete("a", more=False), "last")["prompt_file"]).read_text()
    assert prompt.count("x" * 20_000) == 10 and run.verb("verify", "--json")["ok"]


def test_runs_loads_no_open_run_and_checks_a_shared_workflow_once(run):
    for slug in "tuv":
        run.call("init", "--slug", slug, "--workflow", "w.yaml", "--exec")
    assert calls(ledger, "loads", lambda: run.call("runs")) == 0
    assert [row["active"] for row in run.call("runs")["runs"]] == [["a"], ["ask"], ["ask"], ["ask"]]
    assert calls(Session, "_pinned_flow", lambda: run.call("runs", "--waiting")) == 1
    run.write("w.yaml", LOOP.replace("Work.", "Rest."))
    assert [row["needs"][0]["kind"] for row in run.call("runs", "--waiting")["runs"]] == ["halted"] * 4


def test_a_follower_reads_only_what_the_journal_has_gained(run):
    follower = RunStore(Project(str(run.root)), "s")
    follower.find()
    with mock.patch.object(RunStore, "_may_defer", return_value=True):
        for count in (1, 3):
            laps(run, count)
            assert calls(journal, "read", follower.find) == 0
            assert ledger.dumps(follower.find().state) == ledger.dumps(RunStore(follower.project, "s").find().state)
    assert follower.has_deferred and follower.find().state.steps["a"].visits == 5
    run.start(LOOP, "--force")
    assert follower.find().state.seq == 1


def test_histories_that_go_on_from_one_stay_apart():
    first = History(b"a")
    left, right = first.plus(b"b"), first.plus(b"c")
    assert [b"".join(each) for each in (first, left.plus(b"d"), right)] == [b"a", b"abd", b"ac"]
    assert left.follows(first) and right.follows(first) and not right.follows(left) and not first.follows(left)
