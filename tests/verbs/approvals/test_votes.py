"""Who made a choice and how, and whose choices count: `approvers`, `quorum` and `via`."""

import os

import pytest
from voting import INTERN, LEGAL, OWNER, SECURITY, answer, at_the_gate, in_git, refusal, release, shown, vote, voters

from harness import at
from maestroctl.errors import Refused


@pytest.fixture(autouse=True)
def nobody(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("GIT_AUTHOR_EMAIL", raising=False)


def test_a_choice_has_gits_identity_and_its_way(repo):
    at_the_gate(in_git(repo), release(""))
    repo.git("config", "user.email", OWNER)  # and no user.name
    at(repo.choose("approval", "approve"), "ship")
    status = repo.status()
    assert [(gate["by"], gate["who"], gate["via"]) for gate in status["gates"]] == [("person", OWNER, "relayed")]
    assert status["steps"]["approval"]["outputs"] == {"choice": "approve", "by": "person"}
    assert all(f"({OWNER}, relayed)" in shown(repo, verb) for verb in ("log", "status", "explain"))


@pytest.mark.parametrize("env", [{"EMAIL": "guessed@example.com"}, {"PATH": ""}])
def test_where_git_names_nobody_a_choice_is_recorded_without_a_name(repo, env):
    at_the_gate(repo, release(""))
    at(repo.choose("approval", "approve", **env), "ship")
    assert [(gate["who"], gate["via"]) for gate in repo.status()["gates"]] == [(None, "relayed")]


@pytest.mark.parametrize("rule", ["quorum: 2", f"approvers: {OWNER}"])
def test_nobody_cannot_vote_and_is_told_how_to_be_somebody(repo, rule):
    at_the_gate(repo, release(rule))
    error = repo.choose("approval", "approve", code=4)["error"]
    assert error["code"] == "no_identity" and "git config user.email" in error["hint"]
    assert repo.choose("approval", "reject", code=0)["action"] == "failed"


def test_a_quorum_takes_different_approvers(repo):
    gate = at_the_gate(repo)
    error = refusal(repo, INTERN)
    assert error["code"] == "not_an_approver" and SECURITY in error["message"] and " answer s`" in error["hint"]
    for who in (OWNER, OWNER.upper(), OWNER):
        again = at(vote(repo, who), "approval", "ask_gate")
        assert again["claim"] == gate["claim"] and "has 1 of 2" in again["notices"][0]
    assert voters(repo) == [OWNER] and repo.status()["gates"] == []
    assert f"So far 1 of 2: {OWNER} (relayed)." in shown(repo, "explain")
    assert repo.verb("verify", "--require", "approval.approve", code=1)["runs"][0]["choices"] == []
    at(vote(repo, SECURITY), "ship")
    assert [each["who"] for each in repo.status()["gates"][0]["votes"]] == [OWNER, SECURITY]
    assert repo.verb("verify", "--require", "approval.approve")["ok"]


def test_a_vote_may_be_sent_again_and_a_late_one_is_not_taken_for_counted(repo):
    claim = ("--claim", at_the_gate(repo)["claim"])
    actions = [vote(repo, who, "approve", None, *claim)["action"] for who in (OWNER, SECURITY, SECURITY, OWNER)]
    assert actions == ["ask_gate", "run_agent", "run_agent", "wait"]
    assert refusal(repo, LEGAL, "approve", *claim)["code"] == "conflicting_result"


def test_approvers_may_come_from_the_config(repo):
    repo.write("maestro.config.yaml", f"release: {{approvers: [{OWNER}]}}")
    at_the_gate(repo, release(f"approvers: ['${{config.release.approvers}}', {LEGAL}]"))
    assert refusal(repo, SECURITY)["code"] == "not_an_approver"
    at(vote(repo, OWNER), "ship")


def test_only_the_named_ways_count(repo):
    at_the_gate(repo, release("via: [terminal, host], quorum: 2"))
    error = refusal(repo, OWNER)
    assert error["code"] == "wrong_way" and "answer s` in their own terminal" in error["hint"]
    with pytest.raises(Refused, match="this came on the board"):
        answer(repo, OWNER, "board")
    answer(repo, OWNER, "terminal")
    answer(repo, SECURITY, "host")
    assert [each["via"] for each in repo.status()["gates"][0]["votes"]] == ["terminal", "host"]


def test_every_voters_text_is_passed_on(repo):
    at_the_gate(repo, release("quorum: 2, input: terms"))
    at(vote(repo, OWNER), "approval", "ask_input")
    at(vote(repo, OWNER, "approve", "Not on a Friday."), "approval", "ask_gate")
    at(vote(repo, SECURITY), "approval", "ask_input")
    prompt = at(vote(repo, SECURITY, "approve", "Rotate the key."), "ship")["prompt"]
    assert f"{OWNER}: Not on a Friday." in prompt and f"{SECURITY}: Rotate the key." in prompt


def revise(repo):
    vote(repo, INTERN, "revise", "Shorter.")
    repo.complete("write")


def pause(repo):
    vote(repo, INTERN, "later")
    repo.verb("init")


def edit_the_workflow(repo):
    repo.write("w.yaml", release().replace("Ship.", "Ship it all."))
    repo.verb("rebase")


ENDINGS = {
    "another option": revise,
    "a pause": pause,
    "a changed file": lambda repo: repo.write("plan.md", "Another plan.\n"),
    "a reset": lambda repo: repo.verb("reset", "--step", "approval"),
    "a start over": lambda repo: (repo.verb("reset", "--all"), repo.complete("write")),
    "a rebase": edit_the_workflow,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_votes_fall(repo, ending):
    at_the_gate(repo)
    vote(repo, OWNER)
    ENDINGS[ending](repo)
    assert voters(repo) == []
    at(vote(repo, SECURITY), "approval")
    at(vote(repo, LEGAL), "ship")
    assert [each["who"] for each in repo.status()["gates"][-1]["votes"]] == [SECURITY, LEGAL]
    assert repo.verb("verify")["ok"]


def test_fallen_votes_are_named_and_other_line_ends_are_no_change(repo):
    at_the_gate(repo)
    vote(repo, OWNER)
    repo.write("plan.md", b"The plan.\r\n")
    assert voters(repo) == [OWNER]
    repo.write("plan.md", "Another plan.\n")
    assert f"no longer count: {OWNER}" in shown(repo, "explain")


def test_votes_fall_when_the_code_of_a_bound_gate_changes(repo):
    at_the_gate(in_git(repo), release(gate="binds: tree"))
    vote(repo, OWNER)
    repo.write("app.py", "two\n")
    assert refusal(repo, SECURITY)["code"] == "stale" and voters(repo) == []
    assert "So far" not in shown(repo, "explain")
    assert repo.verb("next")["synthesized"] == "stale"
    vote(repo, INTERN, "redo")
    at(vote(repo, SECURITY), "approval")
    assert voters(repo) == [SECURITY]


def test_a_choice_for_other_content_than_was_shown_is_refused(repo):
    at_the_gate(repo, release(""))
    with pytest.raises(Refused, match="has changed since the person saw it"):
        answer(repo, OWNER, "terminal", subject="sha256:0")


@pytest.mark.parametrize("option", ["approve", "reject"])
def test_autopilot_does_not_answer_even_if_the_lint_has_let_it_through(repo, monkeypatch, option):
    monkeypatch.setattr("maestroctl.core.workflow.lint.approvers.check", lambda subject: None)
    at(at_the_gate(repo, release(gate=f"auto: {{option: {option}}}"), "--mode", "auto"), "approval", "ask_gate")


def test_changed_files_cannot_be_accepted_in_the_approvers_place(repo):
    at_the_gate(repo, release(f"approvers: {OWNER}"))
    vote(repo, OWNER)
    repo.write("plan.md", "Another plan.\n")
    assert [option["id"] for option in repo.verb("next")["options"]] == ["review", "abort"]
    assert refusal(repo, INTERN, "accept")["code"] == "unknown_option"


@pytest.mark.parametrize(
    ("holder", "inside", "failed"),
    [
        ("type: subworkflow, workflow: inner.yaml", "outer/write", "outer"),
        (
            "type: parallel, on_branch_fail: ask, for_each: [a], "
            "steps: [{id: sub, type: subworkflow, workflow: inner.yaml, on_fail: abort}]",
            "outer[a]/sub/write",
            "outer[a]",
        ),
    ],
)
def test_what_holds_a_restricted_gate_cannot_be_skipped(repo, holder, inside, failed):
    repo.write("inner.yaml", release().replace("next: approval", "next: approval, retries: 0, on_fail: abort"))
    repo.start(f"nodes: [{{id: outer, {holder}, next: deploy}}, {{id: deploy, instruction: Deploy.}}]")
    assert [option["id"] for option in at(repo.fail(inside), failed)["options"]] == ["retry", "abort"]
    assert repo.choose(failed, "skip", code=4)["error"]["code"] == "unknown_option"


@pytest.mark.parametrize("verb", [["rebase"], ["reset", "--all"]])
@pytest.mark.parametrize(
    ("edited", "said"),
    [
        (release(f"approvers: {INTERN}"), f"and now needs {INTERN}"),
        (release(""), "and is now gone, or anybody's to choose"),
        (release().replace("reject, to: abort", "reject, to: end"), "check that the run still leads through"),
    ],
)
def test_an_edit_of_the_workflow_is_told_wherever_the_run_is_looked_at(repo, verb, edited, said):
    at_the_gate(repo)
    repo.write("w.yaml", edited)
    assert said in "".join(repo.verb(*verb)["notices"])
    assert all(said in shown(repo, name) for name in ("log", "status", "explain"))


def test_other_inputs_and_a_jump_by_renaming_are_told(repo):
    repo.start("\n    inputs: {risk: {default: high}}" + release().replace("Write.", "'${inputs.risk}'"))
    assert "`write` became `ship`: check that the run" in repo.verb("rebase", "--map", "write=ship")["notices"][0]
    assert "`write` became `ship`" in repo.verb("verify")["runs"][0]["cautions"][0]
    assert "the inputs were changed" in repo.verb("rebase", "--input", "risk=low")["notices"][0]


@pytest.mark.parametrize(
    ("start", "routes", "may_skip"),
    [
        ("risk", ("approval", "ship"), False),
        ("risk", ("ship", "approval"), True),  # the skip leads to the gate
        ("approval", ("approval", "ship"), True),  # the run has passed it
    ],
)
def test_a_step_cannot_be_skipped_onto_the_route_that_spares_the_gate(repo, start, routes, may_skip):
    repo.start(f"""
        start: {start}
        nodes:
          - id: risk
            instruction: Judge the risk.
            retries: 0
            routes: [{{when: "${{steps.risk.outputs.high}}", to: {routes[0]}}}, {{to: {routes[1]}}}]
          - {{id: approval, type: gate, options: [{{id: approve, to: risk, approvers: {OWNER}}}]}}
          - {{id: ship, instruction: Ship.}}
    """)
    if start == "approval":
        vote(repo, OWNER)
    assert ("skip" in [option["id"] for option in repo.fail("risk")["options"]]) == may_skip


CASES = f"""
workflow: w.yaml
cases:
  - {{name: enough people, answers: {{approval: {{option: approve}}}}}}
  - {{name: two, answers: {{approval: {{option: approve, who: [{OWNER}, {LEGAL}], via: signed}}}}}}
  - {{name: one, answers: {{approval: {{option: approve, who: {OWNER}}}}}, expect: {{status: running}}}}
  - name: a veto
    answers: {{approval: [{{option: approve, who: {OWNER}}}, {{option: reject, who: {LEGAL}}}]}}
    expect: {{status: failed}}
"""


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        (f"{{option: approve, who: {OWNER}}}", "for 1 more vote"),
        (f"{{option: approve, who: {INTERN}}}", f"here is {INTERN}"),
        ("{option: approve, via: relayed}", "counts only if it is chosen with a signature"),
        (f"{{who: {OWNER}}}", "needs `option`"),
    ],
)
def test_a_workflow_test_plays_votes(repo, written, fault):
    repo.write("w.yaml", release(f"approvers: [{OWNER}, {LEGAL}], quorum: 2, via: signed"))
    repo.write("w.test.yaml", CASES)
    assert repo.raw("test", "w.test.yaml").code == 0
    repo.write("w.test.yaml", f"{CASES}  - {{name: wrong, answers: {{approval: {written}}}}}")
    outcome = repo.raw("test", "w.test.yaml")
    assert outcome.code == 1 and fault in outcome.stdout + outcome.stderr
