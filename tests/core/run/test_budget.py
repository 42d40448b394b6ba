"""`budget`: what a run may spend, over all its calls."""

import json

import pytest

from harness import at
from maestroctl.verbs.session import write

CHAIN = """
nodes:
  - {id: a, instruction: x, next: b}
  - {id: b, instruction: x, next: c}
  - {id: c, instruction: x, next: d}
  - {id: d, instruction: x}
"""
FAN = "nodes: [{id: p, type: parallel, for_each: [x, y, z], steps: [{id: w, instruction: x}]}]"


def paid(repo, step, cost, *args):
    return repo.complete(step, "--telemetry", json.dumps({"cost_usd": cost}), *args)


def asks(action, *words):
    assert action.get("synthesized") == "budget", action
    assert all(word in action["prompt"] for word in words), action["prompt"]
    return action


def spent(repo):
    assert repo.verb("verify", "--json")["ok"]
    return repo.status()["budget"]["spent"]


@pytest.fixture
def clock(monkeypatch):
    def set_to(time):
        monkeypatch.setattr(write, "now", lambda: f"2027-01-01T{time}:00Z")

    set_to("00:00")
    return set_to


def test_past_the_cost_a_person_may_allow_as_much_again(repo):
    repo.start("budget: {cost_usd: 1}" + CHAIN)
    at(paid(repo, "a", 0.6), "b")
    gate = asks(paid(repo, "b", 0.6), "budget of $1.00 is spent", "$1.20 of $1.00")
    assert "$2.20" in gate["options"][0]["description"] and repo.verb("next")["claim"] == gate["claim"]
    at(repo.answer(gate, "continue"), "c")
    at(paid(repo, "c", 0.9), "d")
    assert paid(repo, "d", 5)["action"] == "done"  # there is nothing left to hold back
    assert spent(repo)["cost_usd"] == 7.1


@pytest.mark.parametrize(("budget", "typed", "limit"), [("cost_usd: 1", "$0.50", 1.5), ("steps: 1", "2", 3)])
def test_a_person_may_grant_an_amount(repo, budget, typed, limit):
    repo.start(f"budget: {{{budget}}}" + CHAIN)
    asks(paid(repo, "a", 1))
    for bad in (None, "-1", "lots", "nan"):
        assert repo.choose("b", "grant", bad, code=4)["error"]["code"] == "bad_amount"
    at(repo.choose("b", "grant", typed), "b")
    assert [*repo.status()["budget"]["limits"].values()] == [limit]


def test_abort_fails_the_run_and_a_reset_forgives_nothing(repo):
    repo.start("budget: {cost_usd: 1}" + CHAIN)
    assert "budget of $1.00" in repo.answer(paid(repo, "a", 2), "abort")["reason"]
    for reset in (["--step", "a"], ["--all"]):
        repo.verb("reset", *reset)
        asks(repo.verb("next"), "$2.00 of $1.00")
    assert spent(repo)["steps"] == 1


def test_a_failed_attempt_counts_and_a_call_sent_again_does_not(repo):
    first = repo.start("budget: {steps: 2, cost_usd: 9}" + CHAIN)
    for _ in range(2):
        again = repo.fail("a", "no", "--claim", first["claim"], "--telemetry", '{"cost_usd": 0.5}')
    asks(paid(repo, "a", 0.25, "--claim", again["claim"]), "2 agent steps is spent")
    assert spent(repo)["cost_usd"] == 0.75


def test_no_more_workers_are_served_than_there_is_room_for(repo):
    gate = asks(repo.start("budget: {steps: 1}\n" + FAN), "no room for the 3 that are due")
    assert len(repo.answer(gate, "continue")["agents"]) == 3


def test_work_in_flight_may_finish_under_the_same_gate(repo):
    repo.start("budget: {cost_usd: 1}\n" + FAN)
    gate = asks(paid(repo, "p[x]/w", 2))
    assert gate["step"] == "p[z]/w" and gate["in_flight"] == ["p[y]/w", "p[z]/w"]
    assert paid(repo, "p[z]/w", 2)["claim"] == gate["claim"]
    assert paid(repo, "p[y]/w", 2)["action"] == "done"


def test_a_cancelled_worker_is_a_step_of_unknown_cost(repo):
    repo.start("budget: {cost_usd: 9}\n" + FAN.replace("for_each", "join: any, for_each"))
    paid(repo, "p[x]/w", 2)
    assert spent(repo)["steps"] == 3 and "2 cancelled agent steps with no" in repo.raw("status", "--slug", "s").stdout


def test_an_unknown_cost_is_asked_about_once(repo):
    repo.start("budget: {cost_usd: 1}" + CHAIN)
    at(repo.answer(asks(repo.complete("a"), "cannot be kept", "1 agent step with no reported cost"), "continue"), "b")
    at(repo.complete("b"), "c")
    asks(paid(repo, "c", 1), "is spent", "2 agent steps with no reported cost, left out")


def test_a_cost_may_be_assumed(repo):
    repo.start("budget: {cost_usd: 1, assume_usd: 0.5}" + CHAIN)
    at(repo.complete("a"), "b")
    asks(repo.complete("b"), "$1.00 of $1.00", "counted as $0.50 each")


@pytest.mark.parametrize("cost", [-1, "0.5", True, 1e300, [1]])
def test_nonsense_is_left_out_and_the_result_is_kept(repo, cost):
    repo.start("budget: {cost_usd: 1}" + CHAIN)
    reply = asks(paid(repo, "a", cost), "not reported")
    assert "`cost_usd` must be a number" in reply["notices"][0]
    assert repo.status()["steps"]["a"]["status"] == "done" and spent(repo)["cost_usd"] == 0


