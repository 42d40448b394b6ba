"""Real processes side by side: writers, scripts, signals and locks."""

import fcntl
import json
import os
import signal
import time

import pytest

from harness import at, workers

FAN = "nodes: [{id: p, type: parallel, for_each: [a, b, c, d, e, f], steps: [{id: w, instruction: Work}]}]"
# Logs its start, stays until the file `go` exists, and logs its end.
HELD = "echo start >> log; until [ -e go ]; do sleep 0.02; done; echo end >> log"


def script(command, **keys):
    node = {"id": "a", "type": "script", "run": command, "next": "b", **keys}
    return json.dumps({"nodes": [node, {"id": "b", "instruction": "Work"}]})


def log(repo):
    file = repo.root / "log"
    return file.read_text().split() if file.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def finish(child):
    stdout, _ = child.communicate(timeout=60)
    return child.returncode, json.loads(stdout)


def together(repo, lines):
    return [finish(child) for child in [repo.spawn(*line, "--slug", "s") for line in lines]]


def alive_pipe(repo):
    """Processes that open the pipe `alive` hold it until they die. Returns a test of whether all have."""
    os.mkfifo(repo.root / "alive")
    reader = os.fdopen(os.open(repo.root / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0)
    return lambda: reader.read(1) == b""


@pytest.fixture
def engine(repo):
    """A call with --exec, in the middle of the script `a`."""
    repo.start(script(HELD))
    with repo.spawn("next", "--slug", "s", "--exec") as child:
        try:
            wait_until(lambda: log(repo))
            yield child
        finally:
            repo.write("go", "")


def test_concurrent_writers_lose_nothing(repo):
    steps = workers(repo.start(FAN))
    results = [["complete", "--step", step, "--outputs", json.dumps({"from": step})] for step in steps]
    replies = together(repo, results + [["note", "--text", step] for step in steps])
    assert {code for code, _ in replies} == {0}
    assert sorted(reply["action"] for _, reply in replies[:6]) == ["done", *["wait"] * 5]
    status = repo.status()
    assert [status["steps"][step]["outputs"]["from"] for step in steps] == steps
    assert sorted(note["text"] for note in status["notes"]) == steps


def test_of_rival_results_exactly_one_stands(repo):
    claim = repo.start("nodes: [{id: a, instruction: Work}]")["claim"]
    lines = [["complete", "--step", "a", "--claim", claim, "--outputs", f'{{"n": {n}}}'] for n in range(5)]
    codes = [code for code, _ in together(repo, lines)]
    assert sorted(codes) == [0, 4, 4, 4, 4]
    assert repo.status()["steps"]["a"]["outputs"] == {"n": codes.index(0)}


def test_of_rival_inits_exactly_one_creates_the_run(repo):
    repo.write("w.yaml", script("echo ran >> log"))
    replies = together(repo, [["init", "--workflow", "w.yaml", "--exec"]] * 5)
    assert sorted(reply["created"] for _, reply in replies) == [False] * 4 + [True]
    assert log(repo) == ["ran"]


def test_rival_engines_run_each_script_once(repo):
    repo.start(FAN.replace("instruction: Work", """type: script, run: [sh, -c, 'echo "$0" >> log', "${item}"]"""))
    replies = together(repo, [["next", "--exec"]] * 4)
    assert [reply["action"] for _, reply in replies] == ["done"] * 4
    assert sorted(log(repo)) == list("abcdef")


def test_the_ledger_is_free_while_a_script_runs(repo, engine):
    repo.verb("note", "--text", "meanwhile", MAESTRO_LOCK_TIMEOUT="0")
    repo.write("go", "")
    assert "meanwhile" in at(finish(engine)[1], "b")["prompt"]


def test_a_script_may_call_its_own_engine(repo):
    action = repo.start(script(["maestroctl", "note", "--slug", "s", "--text", "from inside"]), "--exec", PATH="")
    assert "from inside" in at(action, "b")["prompt"]


def test_a_second_engine_waits_for_the_running_script(repo, engine):
    second = repo.spawn("next", "--slug", "s", "--exec")
    assert b"waiting" in second.stderr.readline()
    repo.write("go", "")
    at(finish(second)[1], "b")
    assert log(repo) == ["start", "end"]


def test_a_script_that_outlives_its_engine_is_waited_for_and_keeps_its_result(repo, engine):
    engine.kill()
    engine.wait()
    second = repo.spawn("next", "--slug", "s", "--exec")
    assert b"waiting" in second.stderr.readline()
    assert log(repo) == ["start"]
    repo.write("go", "")
    at(finish(second)[1], "b")
    assert log(repo) == ["start", "end"]


def test_a_script_that_a_reset_overtook_is_ended_and_run_again(repo, engine):
    repo.verb("reset", "--step", "a")
    repo.write("go", "")
    at(finish(engine)[1], "b")
    assert log(repo) == ["start", "start", "end"]


def test_an_edit_during_a_script_does_not_cost_its_result(repo, engine):
    repo.write("w.yaml", script(HELD).replace("Work", "Other work"))
    repo.write("go", "")
    finish(engine)
    at(repo.verb("rebase"), "b")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT], ids=["TERM", "HUP", "INT"])
