"""The `task` verbs, with a shell script as the agent."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from headless.driver.driving import is_alive, pids
from headless.tasks.tasking import (
    BLOCK,
    ECHO,
    agent,
    all_gone,
    at_rest,
    cancel_all,
    events_in,
    pid_of,
    submit,
    texts,
    view,
)


@pytest.fixture(autouse=True)
def no_task_is_left(repo):
    yield
    cancel_all(repo)


def test_a_task_is_a_conversation_and_a_local_run(repo):
    id = submit(repo, *agent(repo, "cat >>heard; echo 42"), "Count", "--", "${the}", "--files")
    followed = repo.raw("task", "events", id[:4])
    assert followed.code == 0
    assert [event.get("status") or event["text"] for event in events_in(followed)] == [
        *("Count ${the} --files", "queued", "running", "42", "completed")
    ]
    assert (repo.root / "heard").read_text() == "Count ${the} --files"
    assert repo.call("status", "--slug", id, "--json")["outputs"] == {"reply": "42"}

    assert repo.call("task", "send", id, "-", stdin="\ufeffAnd\r\nfolders?\r\n")["sent"] == "message"
    later = repo.raw("task", "events", id, "--after", events_in(followed)[-1]["seq"])
    assert events_in(later)[0]["text"] == "And\nfolders?"
    assert (repo.root / "heard").read_text().endswith("## You replied\n42\n\n## The person now says\nAnd\nfolders?")
    assert repo.call("verify", "--slug", id)["ok"]
    assert repo.call("runs")["runs"] == repo.call("verify", "--all")["runs"] == []
    assert repo.call("task", "cancel", id)["status"] == "completed"
    assert repo.call("task", "resume", id, code=4)["error"]["code"] == "not_stopped"


def test_messages_that_race_with_its_turns_each_arrive_once(repo):
    id = submit(
        repo,
        "m0",
        *agent(repo, "sed -n '/^## The person said/,/^## The person now says/!p' >>heard; echo >>heard; echo ok"),
    )
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda n: repo.process("task", "send", id, f"m{n}").code, range(1, 7))) == {0}
    at_rest(repo, id)
    assert sorted((repo.root / "heard").read_text().split()) == [f"m{n}" for n in range(7)]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_task_whose_process_died_says_so_and_resumes(repo, number):
    id = submit(repo, "one", *agent(repo, BLOCK))
    started = pids(repo, 2)
    repo.call("task", "send", id, "two")
    os.kill(pid_of(repo, id), number)
    task = at_rest(repo, id, "failed")
    assert task["died"] and all_gone(started)
    with open(repo.root / f".maestro/local/runs/{id}/task.jsonl", "a") as journal:
        journal.write('{"event": "task:lo')
    repo.write("go", "")
    assert repo.shell(task["next"]).code == 0
    assert texts(at_rest(repo, id), "task:output") == ["got one", "got two"]


def test_cancel_ends_all_that_it_started_and_a_new_message_does_not_revive_it(repo):
    id = submit(repo, "one", *agent(repo, BLOCK))
    started = pids(repo, 2)
    os.kill(pid_of(repo, id), signal.SIGHUP)
    repo.call("task", "send", id, "two")
    assert repo.call("task", "cancel", id)["status"] == "cancelled"
    assert not any(map(is_alive, started)) and all_gone([pid_of(repo, id)])
    assert repo.call("status", "--slug", id, "--json")["status"] == "failed"
    assert repo.raw("task", "events", id).code == 1
    agent(repo, "cat")
    repo.call("task", "send", id, "three")
    assert texts(at_rest(repo, id), "task:output") == ["three"]


@pytest.mark.parametrize(
    ("script", "reason"), [("echo oops >&2; exit 3", "exited with 3: oops"), (":", "said nothing")]
)
def test_a_failure_has_its_reason_and_can_be_resumed(repo, script, reason):
    id = submit(repo, "one", *agent(repo, script))
    assert reason in at_rest(repo, id, "failed")["reason"]
    assert [task["id"] for task in repo.call("task", "list", "--status", "failed")["tasks"]] == [id]
    assert repo.call("task", "list", "--status", "running")["tasks"] == []
    agent(repo, ECHO)
    repo.call("task", "resume", id)
    assert at_rest(repo, id)["reply"] == "got one"


def test_an_agent_has_its_prompt_its_model_and_its_own_earlier_tasks(repo):
    repo.write(".maestro/agents/dba.md", "---\nname: dba\ndescription: d\nmodel: big\n---\nYou tune databases.")
    flags = agent(repo, 'printf "%s %s" "$MAESTRO_MODEL" "$MAESTRO_ROLE_PROMPT" >prompt; echo "answer to $(cat)"')
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    earlier = [
        ("dba", "Why is replication lagging in Zürich?"),
        ("dba", "Count the users"),
        ("sre", "Restart replication"),
    ]
    for id in [submit(repo, text, "--agent", name, *flags) for name, text in earlier]:
        at_rest(repo, id)
    at_rest(repo, submit(repo, 'It "lags NEAR( again* AND -replication: ^', "--agent", "@dba", *flags, **ascii_only))
    prompt = (repo.root / "prompt").read_text("utf-8")
    assert prompt.startswith("big You tune databases.") and "answer to Why is replication lagging in Zürich?" in prompt
    assert "users" not in prompt and "Restart" not in prompt
    assert [task["prompt"] for task in repo.call("task", "list")["tasks"]][:3] == [text for _, text in earlier]


def test_no_key_is_stored(repo):
    key = {"SOME_API_KEY": "sk-0123456789"}
    id = submit(repo, "Use sk-0123456789", *agent(repo, "echo $SOME_API_KEY; echo $SOME_API_KEY >&2"), **key)
    assert at_rest(repo, id)["reply"] == "[SOME_API_KEY]"
    assert "holds a key" in repo.raw("task", "submit", "x", "--command", "ask sk-0123456789", **key).stderr
    assert not [f for f in (repo.root / ".maestro").rglob("*") if f.is_file() and b"sk-0123456789" in f.read_bytes()]


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["submit", " ", "--command", "cat"], 2, "the text is empty"),
        (["submit", "x", "--command", "cat", "--agent", "ser"], 3, "did you mean `sre`"),
        (["submit", "x", "--runtime", "command"], 2, "needs --command"),
        (["view", "../x"], 3, "there is no task"),
        (["cancel", ""], 3, "there is no task"),
        (["send", "abc"], 2, "needs a task and a text"),
    ],
)
def test_bad_input_starts_nothing(repo, words, code, said):
    outcome = repo.raw("task", *words)
    assert outcome.code == code and said in outcome.stderr
    assert repo.call("task", "list") == {"tasks": []}


def test_a_damaged_task_is_named_and_an_unclear_prefix_is_refused(repo):
    for id in ("ab1", "ab2"):
        repo.write(f".maestro/local/runs/{id}/task.jsonl", "{]\n")
    assert "could be ab1 or ab2" in repo.raw("task", "view", "ab").stderr
    assert repo.call("task", "view", "ab1", code=3)["error"]["code"] == "bad_task"
    assert "line 1 of .maestro/local/runs/ab1/task.jsonl" in repo.call("task", "list")["tasks"][0]["reason"]


def test_a_program_can_attach(repo):
    id = submit(repo, "one", *agent(repo, ECHO))
    attached = repo.raw("task", "attach", id, "--json", stdin="two\n")
    assert attached.code == 0 and events_in(attached) == view(repo, id)["events"]
    assert texts(view(repo, id), "task:output") == ["got one", "got two"]
