"""Tasks and the shell with the built-in agent, and a scripted model."""

import os
import signal
import threading

from e2e.jailed.chat_server import HANG, KEY, ChatServer, call
from headless.driver.driving import PATIENCE, is_alive, pids, until
from headless.tasks.tasking import all_gone, at_rest, pid_of, submit, terminal

SLEEP = call("exec", command='setsid sleep 1000 >/dev/null 2>&1 & printf "%s\\n" $$ $! >>pids; sleep 1000')


def touch(name):
    return call("exec", command=f"echo >>{name}")


def test_submit_wait_send_attach_detach_and_cancel_on_a_terminal(repo):
    script = [call("wait_for_input", question="Which host?"), call("wait_for_input", question="Which port?"), SLEEP]
    with ChatServer(*script) as server, terminal(repo, "shell", "--allow", "exec", **server.env) as shell:
        shell.expect("maestro > ")
        id = shell.enter("@sre/bg Check the disk", r"Task (\w+) \(sre\) runs in the background")[1]
        shell.expect(rf"\[{id}\] waiting\n\? Which host\?")
        assert all_gone([pid_of(repo, id)])
        shell.enter(f"/send {id[:4]} db1", r"\? Which port\?")
        shell.enter(f"/attach {id}", rf"(?s)> Check the disk\n.*> db1\n.*Which port\?\ntask-{id} > \Z")
        shell.enter("5432", r"\* exec")
        started = pids(repo, 2)
        shell.enter("detach", r"goes on in the background.\nmaestro > \Z")
        shell.enter("/tasks", f"{id} +running +sre")
        shell.enter(f"/cancel {id}", rf"\[{id}\] cancelled")
        assert not any(map(is_alive, started)) and shell.leave() == 0
    assert server.requests[-1].results == ["db1", "5432"] and server.requests[-1].said_by("user") == ["Check the disk"]
    assert not [f for f in (repo.root / ".maestro").rglob("*") if f.is_file() and KEY.encode() in f.read_bytes()]


def test_approvals_are_asked_in_place_and_ctrl_c_stops_only_the_work(repo):
    typed = threading.Event()
    script = [lambda _: typed.wait(PATIENCE) and touch("a"), touch("b"), "Made.", SLEEP, "Hello."]
    with ChatServer(*script) as server, terminal(repo, "shell", **server.env) as shell:
        shell.expect("maestro > ")
        shell.enter("Make files", "working")
        shell.type("yes")
        shell.expect("> yes")
        typed.set()
        shell.expect(r"(?s)echo >>a\n +1\. Yes.*answer > yes\Z")
        shell.enter("", "kept as a message")
        shell.enter("maybe", "waits for one of 1")
        shell.enter("n", r"(?s)echo >>b\n +1\. Yes.*answer > \Z")
        shell.enter("always", r"Made.\nmaestro > \Z")
        shell.enter("Sleep", r"\* exec")
        started = pids(repo, 2)
        shell.type("\x03")
        shell.expect(r"Cancelled.\nmaestro > \Z")
        assert not any(map(is_alive, started))
        shell.enter("Hi", r"Hello.\nmaestro > \Z")
        assert shell.enter("/view", r"(?s)> Make files.*completed")[0].count("* exec") == 3
    assert not (repo.root / "a").exists() and (repo.root / "b").read_text() == "\n"
    assert server.requests[-1].said_by("user") == ["Make files", "yes", "Sleep", "Hi"]


def test_an_approval_answers_only_the_question_that_was_shown(repo):
    with ChatServer(touch("a"), touch("a"), "Done.") as server:
        id = submit(repo, "Twice", **server.env)
        first = at_rest(repo, id, "waiting")["question"]["seq"]
        repo.call("task", "send", id, "yes", **server.env)
        journal = repo.root / f".maestro/local/runs/{id}/task.jsonl"
        until(lambda: journal.read_text().count('"status": "waiting"') == 2)
        assert repo.call("task", "send", id, "yes", code=4, **server.env)["error"]["code"] == "unseen_question"
        assert repo.raw("task", "events", id).code == 5
        assert repo.call("task", "send", id, "yes", "--question", first, code=4)["error"]["code"] == "stale_question"
        repo.call("task", "send", id, "2", **server.env)
        assert at_rest(repo, id)["usage"] == {"input_tokens": 30, "output_tokens": 6, "cost_usd": 0.03}
    assert (repo.root / "a").read_text() == "\n"


def test_an_attached_person_approves_on_a_terminal_that_cannot_draw(repo):
    with ChatServer(touch("a"), "Made.") as server:
        id = submit(repo, "Make it", **server.env)
        with terminal(repo, "task", "attach", id, TERM="dumb", **server.env) as shell:
            shell.expect(rf"allow exec\ntask-{id} > \Z")
            shell.enter("y", "Made.")
            assert shell.leave() == 0 and b"\x1b" not in shell.raw
    assert (repo.root / "a").exists()


def test_piped_lines_answer_questions_but_approve_nothing(repo):
    with ChatServer(call("wait_for_input", question="Which file?"), touch("a")) as server:
        outcome = repo.raw("shell", stdin="Make a file\na\nyes\n", **server.env)
    assert outcome.code == 5 and "task attach" in outcome.stderr and "Only --allow" in outcome.stderr
    assert server.requests[-1].results == ["a"] and not (repo.root / "a").exists()


def test_a_killed_task_goes_on_from_its_memory_and_hears_each_message_once(repo):
    sent = threading.Event()
    with ChatServer(lambda _: sent.wait(PATIENCE) and touch("a"), HANG, "Done.") as server:
        id = submit(repo, "one", "--allow", "exec", **server.env)
        until(lambda: server.requests)
        repo.call("task", "send", id, "two")
        sent.set()
        assert server.hanging.wait(PATIENCE)
        repo.call("task", "send", id, "three")
        os.kill(pid_of(repo, id), signal.SIGKILL)
        assert at_rest(repo, id, "failed")["died"]
        repo.call("task", "resume", id, **server.env)
        assert at_rest(repo, id)["reply"] == "Done."
    assert server.requests[-1].said_by("user") == ["one", "two", "three"] and (repo.root / "a").read_text() == "\n"


def test_the_shell_starts_without_a_key_and_says_what_to_set(repo):
    outcome = repo.raw("shell", stdin="/agents\nHello\n/tasks\n")
    assert outcome.code == 3 and "@sre" in outcome.stdout and "No tasks." in outcome.stdout
    assert "Set LLM_API_KEY and LLM_MODEL" in outcome.stderr
