"""A gate's `timeout`, and `retry_delay`."""

import pytest

from harness import at

APPROVAL = """
    nodes:
      - id: approval
        type: gate
        timeout: 2d
        on_timeout: remind
        options:
          - {id: approve, to: ship, approves: plan.md}
          - {id: revise, to: remind, input: why}
          - {id: later, pause: true}
      - {id: remind, instruction: Remind them.}
      - {id: ship, instruction: Ship it.}
"""
FLAKY = "nodes: [{id: a, instruction: Try., retries: 4, retry_delay: %s}]"


def test_a_gate_says_its_deadline_and_takes_an_answer_before_it(repo, clock):
    repo.write("plan.md", "A plan.")
    gate = repo.start(APPROVAL)
    assert gate["until"] == clock.at("2d")
    assert f"With no answer before {clock.at('2d')}, the run goes to `remind`." in gate["prompt"]
    clock.move("1d23h59m59s")
    at(repo.choose("approval", "approve"), "ship")
    assert repo.status()["wakes_at"] is None


@pytest.mark.parametrize("has_call_between", [True, False])
def test_an_answer_after_the_deadline_is_refused(repo, clock, has_call_between):
    repo.write("plan.md", "A plan.")
    gate = repo.start(APPROVAL)
    clock.move("2d")
    if has_call_between:
        repo.verb("next")
    refusal = repo.answer(gate, "approve", code=4)["error"]
    assert refusal["message"] == (
        f"`approval` is not waiting for an answer: it is failed (it timed out at {clock.at('2d')}, after 2d); "
        "the run is at remind"
    )
    assert "timed out" in at(repo.verb("next"), "remind")["prompt"]


def test_a_timeout_is_nobodys_choice(repo, clock):
    repo.write("plan.md", "A plan.")
    repo.start(APPROVAL.replace("on_timeout: remind", "on_timeout: ship"))
    clock.move("2d")
    at(repo.verb("next"), "ship")
    status = repo.status()
    assert (status["gates"], status["approvals"], status["steps"]["approval"]["outputs"]) == ([], {}, {})
    assert "`approval` got no answer" in repo.raw("explain", "--slug", "s").stdout
    assert repo.complete("ship")["action"] == "done"
    assert repo.raw("verify", "--slug", "s").code == 0
    for requirement in ("approval", "approval.approve"):
        assert repo.raw("verify", "--slug", "s", "--require", requirement).code == 1


@pytest.mark.parametrize("requirement", ["approval", "approval.approve"])
def test_the_prover_knows_the_edge(repo, requirement):
    policy = f"    policies: [{{step: ship, requires: {requirement}}}]\n"
    repo.write("w.yaml", APPROVAL + policy)
    assert repo.raw("validate", "w.yaml").code == 0
    repo.write("w.yaml", APPROVAL.replace("on_timeout: remind", "on_timeout: ship") + policy)
    outcome = repo.raw("validate", "w.yaml")
    assert (outcome.code, "approval (timed out) -> ship" in outcome.stderr) == (1, True), outcome


def test_the_prover_knows_that_a_timeout_leaves_no_choice(repo):
    repo.write(
        "w.yaml",
        """
        nodes:
          - {id: g, type: gate, timeout: 1h, on_timeout: r, options: [{id: go, to: r}, {id: stop, to: r}]}
          - {id: r, type: script, run: x, routes: [{when: "${steps.g.outputs.choice:-} != stop", to: ship}, {to: end}]}
          - {id: ship, instruction: x}
        policies: [{step: ship, requires: g.go}]
        """,
    )
    assert "g (timed out) -> r -> ship" in repo.raw("validate", "w.yaml").stderr


def test_a_timeout_that_leads_where_only_approvers_may_is_a_side_door(repo):
    guarded = APPROVAL.replace("approves: plan.md", "quorum: 2")
    repo.write("w.yaml", guarded.replace("on_timeout: remind", "on_timeout: ship"))
    assert "side-door" in repo.raw("validate", "w.yaml").stderr


def test_asking_for_text_does_not_move_the_deadline(repo, clock):
    repo.start(APPROVAL)
    clock.move("1d")
    assert repo.choose("approval", "revise")["action"] == "ask_input"
    clock.move("1d")
    at(repo.verb("next"), "remind")


def test_time_moves_no_paused_run(repo, clock):
    repo.start(APPROVAL)
    repo.choose("approval", "later")
    clock.move("3d")
    assert (repo.verb("next")["action"], repo.call("runs", "--due")["runs"]) == ("paused", [])
    at(repo.verb("init"), "remind")
    assert repo.verb("verify", "--json")["ok"]


def test_timeouts_renew_no_cap(repo, clock):
    repo.start("nodes: [{id: g, type: gate, timeout: 1h, on_timeout: g, options: [{id: ok, to: end}]}]")
    for _ in range(10):
        clock.move("1h")
        action = repo.verb("next")
    assert action["synthesized"] == "exhausted"


def test_a_rebase_can_give_a_waiting_gate_a_timeout_or_take_it_away(repo, clock):
    repo.start(APPROVAL)
    clock.move("1h")
    repo.write("w.yaml", APPROVAL.replace("2d", "3d"))
    repo.verb("rebase")
    assert repo.verb("next")["until"] == clock.at("3d")
    repo.write("w.yaml", APPROVAL.replace("timeout: 2d", "").replace("on_timeout: remind", ""))
    repo.verb("rebase")
    assert repo.status()["wakes_at"] is None


