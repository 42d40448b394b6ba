"""After a kill, an agent that keeps its conversation gets each message once."""

import json
import os
import signal

import pytest

from headless.driver.driving import until
from headless.driver.test_host_faults import BEGIN, END, HANG, Fake
from headless.tasks.tasking import at_rest, cancel_all, pid_of, submit, texts, view
from maestroctl.headless.chat.conversation import Conversation
from maestroctl.headless.driver.contract import Job, Role
from maestroctl.headless.runtimes.chat import _Chatting

MESSAGE = "Charge the card."
WORK = {
    "claude": {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "id": "t", "name": "Bash", "input": {}}]},
    },
    "codex": {"type": "item.started", "item": {"type": "command_execution", "command": "pay"}},
}


@pytest.fixture(autouse=True)
def _hosts(repo, monkeypatch):
    Fake(repo, monkeypatch)
    yield
    cancel_all(repo)


def start(repo, host, *turns):
    repo.write("turns.json", json.dumps(turns))
    return submit(repo, MESSAGE, "--runtime", host)


def prompts(repo):
    rows = map(json.loads, (repo.root / "asked.jsonl").read_text().splitlines())
    said = (row.get("stdin") or (row.get("body") or {}).get("parts") for row in rows)
    return [str(each) for each in said if each]


def kill_and_resume(repo, id):
    os.kill(pid_of(repo, id), signal.SIGKILL)
    assert at_rest(repo, id, "failed")["died"]
    repo.call("task", "resume", id)
    return at_rest(repo, id)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_model_that_has_begun_is_only_told_to_go_on(repo, host):
    id = start(repo, host, [BEGIN[host], WORK[host], HANG], [BEGIN[host], *END[host]])
    until(lambda: texts(view(repo, id), "tool"))
    kill_and_resume(repo, id)
    first, second = prompts(repo)
    assert first == MESSAGE and MESSAGE not in second and "cut off" in second


def test_a_message_that_it_may_lack_is_not_lost(repo):
    id = start(repo, "claude", [BEGIN["claude"], HANG], [BEGIN["claude"], *END["claude"]])
    memory = repo.root / f".maestro/local/runs/{id}/task.memory"
    until(lambda: memory.exists() and '"c1"' in memory.read_text())
    kill_and_resume(repo, id)
    assert prompts(repo)[1].endswith(f"it is the same one:\n\n{MESSAGE}")


@pytest.mark.parametrize("host", ["claude", "codex", "opencode"])
def test_a_finished_reply_is_used_and_the_same_words_again_are_a_new_message(repo, host):
    id = at_rest(repo, start(repo, host, *[[BEGIN[host], *END[host]]] * 2))["id"]
    journal = repo.root / f".maestro/local/runs/{id}/task.jsonl"
    journal.write_text(journal.read_text().partition('{"event": "task:output"')[0])  # as a kill just then leaves it
    repo.call("task", "resume", id)
    assert texts(at_rest(repo, id), "task:output") == ["{}"] and len(prompts(repo)) == 1
    repo.call("task", "send", id, MESSAGE)
    assert texts(at_rest(repo, id), "task:output") == ["{}"] * 2
    assert [MESSAGE in prompt for prompt in prompts(repo)] == [True, True]


@pytest.mark.parametrize("has_ended", [False, True])
def test_chat_uses_a_finished_reply_without_its_model(tmp_path, has_ended):
    job = Job("s", "work", Role("main", "", True), None, None, "", str(tmp_path / "memory"), None, None)
    killed = Conversation.of(job)
    killed.begin(MESSAGE)
    killed.add_reply({"role": "assistant", "content": "Paid."})
    if has_ended:
        killed.end_turn()
    assert _Chatting(None, job).resume(MESSAGE) == "Paid."
    later = Conversation.of(job)
    later.begin(MESSAGE)
    assert [message["content"] for message in later.messages] == [MESSAGE, "Paid.", MESSAGE]
