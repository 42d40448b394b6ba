"""The inbox is `runs --waiting`, and costs little while nothing changes."""

import shutil
from unittest import mock

import inbox_stage as stage
import pytest
from board_stage import ask

from maestroctl.frontends.web import watch
from maestroctl.headless.tasks import journal
from maestroctl.verbs.inspect import needs
from maestroctl.verbs.session import pinning


@pytest.fixture
def clock(monkeypatch):
    """It stands still, so that only a run's own files can have it read again."""
    now = [0]
    monkeypatch.setattr(watch, "monotonic", lambda: now[0])
    return now


def kinds(server):
    return [(need.get("slug"), need["kind"]) for need in ask(server, "inbox")["needs"]]


def test_it_has_all_that_runs_waiting_lists_oldest_first(repo, server):
    stage.every_need(repo)
    inbox, listed = ask(server, "inbox"), repo.call("runs", "--waiting")
    assert [(need.get("slug"), need["kind"], need["item"]) for need in inbox["needs"]] == [
        ("votes", "votes", None),
        ("beside", "gate", None),
        (None, "task", "Why is it slow?"),
        ("recovery", "recovery", None),
        ("items", "gate", "Add a --json flag"),
        ("items", "gate", "Mend the pager"),
        *((kind, kind, None) for kind in ("interview", "paused", "parked", "halted", "damaged", "deleted")),
    ]

    def facts(owner, need):
        return owner, *(need[key] for key in ("id", "kind", "step", "why", "since"))

    told = [
        facts(row.get("slug") or row["id"], need) for row in listed["runs"] + listed["tasks"] for need in row["needs"]
    ]
    assert sorted(facts(need.get("slug") or need["task"], need) for need in inbox["needs"]) == sorted(told)
    assert [(run["slug"], run["active"], run["driven"]) for run in inbox["at_work"]["runs"]] == [
        ("working", ["build"], False)
    ]
    assert ask(server, "inbox", stamp=inbox["stamp"]) == {"stamp": inbox["stamp"]}


def test_each_change_of_a_ledger_is_in_the_next_poll(repo, server, clock):
    assert kinds(server) == []
    stage.gate(repo, "s")
    assert kinds(server) == [("s", "gate")]
    repo.choose("approval", "go")
    assert kinds(server) == []
    repo.verb("reset", "--all")
    assert kinds(server) == [("s", "gate")]
    repo.verb("cancel")
    assert kinds(server) == []
    repo.ledger.unlink()
    assert kinds(server) == [("s", "deleted")]
    repo.verb("repair")
    assert kinds(server) == []
    shutil.rmtree(repo.ledger.parent)
    assert ask(server, "inbox")["runs"] == 0


def test_a_task_asks_for_as_long_as_its_own_state_says_so(repo, server, clock):
    stage.task(repo, "")
    task = journal.Task(server.context.project, ask(server, "inbox")["needs"][0]["task"])
    again = {"event": "task:waiting", "text": "And this?", "options": []}
    for events in (
        [{"event": "shown"}],
        [journal.status("queued")],
        [again, journal.status("waiting")],
        [journal.status("cancelled")],
    ):
        with task.locked():
            task.record(*events)
        asked = [need["why"] for need in ask(server, "inbox")["needs"]]
        assert asked == ([task.state.question["text"]] if task.state.question else [])
    repo.write(task.file("jsonl"), "{\n")
    assert kinds(server) == []


def test_a_poll_reads_only_what_has_changed_and_by_the_clock_only_so_much(repo, server, clock, monkeypatch):
    for slug in ("a", "b", "c", "over"):
        stage.gate(repo, slug)
    repo.call("cancel", "--slug", "over")
    ask(server, "inbox")
    read, of_run = [], needs.Survey.of_run

    def slowly(survey, context, slug, outline):
        read.append(slug)
        clock[0] += 0.6 * watch.SPARE_TIME
        return of_run(survey, context, slug, outline)

    def poll():
        read.clear()
        ask(server, "inbox")
        return read

    monkeypatch.setattr(needs.Survey, "of_run", slowly)
    assert poll() == []
    repo.call("note", "--slug", "a", "--text", "Hi")
    assert poll() == ["a"]
    clock[0] += watch.LOOK_AGAIN
    assert poll() == ["b", "c"]
    assert poll() == ["a"]


def test_a_shared_workflow_is_compiled_once_for_each_edit(repo, server, clock):
    repo.write("w.yaml", stage.WORK)
    for slug in "abc":
        repo.call("init", "--slug", slug, "--workflow", "w.yaml")
    shutil.rmtree(repo.root / ".maestro/local/cache")  # as in a fresh clone
    halted = [(slug, "halted") for slug in "abc"]

    def polled():
        clock[0] += watch.LOOK_AGAIN
        return kinds(server), compiles.call_count

    with mock.patch.object(pinning, "compile_flow", side_effect=pinning.compile_flow) as compiles:
        assert polled() == polled() == ([], 1)
        repo.write("w.yaml", stage.BESIDE)
        assert polled() == polled() == (halted, 2)
        with mock.patch("maestroctl.system.project.library.read_bytes", side_effect=PermissionError(13, "Denied")):
            assert polled()[0] == halted
        repo.write("w.yaml", stage.WORK)
        assert polled()[0] == []
