"""However a worker or its driver ends, no process is left, and no finished step is lost."""

import signal
import sys

import pytest
from driving import drive, flags, is_alive, pids, steps, until

FINE = "echo '{}'"
DAEMON = 'import os; os.setsid(); print(os.getpid(), flush=True); os.execvp("sleep", ["sleep", "600"])'
# A child, and one that has left both its group and its parent.
HANG = f"""
echo $$ >> pids
sh -c 'echo $$ >> pids; exec sleep 600' &
({sys.executable} -c '{DAEMON}' >> pids &)
"""
BUSY = """
nodes:
  - {id: first, instruction: x, next: p}
  - id: p
    type: parallel
    branches:
      - {id: w, steps: [{id: a, instruction: x, retries: 0}]}
      - {id: s, steps: [{id: t, type: script, run: "[ -e again ] || { echo $$ >> pids; exec sleep 600; }"}]}
"""
BUSY_WORKER = f"[ $MAESTRO_STEP = first ] || [ -e again ] || {{ {HANG}\nsleep 600; }}; {FINE}"
THREE_BEGUN = 'until [ "$(wc -l < pids)" -ge 3 ]; do sleep 0.02; done\n'


def goes_on_from_where_it_was(repo):
    repo.write("again", "")
    events = drive(repo, BUSY, BUSY_WORKER)
    return steps(events, "started") == ["p[w]/a"] and "failed" not in repo.ledger.read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_ends_every_process_first(repo, number):
    with repo.spawn(*flags(repo, BUSY, BUSY_WORKER)) as driver:
        started = pids(repo, 4)
        driver.send_signal(number)
        _, stderr = driver.communicate()
    assert driver.returncode == 130 and b"To go on: " in stderr
    assert not any(map(is_alive, started)) and goes_on_from_where_it_was(repo)


def test_a_killed_driver_takes_its_workers_along(repo):
    with repo.spawn(*flags(repo, BUSY, BUSY_WORKER)) as driver:
        started = pids(repo, 4)
        driver.kill()
    assert goes_on_from_where_it_was(repo) and not any(map(is_alive, started))


def test_a_driven_run_has_no_second_driver_or_lead(repo):
    words = flags(repo, "nodes: [{id: a, instruction: x}]", f"echo $$ >> pids; await go; {FINE}")
    with repo.spawn(*words) as driver:
        pids(repo, 1)
        refusals = [repo.call(*words, code=3), repo.verb("init", code=3)]
        driven = repo.status()["driven"]
        repo.write("go", "")
        driver.communicate()
    assert [refusal["error"]["code"] for refusal in refusals] == ["driven", "driven"] and driver.returncode == 0
    assert driven and not repo.status()["driven"] and len(pids(repo, 1)) == 1


def test_a_hung_worker_is_ended_at_its_deadline_even_if_it_ignores_sigterm(repo):
    workflow = "nodes: [{id: a, instruction: x, timeout: 1, retries: 0, on_fail: abort}]"
    events = drive(repo, workflow, "trap '' TERM; echo $$ >> pids; exec sleep 600", code=1)
    assert "timed out after 1 s" in events[-1]["reason"] and not is_alive(*pids(repo, 1))


def test_the_time_budget_ends_workers_and_uses_no_attempt(repo):
    repo.start(BUSY)
    repo.complete("first")
    events = drive(repo, BUSY, BUSY_WORKER, "--max-time", "0.01m", code=5)
    assert "time budget of 0.6 s" in events[-1]["reason"] and goes_on_from_where_it_was(repo)


def test_what_a_worker_leaves_running_is_ended_but_a_script_s_server_stays(repo):
    workflow = """
    nodes:
      - {id: t, type: script, run: "(until [ -e go ]; do sleep 0.02; done; touch lived) &", next: a}
      - {id: a, instruction: x}
    """
    drive(repo, workflow, HANG + THREE_BEGUN + FINE)
    repo.write("go", "")
    assert not any(map(is_alive, pids(repo, 3))) and until((repo.root / "lived").exists)


def test_the_loser_of_a_race_is_stopped(repo):
    workflow = """
    nodes:
      - {id: p, type: parallel, join: any, for_each: [slow, quick], steps: [{id: a, instruction: x}], next: b}
      - {id: b, instruction: x}
    """
    worker = f"case $MAESTRO_STEP in *slow*) {HANG}\nsleep 600;; *) touch pids; {THREE_BEGUN};; esac; {FINE}"
    assert steps(drive(repo, workflow, worker), "stopped") == ["p[slow]/a"] and not any(map(is_alive, pids(repo, 3)))


def test_a_gate_can_be_answered_from_outside_while_workers_run(repo):
    workflow = """
    nodes:
      - id: p
        type: parallel
        branches:
          - {id: w, steps: [{id: a, instruction: x}]}
          - {id: g, steps: [{id: g, type: gate, options: [{id: go, to: b}]}, {id: b, instruction: x}]}
    """
    worker = f"case $MAESTRO_STEP in */a) echo $$ >> pids; await b;; *) touch b;; esac; {FINE}"
    with repo.spawn(*flags(repo, workflow, worker)) as driver:
        pids(repo, 1)
        repo.choose("p[g]/g", "go")
        driver.communicate(timeout=120)
    assert driver.returncode == 0
