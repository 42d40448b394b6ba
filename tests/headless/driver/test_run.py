"""`run`: what it starts and when, what it records, and how it ends."""

import json
import shlex

import pytest
from driving import drive, flags, steps

from harness import MAESTROCTL, at

ONE = """
nodes: [{id: a, instruction: Do it., outputs: [summary], retries: 0, on_fail: abort}]
outputs: {said: '${steps.a.outputs.summary}'}
"""
GATED = """
nodes:
  - {id: a, instruction: First., next: g}
  - {id: g, type: gate, prompt: Go on?, options: [{id: go, to: b}, {id: later, pause: true}]}
  - {id: b, instruction: Second., execution: lead}
"""
WIDE = "nodes: [{id: p, type: parallel, for_each: [a, b, c, d, e], steps: [{id: do, instruction: '${item}'}]}]"
FINE = """echo '{"summary": "fine"}'"""


def test_a_run_passes_from_the_driver_to_plain_verbs_and_back(repo):
    parked = repo.raw(*flags(repo, GATED, FINE))
    assert parked.code == 5 and "Go on?" in parked.stdout and "done      a" in parked.stderr
    commands = [line.strip() for line in parked.stdout.splitlines() if " --slug s " in line]
    at(repo.shell(commands[0]).json, "b", "run_lead")
    finished = repo.shell(commands[-1])
    assert finished.code == 0 and finished.stdout.startswith("s: done (1 agent step")
    assert repo.verb("verify", "--require", "g.go")["ok"]


@pytest.mark.parametrize(
    ("node", "shown"),
    [
        ("type: script, run: 'true', outputs: [size]", "(script): the output `size` is missing"),
        ("instruction: x, check: {run: 'cat verdict', attempts: 2}", "(its check): its check reported `valid: false`"),
    ],
)
def test_a_script_that_exits_with_0_and_is_refused_shows_as_failed(repo, node, shown):
    repo.write("verdict", '{"valid": false}')
    progress = repo.raw(*flags(repo, f"nodes: [{{id: a, on_fail: abort, {node}}}]", FINE)).stderr
    ends = [line for line in progress.splitlines() if shown.partition(":")[0] in line]
    assert set(ends) == {f"failed    a {shown}"}


def test_a_pause_parks_and_the_next_run_asks_again(repo):
    drive(repo, GATED, FINE, code=5)
    repo.choose("g", "later")
    assert drive(repo, GATED, FINE, code=5)[-1]["waiting"][0]["step"] == "g"


def test_the_worker_gets_the_prompt_and_the_facts(repo):
    workflow = "nodes: [{id: a, agent: reviewer, effort: high, instruction: 'Say `$(touch x)` é'}]"
    worker = 'cat > prompt; echo "$MAESTRO_STEP $MAESTRO_ROLE $MAESTRO_WRITES $MAESTRO_MODEL $MAESTRO_EFFORT" > facts\n'
    drive(repo, workflow, worker + FINE, "--model", "m")
    assert "Say `$(touch x)` é" in (repo.root / "prompt").read_text("utf-8") and not (repo.root / "x").exists()
    assert (repo.root / "facts").read_text() == "a reviewer false m high\n"


def test_a_worker_starts_as_soon_as_it_is_ready(repo):
    """The slow worker, and the last script, wait for a worker that comes after a script."""
    workflow = """
    nodes:
      - id: p
        type: parallel
        branches:
          - {id: slow, steps: [{id: a, instruction: x}]}
          - {id: quick, steps: [{id: t, type: script, run: ["true"], next: b}, {id: b, instruction: x}]}
          - {id: long, steps: [{id: u, type: script, run: "until [ -e b ]; do sleep 0.02; done"}]}
    """
    events = drive(repo, workflow, f"case $MAESTRO_STEP in */a) await b;; *) touch b;; esac; {FINE}")
    assert steps(events, "ran") == ["p[quick]/t", "p[long]/u"]


@pytest.mark.parametrize("jobs", [1, 3])
def test_as_many_run_at_once_as_there_are_jobs(repo, jobs):
    worker = f'echo >> began; until [ "$(wc -l < began)" -ge {jobs} ]; do sleep 0.02; done; {FINE}'
    running = [0]
    for event in drive(repo, WIDE, worker, "--jobs", jobs):
        running.append(running[-1] + {"started": 1, "finished": -1}.get(event["event"], 0))
    assert max(running) == jobs and running[-1] == 0


@pytest.mark.parametrize("first", ["echo All done, and the tests pass.", "echo '{}'", "true"])
def test_a_bad_reply_gets_one_request_to_mend_it(repo, first):
    events = drive(repo, ONE, f"if grep -q 'Your reply was refused'; then {FINE}; else {first}; fi")
    assert steps(events, "mending") == ["a"] and events[-1]["outputs"] == {"said": "fine"}


def test_prose_never_counts(repo):
    events = drive(repo, ONE, "echo >> calls; echo I have done it all.", code=1)
    assert (repo.root / "calls").read_text() == "\n\n" and events[-1]["event"] == "failed"
    assert "I have done it all." in repo.status()["steps"]["a"]["reason"]


@pytest.mark.parametrize(
    ("worker", "reason"),
    [(f"{FINE}; echo no disk >&2; exit 3", "exited with 3: no disk"), ("yes " + "y" * 999, "limit of 8 MB")],
    ids=["crash", "flood"],
)
def test_a_worker_that_goes_wrong_fails_its_attempt(repo, worker, reason):
    drive(repo, ONE, worker, code=1)
    assert reason in repo.status()["steps"]["a"]["reason"]


