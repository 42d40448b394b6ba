"""`run`, with steps that wait."""

import json

from driving import drive, flags, steps, until

from moved_clock import MovedClock

BESIDE = """
    nodes:
      - id: p
        type: parallel
        branches:
          - {id: a, steps: [{id: w, type: wait, until: {run: test -e made, every: 1s}}]}
          - {id: b, steps: [{id: make, instruction: Make it.}]}
"""


def test_a_long_wait_parks_the_run_and_a_later_call_goes_on(repo, monkeypatch):
    clock, soak = MovedClock(monkeypatch), "nodes: [{id: w, type: wait, for: 2h}]"
    parked = drive(repo, soak, "", code=5)[-1]
    assert (parked["wakes_at"], parked["reason"]) == (clock.at("2h"), f"`w` waits for the time {clock.at('2h')}")
    clock.move("1h59m")
    assert drive(repo, soak, "", "--max-sleep", "0", code=5)[-1]["event"] == "parked"
    clock.move("1m")
    assert steps(drive(repo, soak, ""), "woke") == ["w"]


def test_a_gate_that_nobody_answers_times_out(repo, monkeypatch):
    clock = MovedClock(monkeypatch)
    gate = "nodes: [{id: g, type: gate, timeout: 1d, on_timeout: abort, options: [{id: ok, to: end}]}]"
    assert [row["until"] for row in drive(repo, gate, "", code=5)[-1]["waiting"]] == [clock.at("1d")]
    clock.move("1d")
    assert "timed out" in drive(repo, gate, "", code=1)[-1]["reason"]


def test_a_poll_goes_on_beside_a_worker(repo):
    events = drive(repo, BESIDE, "touch made; echo '{}'")
    assert (steps(events, "woke"), events[-1]["event"]) == (["p[a]/w"], "done")


def test_a_sleeping_driver_hears_a_signal_from_another_process(repo):
    with repo.spawn(*flags(repo, "nodes: [{id: w, type: wait, signal: go}]", ""), "--json") as driver:
        try:
            until(lambda: json.loads(driver.stdout.readline())["event"] == "sleeping")
            repo.verb("signal", "--name", "go")
            assert driver.wait(120) == 0
        finally:
            driver.kill()


def test_before_it_sleeps_at_a_gate_it_shows_how_to_answer_and_then_hears_the_answer(repo):
    gate = "nodes: [{id: g, type: gate, prompt: Ship, timeout: 10m, on_timeout: abort, options: [{id: ok, to: end}]}]"
    with repo.spawn(*flags(repo, gate, "")) as driver:
        try:
            said = []
            while not said or "--max-sleep 0" not in said[-1]:
                said.append(driver.stderr.readline().decode())
                assert said[-1], said
            assert "  Ship\n" in said
            assert repo.shell(next(row for row in said if "maestroctl" in row and row.endswith(" ok\n"))).code == 0
            assert driver.wait(120) == 0
        finally:
            driver.kill()
