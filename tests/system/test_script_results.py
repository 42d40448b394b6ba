"""A script's result is what it really said, it counts once, and nothing of an attempt outlasts it."""

import errno
import json
import os
import signal
import socket
import sys
import threading

import pytest
from test_processes import HELD, finish, log, script

from harness import CHECKOUT, at
from headless.driver.driving import drive, flags, is_alive, pids, until
from maestroctl.system import lock
from maestroctl.system.processes import launch, logged, supervisor
from maestroctl.system.processes.command import heeding_signals
from maestroctl.system.processes.outcome import Outcome
from maestroctl.system.processes.tree import supervised
from maestroctl.system.project import Project, running

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
ANSWER = """echo '{"n": 1}'"""
SLEEP = "echo $$ >> pids; exec sleep 600"
# Itself, a child in another group, and one that has left its session and its parent.
SPRAWL = f"timeout 600 sh -c '{SLEEP}' & (setsid sh -c '{SLEEP}' &); {SLEEP}"
# It fails while one of those lives.
NONE_LEFT = 'for pid in $(cat pids); do ! grep -qs ") [^Z]" /proc/$pid/stat || exit 1; done'
# `$PPID` is the supervisor.
FIRST_TIME = f"echo start >> log; [ -e pids ] || {{ echo $PPID >> pids; {SLEEP}; }}"


def outputs(repo):
    return repo.status()["steps"]["a"]["outputs"]


def printed(repo, kind):
    return next(repo.root.glob(f".maestro/local/logs/s/*.{kind}")).read_text()


def killed_engine(repo, workflow, has_begun):
    repo.start(workflow)
    with repo.spawn("next", "--slug", "s", "--exec") as engine:
        until(has_begun)
        engine.kill()


def wait_for_the_supervisor(repo):
    project = Project(str(repo.root))
    until(lambda: not any(lock.is_named_held(project, name) for name in running.names(project, "s")))


def leftovers(repo):
    return list(repo.root.rglob("s@*"))


@pytest.mark.parametrize(
    "text",
    [
        f"exec > >(tee copy); echo one; {ANSWER}",
        f"echo one; {ANSWER} > /dev/stdout",
        f"echo one >> /dev/stdout; {ANSWER}",
        f"echo one; (sleep 0.3; {ANSWER}) &",
        f"exec 3>&1 > /dev/null; echo one >&3; {ANSWER} >&3",
        pytest.param(f"exec > >(sleep 2.5; cat); echo one; {ANSWER}", marks=on_linux),
    ],
    ids=["tee", "reopened", "appended", "late", "moved", "slow filter"],
)
def test_stdout_is_what_a_pipe_would_get(repo, text):
    repo.start(script(["bash", "-c", f"echo a >&2; echo b > /dev/stderr; echo c >> /dev/stderr; {text}"]), "--exec")
    assert outputs(repo) == {"n": 1, "exit_code": 0}
    assert (printed(repo, "out"), printed(repo, "err")) == ('one\n{"n": 1}\n', "a\nb\nc\n")


def test_a_server_can_print_after_the_engine_has_gone(repo):
    repo.write("w.yaml", script(f"({HELD}; echo later; echo lived >> log) & {ANSWER}"))
    try:
        at(repo.process("init", "--slug", "s", "--workflow", "w.yaml", "--exec").json, "b")
    finally:
        repo.write("go", "")
    until(lambda: "lived" in log(repo) and printed(repo, "out") == '{"n": 1}\nlater\n')


def test_a_call_leaves_no_supervisor_behind(repo):
    repo.start(script("echo $PPID > pids"))
    repo.process("next", "--slug", "s", "--exec")
    with pytest.raises(ProcessLookupError):
        os.kill(*pids(repo, 1), 0)


def test_a_script_that_cleans_the_checkout_keeps_its_result_and_its_log(repo):
    repo.git("init")
    at(repo.start(script(f"echo one; git clean -qfdx -e w.yaml; {ANSWER}"), "--exec"), "b")
    assert (outputs(repo)["n"], printed(repo, "out"), leftovers(repo)) == (1, 'one\n{"n": 1}\n', [])


@pytest.mark.parametrize("words", [["--exec"], []], ids=["exec", "plain"])
def test_the_next_call_records_what_finished_without_an_engine(repo, words):
    repo.git("init")
    killed_engine(repo, script(f"{HELD}; {ANSWER}", once=True), lambda: log(repo))
    repo.git("clean", "-fdx", "-e", "w.yaml", "-e", "log")
    repo.write("go", "")
    wait_for_the_supervisor(repo)
    assert at(repo.verb("next", *words), "b")["ran"] == [{"step": "a", "exit_code": 0}]
    assert (log(repo), outputs(repo)["n"], leftovers(repo)) == (["start", "end"], 1, [])


