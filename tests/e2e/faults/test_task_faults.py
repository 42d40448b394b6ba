"""A task's journal under each fault: what was acknowledged reaches the agent, and what was refused does not."""

import os

import pytest
from test_rivals import FEWER, at_once
from test_stdout import full

from headless.tasks.tasking import ECHO, agent, at_rest, cancel_all, submit, texts, view
from mishaps import SmallDisk, call, kill, read_only, some, steps_of, with_own_mounts

HELD = 'cat >> heard; await go; echo "got it"'


@pytest.fixture(autouse=True)
def _no_task_is_left(repo):
    yield
    cancel_all(repo)


def journal(repo, id):
    return repo.root / f".maestro/local/runs/{id}/task.jsonl"


def test_a_killed_submit_leaves_no_task_or_one_that_can_finish(repo, record_property):
    line = ["task", "submit", "one", *agent(repo, ECHO)]
    steps_of(repo, line)  # the first also makes the folders
    steps = some(range(steps_of(repo, line)), 1, "submit")
    for step in steps:
        kill(repo, line, step)
    for task in repo.call("task", "list")["tasks"]:
        if view(repo, task["id"])["died"]:
            repo.call("task", "resume", task["id"])
        assert at_rest(repo, task["id"])["reply"] == "got one"
    record_property("kills before a step", len(steps))


def test_a_message_that_the_disk_refuses_is_not_half_sent(repo):
    def body():
        disk = SmallDisk(repo.root)
        id = at_rest(repo, submit(repo, "one", *agent(repo, ECHO)))["id"]
        before = journal(repo, id).read_bytes()
        text = "x" * (-(len(before) + 200) % os.statvfs(repo.root).f_bsize)  # its line just fits; the next does not
        refused = [call(repo, ["task", "send", id, text], read_only(repo.root))]
        disk.leave(blocks=0)
        refused += [call(repo, ["task", "send", id, text]), call(repo, ["task", "submit", "two", "--command", "true"])]
        disk.leave()
        assert [outcome.json["error"]["code"] for outcome in refused] == ["io_error"] * 3
        assert journal(repo, id).read_bytes() == before and len(repo.call("task", "list")["tasks"]) == 1
        repo.call("task", "send", id, text)
        assert texts(at_rest(repo, id), "message") == ["one", text]

    with_own_mounts(body)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_every_message_to_a_task_at_work_lasts(repo, monkeypatch, record_property):
    assert "was carried out" in call(repo, ["task", "submit", "one", *agent(repo, HELD)], full).stderr
    [id] = [task["id"] for task in repo.call("task", "list")["tasks"]]
    said = [f"word{number}." for number in range(FEWER)]
    at_once(repo, [["task", "send", id, text] for text in said], record_property)
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    repo.call("task", "send", id, "last.")
    assert journal(repo, id).stat().st_ino in synced
    repo.write("go", "")
    assert sorted(texts(at_rest(repo, id), "message")) == sorted(["one", *said, "last."])
    assert {*said, "last."} <= set((repo.root / "heard").read_text().split())
