"""A branch that waits for a person holds no slot of `max_parallel`, and no lead."""

import pytest

from harness import at, workers

ASK = "{id: approval, type: gate, options: [{id: ok, to: end}, {id: again, to: do}]}"


def fan_out(repo, keys="max_parallel: 2", do="", ask=ASK, flags=()):
    steps = f"[{{id: do, instruction: x, retries: 0, next: approval, {do}}}, {ask}]"
    return repo.start(f"nodes: [{{id: p, type: parallel, for_each: [w, x, y, z], steps: {steps}, {keys}}}]", *flags)


def choose(repo, step, option):
    return repo.verb("gate-record", "--step", step, "--option", option)


def all_at_their_gates(repo):
    fan_out(repo)
    return [repo.complete(f"p[{item}]/do") for item in "wxyz"]


def test_the_next_branch_starts_and_the_questions_come_when_no_work_is_left(repo):
    first, second, third, last = all_at_their_gates(repo)
    assert (workers(first), workers(second)) == (["p[y]/do"], ["p[z]/do"])
    assert third == {"action": "wait", "in_flight": ["p[z]/do"]}
    at(last, "p[w]/approval", "ask_gate")


def test_work_after_an_answer_waits_for_a_slot(repo):
    all_at_their_gates(repo)
    assert [choose(repo, f"p[{item}]/approval", "again")["action"] for item in "zyx"] == [
        "run_agent",
        "run_agent",
        "wait",
    ]
    assert sorted(workers(repo.verb("next"))) == ["p[y]/do", "p[z]/do"]
    assert {row["step"]: row["on"] for row in repo.verb("status", "--json")["waiting"]}["p[x]/do"].startswith("room")
    assert workers(repo.complete("p[y]/do")) == ["p[x]/do"]


def test_an_answered_branch_comes_before_one_that_has_not_started(repo):
    fan_out(repo)
    repo.complete("p[w]/do")
    choose(repo, "p[w]/approval", "again")
    assert workers(repo.complete("p[x]/do")) == ["p[w]/do"]


def test_a_recovery_gate_frees_the_slot_too(repo):
    fan_out(repo)
    assert workers(repo.fail("p[w]/do")) == ["p[y]/do"]


def test_a_leads_own_step_comes_before_the_question(repo):
    fan_out(repo, do="execution: lead")
    at(repo.complete("p[w]/do"), "p[x]/do", "run_lead")


def test_a_gate_that_autopilot_leaves_to_people_frees_the_slot(repo):
    ask = ASK.replace("options", "auto: {option: ok, when: ['${item} == x']}, options")
    fan_out(repo, ask=ask, flags=["--mode", "auto"])
    assert workers(repo.complete("p[w]/do")) == ["p[y]/do"]


def test_one_at_a_time_in_a_shared_folder_stays_one_after_another(repo):
    fan_out(repo, "max_parallel: 1")
    at(repo.complete("p[w]/do"), "p[w]/approval", "ask_gate")


@pytest.mark.parametrize(("join", "status"), [("settled", "done"), ("all", "failed")])
def test_abort_at_a_recovery_gate_ends_only_its_branch_of_a_settled_join(repo, join, status):
    fan_out(repo, f"join: {join}", do="on_fail: ask", ask="{id: approval, type: gate, options: [{id: ok, to: end}]}")
    for item in "xyz":
        repo.complete(f"p[{item}]/do")
        choose(repo, f"p[{item}]/approval", "ok")
    assert repo.answer(repo.fail("p[w]/do"), "abort")["action"] == status