def test_the_lock_holds_whatever_a_script_closes(repo):
    closing = ["bash", "-c", f'for n in $(seq 3 200); do eval "exec $n>&-"; done; {HELD}']
    killed_engine(repo, script(closing), lambda: log(repo))
    second = repo.spawn("next", "--slug", "s", "--exec")
    assert b"waiting" in second.stderr.readline()
    repo.write("go", "")
    at(finish(second)[1], "b")
    assert log(repo) == ["start", "end"]


def test_a_kept_result_counts_only_for_the_work_that_it_is_of(repo):
    files = running.Running(Project(str(repo.root)), "s@c1-1@0")
    with files.open_record() as record:
        os.write(record.descriptor, running.started_line(["a", "this"]) + Outcome(7).dumps())
        assert (files.result(["a", "this"]).code, files.result(["a", "that"])) == (7, None)
        os.truncate(record.descriptor, os.fstat(record.descriptor).st_size - 1)
        assert files.was_started() and files.result(["a", "this"]) is None


@on_linux
def test_a_timeout_holds_without_the_engine(repo):
    killed_engine(repo, script(SPRAWL, timeout=1), (repo.root / "pids").exists)
    wait_for_the_supervisor(repo)
    assert not any(map(is_alive, pids(repo, 1)))
    assert repo.verb("next", "--exec")["ran"] == [{"step": "a", "exit_code": 124}]


@on_linux
@pytest.mark.parametrize("once", [False, True], ids=["ordinary", "once"])
@pytest.mark.parametrize("victims", ["engine", "supervisor", "both"])
def test_a_script_that_was_cut_off_is_ended_and_runs_again_unless_it_is_once(repo, victims, once):
    repo.start(script(FIRST_TIME, once=once, retries=3))
    with repo.spawn("next", "--slug", "s", "--exec") as engine:
        parent, sleeper = pids(repo, 2)
        if victims != "supervisor":
            engine.send_signal(signal.SIGTERM if victims == "engine" else signal.SIGKILL)
            engine.wait()
        if victims != "engine":
            os.kill(parent, signal.SIGKILL)
    action = repo.verb("next", "--exec")
    assert not is_alive(sleeper)
    if once:
        assert (action["synthesized"], log(repo)) == ("interrupted", ["start"])
        action = repo.choose("a", "retry", None, "--exec")
    assert (at(action, "b"), log(repo), leftovers(repo)) == (action, ["start", "start"], [])


def test_a_rebase_does_not_run_a_once_script_again(repo):
    killed_engine(repo, script(HELD, once=True), lambda: log(repo))
    repo.write("w.yaml", script(f"{HELD}; true", once=True))
    repo.write("go", "")
    assert repo.verb("rebase", "--exec")["synthesized"] == "interrupted" and log(repo) == ["start", "end"]


@pytest.fixture
def supervisor_in_this_process(monkeypatch):
    def connect(line):
        threading.Thread(target=supervisor.serve, args=[os.dup(line.fileno())]).start()

    launch.dismiss_supervisor()
    monkeypatch.setattr(launch._supervisor, "connect", connect)
    yield
    launch.dismiss_supervisor()


def test_scripts_and_workers_need_no_call_that_a_sandbox_refuses(repo, monkeypatch, supervisor_in_this_process):
    for call in ("send", "sendall", "recv", "recv_into", "shutdown"):
        monkeypatch.setattr(socket.socket, call, None)
    repo.start(script("echo ran >> log", env={f"V{n}": "x" * 10**5 for n in range(5)}), "--exec")
    assert log(repo) == ["ran"]
    with supervised() as tree:
        assert tree.run(["true"], str(repo.root), "", print).code == 0


def test_a_once_script_whose_start_cannot_be_synced_does_not_start(repo, monkeypatch, supervisor_in_this_process):
    def fsync(descriptor):
        if threading.current_thread() is not threading.main_thread():
            raise OSError(errno.ENOSPC, "No space left on device")

    repo.start(script("echo ran >> log", once=True))
    monkeypatch.setattr(os, "fsync", fsync)
    assert repo.verb("next", "--exec", code=3)["error"]["code"] == "io_error" and log(repo) == []


@pytest.mark.parametrize("once", [False, True], ids=["ordinary", "once"])
def test_only_the_start_of_a_once_script_is_synced(repo, monkeypatch, supervisor_in_this_process, once):
    repo.start(script("touch ran", once=once))
    folder = os.path.dirname(Project(str(repo.root)).private_for_writing("running", "any"))
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: (repo.root / "ran").exists() or synced.append(os.fstat(file)))
    repo.verb("next", "--exec")
    assert len(synced) == 2 * once and any(os.path.samestat(os.stat(folder), each) for each in synced) == once


