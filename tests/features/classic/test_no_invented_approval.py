"""Only what a classic ledger records counts, and each doubt goes to a person."""

import json

import pytest

from classic_ledgers import answer, begun, chosen, kinds, step
from harness import at

FLOW = """
    nodes:
      - {id: plan, instruction: Plan., artifact: plan.md, next: approval}
      - id: approval
        type: gate
        options: [{id: approve, to: build}, {id: revise, to: plan}]
      - {id: build, instruction: Build., next: release}
      - {id: release, type: script, run: [touch, released]}
"""
APPROVES = FLOW.replace("to: build}", "to: build, approves: plan.md}")
GUARDED = FLOW + "    policies: [{step: release, requires: approval.approve}]"
CHOSEN = chosen("approve")
APPROVED = [answer("approval", "approve")]


def upgrade(repo, flow, gate=CHOSEN, gates=APPROVED, done=False, **fields):
    """A run that is at `release`, or past it."""
    repo.write("plan.md", "A plan.")
    steps = {"plan": step(artifact=["plan.md"]), "approval": gate, "build": step()}
    steps = {**{path: row for path, row in steps.items() if row}, "release": step("done" if done else "pending")}
    begun(repo, flow, steps, ["release"] * (not done), gates, status="done" if done else "running", **fields)
    return repo.verb("upgrade-run", "--apply")


def test_a_recorded_choice_counts_and_meets_a_policy(repo):
    assert upgrade(repo, GUARDED)["caveats"] == []
    assert repo.verb("next", "--exec")["action"] == "done"


NO_CHOICE = {
    "completed, not chosen": (chosen("approve"), []),
    "completed after another choice": (chosen("approve"), [answer("approval", "revise")]),
    "completed after an earlier lap's choice": (step(visits=2), APPROVED),
    "chosen otherwise": (chosen("revise"), [answer("approval", "revise")]),
    "an option that is gone": (chosen("ship"), [answer("approval", "ship")]),
    "skipped": (step("skipped"), []),
    "reset, and jumped": (chosen("approve", status="pending"), APPROVED),
    "never reached": (None, []),
}


@pytest.mark.parametrize("case", NO_CHOICE)
def test_a_gate_without_its_choice_is_asked_again(repo, case):
    assert kinds(upgrade(repo, FLOW, *NO_CHOICE[case])) == ["no_choice", "undone"]
    at(repo.verb("next", "--exec"), "approval", "ask_gate")
    at(repo.choose("approval", "approve"), "build")
    assert repo.verb("verify")["ok"] and not (repo.root / "released").exists()


@pytest.mark.parametrize("case", NO_CHOICE)
def test_in_a_finished_run_it_meets_nothing(repo, case):
    account = upgrade(repo, GUARDED, *NO_CHOICE[case], done=True)
    assert (account["status"], kinds(account)) == ("done", ["no_choice", "policy"])
    findings = repo.verb("verify", "--require", "approval.approve", code=1)["findings"]
    assert [finding["rule"] for finding in findings] == ["policy", "require"]


@pytest.mark.parametrize(
    ("gate", "gates"),
    [
        (chosen("approve"), [answer("approval", "approve", auto=True)]),
        (step(outputs={"choice": "approve", "by": "autopilot"}), APPROVED),
        (chosen("approve", auto=True), APPROVED),
    ],
)
def test_a_choice_that_may_not_be_a_persons_meets_no_policy(repo, gate, gates):
    assert "chooser" in kinds(upgrade(repo, GUARDED, gate, gates))
    assert at(repo.verb("next", "--exec"), "release")["synthesized"] == "policy"
    assert repo.status()["gates"][0]["by"] != "person"
    at(repo.choose("release", "redo"), "approval", "ask_gate")


def test_nor_is_it_a_persons_where_an_unknown_mode_may_have_made_it(repo):
    upgrade(repo, FLOW.replace("type: gate", "type: gate\n        auto: {option: approve}"), mode="auto")
    assert repo.status()["gates"][0]["by"] == "unknown" and repo.status()["mode"] == "human"


def test_todays_bytes_are_approved_only_by_a_person_and_no_work_is_lost(repo):
    assert kinds(upgrade(repo, APPROVES)) == ["unbound"]
    action = at(repo.verb("init", "--exec", "--mode", "auto"), "approval")
    assert action["synthesized"] == "changed" and "kept no hash" in action["prompt"]
    assert not (repo.root / "released").exists()
    assert repo.verb("verify")["runs"][0]["unbound"] == [{"step": "approval", "file": "plan.md"}]
    assert "no hash of plan.md" in repo.verb("verify", "--require", "approval.approve", code=1)["error"]["message"]
    assert repo.answer(action, "accept")["action"] == "done"
    assert repo.verb("verify", "--require", "approval.approve")["runs"][0]["unbound"] == []
    repo.write("plan.md", "Another plan.")
    assert repo.verb("verify", code=1)["findings"][0]["rule"] == "approval"


def test_or_the_person_goes_back_to_the_gate(repo):
    upgrade(repo, APPROVES)
    assert "synthesized" not in at(repo.choose("approval", "review"), "approval", "ask_gate")


def test_a_finished_run_asks_once_it_is_reopened(repo):
    upgrade(repo, APPROVES, done=True)
    assert repo.verb("next")["action"] == "done" and repo.verb("verify")["ok"]
    assert at(repo.verb("reset", "--step", "release", "--exec"), "approval")["synthesized"] == "changed"