@pytest.mark.parametrize(
    ("setting", "delays"),
    [
        ("30s", ["30s", "1m", "2m", "4m"]),
        ("{first: 1m, factor: 3, max: 10m}", ["1m", "3m", "9m", "10m"]),
        ("40m", ["40m", "1h", "1h", "1h"]),
        ("2h", ["2h", "2h", "2h", "2h"]),
    ],
)
def test_retries_back_off(repo, clock, setting, delays):
    repo.start(FLAKY % setting)
    for delay in delays:
        until = repo.fail("a", "rate limit")["until"]
        assert repo.complete("a", code=4)["error"]["code"] == "wrong_verb"
        clock.move(delay)
        assert until == clock.at(str(clock.elapsed))
        assert "rate limit" in at(repo.verb("next"), "a")["prompt"]
    assert repo.fail("a")["synthesized"] == "fail"
    assert repo.verb("verify", "--json")["ok"]


def test_a_script_is_not_run_again_before_its_delay_has_passed(repo, clock):
    flaky = "nodes: [{id: a, type: script, run: 'test -e f || ! touch f', retries: 1, retry_delay: 5s}]"
    assert repo.start(flaky, "--exec")["reason"] == f"`a` waits for its next attempt, at {clock.at('5s')}"
    repo.write("w.yaml", flaky.replace("retries: 1", "retries: 2"))
    repo.verb("rebase")
    assert repo.verb("next", "--exec")["action"] == "sleep"
    clock.move("5s")
    assert repo.verb("next", "--exec")["action"] == "done"


@pytest.mark.parametrize(
    ("setting", "until"),
    [("{first: 1h, max: 1d}", "2h1m"), ("{first: 1m, factor: 10}", "11m"), ("5s", None), ("null", None)],
)
def test_a_rebase_fits_a_delay_that_is_under_way_and_counts_from_the_failure(repo, clock, setting, until):
    repo.start(FLAKY % "1m")
    for _ in range(2):
        repo.verb("next")
        repo.fail("a")
        clock.move("1m")
    repo.write("w.yaml", FLAKY % setting)
    action = repo.verb("rebase")
    assert (action["action"], action.get("until")) == (("sleep", clock.at(until)) if until else ("run_agent", None))
    assert repo.verb("verify", "--json")["ok"]


@pytest.mark.parametrize(
    ("keys", "seconds"),
    [
        ("type: gate, timeout: 1h, on_timeout: end, options: [{id: ok, to: end}]", (0, 3600)),
        ("type: wait, signal: other, timeout: 1h", (3600, 0)),
        ("type: wait, signal: go, timeout: 1h", (600, 0)),
        ("type: wait, for: 1h", (3600, 0)),
    ],
)
def test_stats_count_a_sleep_to_its_end_however_late_a_call_notices(repo, clock, keys, seconds):
    repo.start(f"nodes: [{{id: w, {keys}}}]")
    clock.move("10m")
    if "signal: go" in keys:
        repo.verb("signal", "--name", "go")
    clock.move("2h")
    repo.verb("next")
    [step] = repo.call("stats", "--json")["workflows"][0]["steps"]
    assert (step["seconds"], step["waiting_seconds"]) == seconds


def test_work_that_a_check_sends_back_is_served_at_once(repo, clock):
    repo.start("nodes: [{id: a, instruction: Try., retry_delay: 1m, check: {run: 'false'}}]")
    at(repo.complete("a", "--exec"), "a", "run_agent")


def test_code_that_changes_during_a_delay_is_noticed_before_the_retry(repo, clock):
    repo.git("init")
    repo.write("code.py", "1")
    repo.start(
        """
        nodes:
          - {id: test, type: script, run: 'true', binds: tree, next: push}
          - {id: push, type: script, run: 'false', retries: 1, retry_delay: 1m}
        policies: [{step: push, requires: test}]
        """,
        "--exec",
    )
    repo.write("code.py", "2")
    clock.move("1m")
    action = repo.verb("next", "--exec")
    assert (action["synthesized"], "ran" in action) == ("stale", False)


@pytest.mark.parametrize(
    "keys", ["type: wait, for: 1h", "type: gate, timeout: 1h, on_timeout: end, options: [{id: ok, to: end}]"]
)
def test_a_fork_waits_anew(repo, clock, keys):
    repo.start(f"nodes: [{{id: a, instruction: x, next: w}}, {{id: w, {keys}}}]")
    repo.complete("a")
    clock.move("2h")
    repo.verb("next")
    assert repo.raw("fork", "--slug", "s", "--step", "w", "--as", "again").code == 0
    assert repo.call("next", "--slug", "again")["until"] == clock.at("3h")
    assert repo.call("verify", "--slug", "again", "--json")["ok"]


def test_a_cancelled_run_stops_waiting_and_its_clean_up_may_wait(repo, clock):
    repo.start("nodes: [{id: w, type: wait, for: 1h}]\nfinally: [{id: drain, type: wait, for: 2h}]")
    assert repo.raw("cancel", "--slug", "s").code == 0
    assert repo.verb("next")["until"] == clock.at("2h")
    clock.move("2h")
    assert repo.verb("next")["was_cancelled"]
    assert repo.verb("verify", "--json")["ok"]