@on_linux
@pytest.mark.parametrize("runner", ["exec", "killed", "driver"])
@pytest.mark.parametrize("words", ["reset --step a", "reset --all", "init --force", "fail --step a --reason late"])
def test_whoever_closes_an_attempt_ends_it_before_replying(repo, runner, words):
    workflow = script(f"[ -e pids ] || {{ {SPRAWL}; }}; {NONE_LEFT}", on_fail="b")
    repo.start(workflow)
    line = flags(repo, workflow, "echo {}") if runner == "driver" else ["next", "--slug", "s", "--exec"]
    with repo.spawn(*line) as engine:
        started = pids(repo, 3)
        if runner == "killed":
            engine.kill()
        if runner == "driver" and "init" in words:
            repo.verb(*words.split(), code=3)  # a driven run has no second lead
            words = "reset --all"
        repo.verb(*words.split())
        assert not any(map(is_alive, started))
        engine.communicate(timeout=60)
    repo.verb("next", "--exec")
    assert repo.status()["steps"]["a"]["status"] == ("failed" if "fail" in words else "done") and not leftovers(repo)


@on_linux
@pytest.mark.parametrize("loser", ["script", "worker"])
def test_the_loser_of_a_race_is_gone_before_the_next_step(repo, loser):
    steps = {"script": {"type": "script", "run": SPRAWL}, "worker": {"instruction": "x"}}
    winner = {"type": "script", "run": "sh await.sh"} if loser == "worker" else {"instruction": "x"}
    branches = [{"id": id, "steps": [{"id": "w", **step}]} for id, step in (("slow", steps[loser]), ("quick", winner))]
    race = {"id": "p", "type": "parallel", "join": "any", "branches": branches, "next": "after"}
    repo.write("await.sh", 'touch pids; until [ "$(wc -l < pids)" -ge 3 ]; do sleep 0.02; done; echo {}')
    nodes = [race, {"id": "after", "type": "script", "run": NONE_LEFT, "on_fail": "abort"}]
    drive(repo, json.dumps({"nodes": nodes}), SPRAWL if loser == "worker" else "sh await.sh")
    assert not leftovers(repo)


@on_linux
def test_a_timeout_reaches_under_a_helper_that_ignores_it(repo):
    repo.write(
        "helper.py",
        f"""
        import signal, sys
        sys.path.insert(0, {str(CHECKOUT)!r})
        from maestroctl.system.processes.logged import run_logged
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        run_logged(["sh", "-c", {SPRAWL!r}], ".", "log", 600, {{}}, base_env={{"PATH": {os.environ["PATH"]!r}}})
        """,
    )
    repo.start(script([sys.executable, "helper.py"], timeout=1), "--exec")
    assert not any(map(is_alive, pids(repo, 3)))


def test_a_script_may_clean_up_when_it_is_ended(repo):
    repo.start(script("trap 'sleep 0.2 && echo tidy >> log; exit' TERM; sleep 600 & wait", timeout=0.3), "--exec")
    assert log(repo) == ["tidy"]


@on_linux
@pytest.mark.parametrize(
    "worker",
    [
        f"(env -i $(command -v setsid) /bin/sh -c '{SLEEP}' &); await pids; {ANSWER}",
        """bash -c 'exec > >(sleep 0.6; cat); echo "{\\"n\\": 1}"'""",
    ],
    ids=["a stray holds its pipes", "a slow filter"],
)
def test_a_workers_reply_counts_when_it_exits(repo, worker):
    try:
        drive(repo, "nodes: [{id: a, instruction: x, outputs: [n], retries: 0, timeout: 20}]", worker)
    finally:
        for pid in filter(is_alive, pids(repo, 1) if "pids" in worker else []):
            os.kill(pid, signal.SIGKILL)
    assert outputs(repo) == {"n": 1}


def test_commands_run_side_by_side_from_any_thread(repo):
    def run(name, other):
        text = f"touch {name}; until [ -e {other} ]; do sleep 0.01; done; echo {name}; exit 3"
        endings[name] = logged.run_logged(["sh", "-c", text], str(repo.root), f"{repo.root}/{name}.log", 60, {})

    endings = {}
    threads = [threading.Thread(target=run, args=pair) for pair in ("ab", "ba")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert endings == {"a": "exited with 3", "b": "exited with 3"} and (repo.root / "a.log").read_text() == "a\n"


def test_a_signal_stops_the_commands_of_every_thread(repo):
    def run():
        with pytest.raises(KeyboardInterrupt):
            logged.run_logged(["sh", "-c", SLEEP], str(repo.root), os.devnull, 60, {})
        stopped.set()

    stopped = threading.Event()
    with heeding_signals():
        threading.Thread(target=run).start()
        (pid,) = pids(repo, 1)
        signal.raise_signal(signal.SIGINT)
        assert stopped.wait(30) and not is_alive(pid)
    assert logged.run_logged(["true"], str(repo.root), os.devnull, 60, {}) is None