def test_a_new_gate_behind_the_run_is_not_taken_as_answered(repo):
    repo.write("plan.md", "A plan.")
    begun(repo, "the old workflow", {"plan": step(), "build": step("pending")}, ["build"])
    repo.write("w.yaml", GUARDED)
    assert kinds(repo.verb("upgrade-run", "--apply")) == ["edited", "passed"]
    assert at(repo.complete("build", "--exec"), "release")["synthesized"] == "policy"


def test_results_that_a_reset_left_ahead_of_the_run_do_not_stand(repo):
    steps = {"plan": step("pending", 2), "approval": chosen("approve"), "build": step("pending")}
    begun(repo, GUARDED, steps, ["build", "plan"], APPROVED)
    account = repo.verb("upgrade-run", "--apply")
    assert account["cursors"] == ["plan"] and kinds(account) == ["off_the_way", "second_cursor"]
    repo.verb("verify", "--require", "approval.approve", code=1)


STEPS = "nodes: [{id: a, instruction: A., next: b}, {id: b, instruction: 'B ${steps.a.outputs.v}.'}]\n"


def test_a_pending_step_that_the_run_is_past_keeps_its_result_unless_a_policy_rests_on_it(repo):
    steps = {"a": step("pending", outputs={"v": "kept"}), "b": step("pending")}
    begun(repo, STEPS + "policies: [{step: b, requires: a}]", steps, ["b"])
    assert repo.verb("upgrade-run")["resumes"][0]["gate"] == "policy"
    begun(repo, STEPS, steps, ["b"])
    assert kinds(repo.verb("upgrade-run", "--apply")) == ["passed"]
    assert repo.status()["steps"]["a"]["outputs"] == {"v": "kept"}


@pytest.mark.parametrize(
    ("rest", "resumes"),
    [
        ({"checks": step(), "checks/b": step(), "ship": step("pending")}, ("ship", "policy")),
        ({"checks": step("running"), "checks/b": step("pending")}, ("checks/a", None)),
    ],
)
def test_a_required_subworkflow_with_a_skip_inside_meets_no_policy(repo, rest, resumes):
    repo.write("c.yaml", STEPS)
    flow = """
        nodes: [{id: checks, type: subworkflow, workflow: c.yaml, next: ship}, {id: ship, instruction: Ship.}]
        policies: [{step: ship, requires: checks}]
    """
    begun(repo, flow, {"checks/a": step("skipped"), **rest}, list(rest)[-1:], frames={"checks": "c.yaml"})
    repo.verb("upgrade-run", "--apply")
    action = repo.verb("next")
    assert (action["step"], action.get("synthesized")) == resumes


def test_a_branch_that_ended_in_a_skip_cannot_win_the_join(repo):
    branches = "[{id: x, steps: [{id: a, instruction: A.}]}, {id: z, steps: [{id: b, instruction: B.}]}]"
    steps = {"p": step("running", branches={"x": {"status": "done"}}), "p[x]/a": step("skipped")}
    flow = f"nodes: [{{id: p, type: parallel, on_branch_fail: continue, branches: {branches}}}]"
    begun(repo, flow.replace("B.", "B., retries: 0, on_fail: abort"), {**steps, "p[z]/b": step("pending")}, ["p[z]/b"])
    repo.verb("upgrade-run", "--apply")
    assert "no branch succeeded" in repo.fail("p[z]/b")["prompt"]


INTERVIEW = """
    nodes:
      - {id: intake, type: interview, artifact: decisions.json, sections: [{id: q, prompt: Which?}], next: b}
      - {id: b, instruction: "Use ${steps.intake.outputs.summary}."}
"""
DECISIONS = json.dumps({"decisions": [{"id": "q", "answer": "Red", "source": "user-answer"}], "extra": 1})


@pytest.mark.parametrize(
    ("row", "fields", "name"),
    [({"confirmed": ["q"]}, {}, "steps.intake.confirmed"), ({}, {"interview": {"at": "q"}}, "interview")],
)
def test_an_open_interviews_state_is_refused_and_its_file_is_nobodys_answer(repo, row, fields, name):
    repo.write("decisions.json", DECISIONS)
    begun(repo, INTERVIEW, {"intake": step("pending", **row)}, ["intake"], **fields)
    assert f"`{name}`" in repo.verb("upgrade-run", "--apply", code=4)["error"]["message"]
    assert "interview" in kinds(repo.verb("upgrade-run", "--drop", name))
    assert (repo.root / "decisions.json").read_text() == DECISIONS
    account = repo.verb("upgrade-run", "--apply", "--drop", name)
    assert (repo.root / account["backup"]["folder"] / "decisions.json").read_text() == DECISIONS
    action = at(repo.verb("next"), "intake", "ask_interview")
    assert (action["section"], action["confirmed"]) == ("q", [])
    assert repo.verb("verify")["runs"][0]["decisions"] == []


def test_a_finished_interview_keeps_its_outputs_and_says_that_its_answers_are_not_known(repo):
    repo.write("decisions.json", DECISIONS)
    begun(repo, INTERVIEW, {"intake": step(outputs={"summary": "red"}), "b": step("pending")}, ["b"])
    assert kinds(repo.verb("upgrade-run", "--apply")) == ["interview"]
    assert "Use red." in repo.verb("next")["prompt"] and repo.verb("verify")["runs"][0]["decisions"] == []