def test_a_stopped_engine_ends_its_script_and_uses_no_attempt(repo, number):
    all_dead = alive_pipe(repo)
    claim = repo.start(script("exec 3> alive; trap '' TERM; sleep 60 & echo start > log; wait"))["claim"]
    handler = signal.signal(number, signal.SIG_DFL)  # under nohup or `&`, the child would inherit "ignore"
    child = repo.spawn("next", "--slug", "s", "--exec")
    signal.signal(number, handler)
    wait_until(lambda: log(repo))
    child.send_signal(number)
    code, reply = finish(child)
    assert code != 0 and reply["ok"] is False
    wait_until(all_dead)
    assert repo.verb("next")["claim"] == claim


@pytest.mark.parametrize("manner", ["", "trap '' TERM;"], ids=["obedient", "deaf"])
def test_a_timeout_ends_the_whole_process_group(repo, manner):
    all_dead = alive_pipe(repo)
    action = repo.start(script(f"exec 3> alive; {manner} sleep 60 & sleep 60", timeout=0.2), "--exec")
    assert (action["ran"], action["synthesized"]) == ([{"step": "a", "exit_code": 124}], "fail")
    wait_until(all_dead)


def test_a_server_that_a_script_leaves_running_holds_nothing_up(repo):
    try:
        at(repo.start(script(f"({HELD}) &"), "--exec"), "b")
        at(repo.verb("reset", "--step", "a", "--exec"), "b")
    finally:
        repo.write("go", "")
    wait_until(lambda: log(repo).count("end") == 2)


def test_a_script_cannot_read_the_callers_stdin(repo):
    repo.start(script("cat > log"))
    repo.process("next", "--slug", "s", "--exec", stdin="private")
    assert log(repo) == []


def test_a_scripts_output_reaches_neither_the_caller_nor_the_ledger(repo):
    repo.start(script('echo "$TOKEN"; echo "$TOKEN" >&2'))
    outcome = repo.process("next", "--slug", "s", "--exec", TOKEN="hunter2")
    assert "hunter2" not in outcome.stdout + outcome.stderr + repo.ledger.read_text()


@pytest.mark.parametrize(
    ("run", "keys", "code"),
    [(["no-such-program"], {}, 127), (["./w.yaml"], {}, 126), ("true", {"cwd": "gone"}, 127), ("kill -9 $$", {}, 137)],
)
def test_a_script_that_cannot_start_or_is_killed_fails_its_step(repo, run, keys, code):
    action = repo.start(script(run, **keys), "--exec")
    assert (action["ran"], action["synthesized"]) == ([{"step": "a", "exit_code": code}], "fail")


def test_a_long_script_shows_progress_on_stderr(engine):
    assert engine.stderr.readline().startswith(b"a: ")


def test_a_long_chain_of_short_scripts_shows_progress_too(repo):
    repo.start(FAN.replace("instruction: Work", "type: script, run: sleep 0.3"))
    assert "p[" in repo.raw("next", "--slug", "s", "--exec", "--jobs", 1).stderr


def test_a_held_lock_times_out_writers_and_lets_readers_by(repo):
    repo.start(FAN)
    before = repo.ledger.read_bytes()
    with open(repo.root / ".maestro/local/locks/s.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        error = repo.verb("note", "--text", "x", code=3, MAESTRO_LOCK_TIMEOUT="0.05")["error"]
        assert repo.verb("next") and repo.status()
    assert error["code"] == "lock_timeout" and repo.ledger.read_bytes() == before


@pytest.mark.parametrize("value", ["soon", "-1", "nan"])
def test_a_bad_lock_timeout_is_named(repo, value):
    assert "MAESTRO_LOCK_TIMEOUT" in repo.start(FAN, code=3, MAESTRO_LOCK_TIMEOUT=value)["error"]["message"]