def test_a_command_that_is_not_there_uses_no_attempt(repo):
    error = drive(repo, ONE, "no-such-program", code=3)[-1]["error"]
    assert error["code"] == "runtime_unavailable" and "no-such-program" in error["message"]
    assert drive(repo, ONE, FINE)[-1]["event"] == "done"


def test_a_check_sends_the_worker_back_with_its_output(repo):
    workflow = "nodes: [{id: a, instruction: x, check: {run: 'test -e good || { echo make it good; exit 1; }'}}]"
    events = drive(repo, workflow, f"grep -q 'make it good' && touch good; {FINE}")
    assert [(event["check"], event["exit_code"]) for event in events if event["event"] == "ran"] == [
        (True, 1),
        (True, 0),
    ]


def test_a_spent_budget_parks_and_the_same_command_goes_on(repo):
    for expected in (2, 2):
        parked = drive(repo, WIDE, FINE, "--max-steps", 2, code=5)
        assert len(steps(parked, "finished")) == expected and "budget of 2" in parked[-1]["reason"]
    assert shlex.split(parked[-1]["resume"])[-3:] == ["--max-steps", "2", "--json"]
    assert drive(repo, WIDE, FINE, "--max-steps", 1)[-1]["event"] == "done"


def test_autopilot_answers_what_the_mode_allows(repo):
    workflow = GATED.replace("prompt: Go on?", "auto: {option: go}")
    assert steps(drive(repo, workflow, FINE, "--mode", "auto"), "autopilot") == ["g"]


def test_a_changed_approval_holds_the_work_back(repo):
    workflow = GATED.replace("to: b}", "to: b, approves: plan.md}")
    repo.write("plan.md", "One")
    drive(repo, workflow, FINE, code=5)
    repo.choose("g", "go")
    repo.write("plan.md", "Two")
    events = drive(repo, workflow, FINE, code=5)
    assert steps(events, "started") == [] and "plan.md changed" in events[-1]["waiting"][0]["question"]


def test_a_reply_that_the_ledger_could_not_take_is_kept(repo):
    edit = "echo >> calls; cp w.yaml saved; sed 's/Do it/Do more/' saved > w.yaml\n"
    assert drive(repo, ONE, edit + FINE, code=3)[-1]["error"]["code"] == "workflow_changed"
    assert drive(repo, ONE, edit + FINE)[-1]["outputs"] == {"said": "fine"}
    assert (repo.root / "calls").read_text() == "\n"


def test_keys_stay_out_of_every_file_and_event(repo):
    key, workflow = "sk-dummy-0123456789", ONE.replace("retries: 0", "retries: 1")
    leak = """echo "$SOME_API_KEY" >&2; [ -e once ] || { touch once; exit 1; }\n"""
    leak += """printf '{"summary": "%s"}' "$SOME_API_KEY" """
    events = drive(repo, workflow, leak, SOME_API_KEY=key)
    assert events[-1]["outputs"] == {"said": "[SOME_API_KEY]"} and key not in json.dumps(events)
    assert [file for file in repo.root.rglob("*") if file.is_file() and key.encode() in file.read_bytes()] == []


def test_a_worker_works_in_its_worktree(repo):
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "First")
    drive(repo, "nodes: [{id: a, instruction: x, isolate: worktree}]", f'pwd > "$MAESTRO_ROOT/where"; {FINE}')
    assert (repo.root / "where").read_text().strip() == str(repo.root / repo.status()["worktrees"][0]["path"])


def test_the_agent_that_starts_a_driver_does_not_become_the_lead(repo):
    drive(repo, GATED, FINE, code=5, CLAUDE_CODE_SESSION_ID="outer")
    assert not (repo.root / ".maestro/local/leads").exists()


def test_control_characters_never_reach_the_terminal(repo):
    outcome = repo.raw(*flags(repo, ONE, r"printf '\033]0;x\007no\n' >&2; printf '\033[2Jno'"))
    assert outcome.code == 1 and "no" in outcome.stderr and "\x1b" not in outcome.stdout + outcome.stderr


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ([], "needs --runtime"),
        (["--runtime", "command"], "needs --command"),
        (["--runtime", "claude", "--command", "x"], "no use for --command"),
        (["--command", "x", "--jobs", "0"], "1 or more"),
        (["--command", "x", "--max-time", "soon"], "--max-time"),
    ],
)
def test_wrong_flags_start_nothing(repo, more, said):
    repo.write("w.yaml", ONE)
    assert said in repo.verb("run", "w.yaml", *more, code=2)["error"]["message"] and not repo.ledger.exists()


@pytest.mark.parametrize(("closed", "code"), [("--json >&-", 3), ("<&- 2>&-", 0)])
def test_no_file_takes_the_place_of_a_closed_stream(repo, closed, code):
    command = shlex.join([*MAESTROCTL, *flags(repo, ONE, """echo '{"summary": "x"}'""")])
    assert repo.shell(f"{command} {closed}").code == code
    assert {lock.read_text() for lock in (repo.root / ".maestro/local/locks").iterdir()} == {""}


def test_a_password_that_is_a_plain_word_falsifies_no_result(repo):
    events = drive(repo, ONE, """echo '{"summary": "db/postgres.py"}'""", POSTGRES_PASSWORD="postgres")
    assert events[-1]["outputs"] == {"said": "db/postgres.py"}


@pytest.mark.parametrize(("more", "said"), [("--host-arg=sk-0123456789", "holds a key"), ("--host-arg=-v", "no use")])
def test_a_flag_that_would_leak_or_be_ignored_is_refused(repo, more, said):
    assert said in drive(repo, ONE, "", more, code=2, MY_KEY="sk-0123456789")[-1]["error"]["message"]