def test_a_cost_under_another_name_is_pointed_out(repo):
    repo.start(CHAIN)
    assert "did you mean `cost_usd`" in repo.complete("a", "--telemetry", '{"total_cost": 1}')["notices"][0]
    assert "spending" not in repo.ledger.read_text()


def test_time_with_people_does_not_count(repo, clock):
    gate = "{id: g, type: gate, options: [{id: go, to: b}]}"
    repo.start("budget: {time: 1h}" + CHAIN.replace("next: b}", f"next: g}}\n  - {gate}"))
    clock("00:20")
    repo.verb("note", "--text", "halfway")
    clock("00:40")
    repo.complete("a")
    clock("09:00")
    at(repo.choose("g", "go"), "b")
    clock("09:30")
    held = asks(repo.complete("b"), "time budget of 1h is spent", "1h10m of 1h")
    clock("20:00")
    at(repo.choose(held["step"], "grant", "5m"), "c")
    assert spent(repo)["time"] == 4200 and repo.status()["budget"]["limits"] == {"time": 4500}


def test_only_time_holds_back_a_script(repo, clock):
    flow = "nodes: [{id: a, instruction: x, next: s}, {id: s, type: script, run: 'true'}]"
    repo.start("budget: {cost_usd: 1, steps: 1}\n" + flow)
    assert paid(repo, "a", 5, "--exec")["action"] == "done"
    repo.start("budget: {time: 1m}\n" + flow, "--force")
    clock("00:02")
    asks(repo.complete("a", "--exec"))
    assert repo.status()["steps"]["s"]["status"] == "running"


def test_values_come_from_the_inputs_and_the_config(repo):
    repo.write("maestro.config.yaml", "limits: {steps: 7}")
    flow = "inputs: {usd: string}\nbudget: {cost_usd: '${inputs.usd}', steps: '${config.limits.steps}'}" + CHAIN
    for given in ([], ["--input", "usd=plenty"]):
        assert "budget.cost_usd" in repo.start(flow, *given, code=3)["error"]["message"] and not repo.ledger.exists()
    repo.start(flow, "--input", "usd=2.50")
    assert repo.status()["budget"]["limits"] == {"cost_usd": 2.5, "steps": 7}
    repo.start(flow, "--input", "usd=none", "--force")
    assert repo.status()["budget"]["limits"] == {"steps": 7}


def test_a_budget_that_a_rebase_adds_counts_what_came_before(repo):
    repo.start(CHAIN)
    paid(repo, "a", 2)
    for budget, gate in (("cost_usd: 1", "budget"), ("cost_usd: 3", None)):
        repo.write("w.yaml", f"budget: {{{budget}}}" + CHAIN)
        repo.verb("rebase")
        assert repo.verb("next").get("synthesized") == gate and spent(repo)["cost_usd"] == 2


def test_a_subworkflow_spends_from_the_run(repo):
    repo.write("inner.yaml", "budget: {steps: 1}" + CHAIN)
    repo.start("budget: {steps: 2}\nnodes: [{id: in, type: subworkflow, workflow: inner.yaml}]")
    at(repo.complete("in/a"), "in/b")
    asks(repo.complete("in/b"))


def test_a_route_reads_the_cost_with_its_own_step_and_never_an_unknown_one(repo):
    flow = CHAIN.replace("next: b", "routes: [{when: '${run.cost_usd} > 1', to: d}, {to: b}]")
    repo.start(flow)
    at(paid(repo, "a", 1.5), "d")
    repo.start(flow, "--force")
    assert "run.cost_usd" in repo.complete("a")["prompt"] and repo.status()["steps"]["a"]["status"] == "failed"


def test_a_workflow_test_gives_costs(repo):
    repo.write("w.yaml", "budget: {cost_usd: 1}" + CHAIN)
    answers = {"a": {"cost_usd": 2}, "b": {"option": "abort"}}
    case = {"name": "too dear", "answers": answers, "expect": {"status": "failed", "reason": "$2.00 of $1.00"}}
    repo.write("w.test.yaml", json.dumps({"workflow": "w.yaml", "cases": [case]}))
    assert repo.call("test", "w.test.yaml", "--json")["ok"]


def test_clean_ups_run_past_the_budget(repo):
    repo.start("budget: {steps: 1}\nfinally: [{id: tidy, instruction: x}]" + CHAIN)
    at(repo.answer(asks(repo.complete("a")), "abort"), "tidy")
    assert "budget of 1 agent step" in repo.complete("tidy")["reason"] and spent(repo)["steps"] == 2


def test_a_wait_takes_no_time_of_the_budget(repo, clock):
    wait = "{id: w, type: wait, signal: go, next: b}"
    repo.start("budget: {time: 1h}" + CHAIN.replace("next: b}", f"next: w}}\n  - {wait}"))
    repo.complete("a")
    clock("09:00")
    repo.verb("signal", "--name", "go")
    at(repo.verb("next"), "b")
    assert spent(repo)["time"] == 0


def test_what_autopilot_cancels_is_counted(repo):
    gate = "{id: g, type: gate, options: [{id: go, to: end}], auto: {option: go}}"
    first = f"{{id: x, steps: [{{id: w, instruction: x, next: g}}, {gate}]}}"
    branches = f"[{first}, {{id: y, steps: [{{id: w, instruction: x}}]}}]"
    repo.start(
        f"budget: {{steps: 9}}\nnodes: [{{id: p, type: parallel, join: any, branches: {branches}}}]", "--mode", "auto"
    )
    assert repo.complete("p[x]/w")["action"] == "done" and spent(repo)["steps"] == 2
