"""Policies at run time. Their proof has its cases in tests/lint."""

import pytest

from harness import at

FRAGILE = "instruction: x, retries: 0"
GUARDED = f"""
    nodes:
      - {{id: build, {FRAGILE}, next: test}}
      - {{id: test, {FRAGILE}, next: release}}
      - {{id: release, {FRAGILE}}}
    policies: [{{step: release, requires: test}}]
"""


def offered(action):
    return [option["id"] for option in action["options"]]


def test_only_a_required_step_cannot_be_skipped(repo):
    repo.start(GUARDED)
    assert offered(repo.fail("build")) == ["retry", "skip", "abort"]
    repo.choose("build", "skip")
    assert offered(repo.fail("test")) == ["retry", "abort"]
    repo.choose("test", "skip", code=4)
    repo.choose("test", "retry")
    at(repo.complete("test"), "release", "run_agent")
    assert "skip" in offered(repo.fail("release"))


def test_init_refuses_a_policy_that_a_path_breaks(repo):
    error = repo.start(GUARDED.replace("next: release", "next: release, on_fail: release"), code=1)["error"]
    assert "build -> test (failed) -> release" in error["message"]


def test_a_subworkflow_that_holds_a_required_step_cannot_be_skipped(repo):
    repo.write("child.yaml", f"nodes: [{{id: test, {FRAGILE}, on_fail: abort}}]")
    repo.start("""
        nodes: [{id: sub, type: subworkflow, workflow: child.yaml, next: release}, {id: release, instruction: x}]
        policies: [{step: release, requires: sub/test}]
    """)
    assert offered(at(repo.fail("sub/test"), "sub")) == ["retry", "abort"]


def test_a_subworkflows_own_policies_hold_wherever_it_is_called(repo):
    repo.write("child.yaml", GUARDED)
    repo.start("nodes: [{id: sub, type: subworkflow, workflow: child.yaml}]")
    repo.complete("sub/build")
    assert offered(repo.fail("sub/test")) == ["retry", "abort"]


@pytest.mark.parametrize(("branch", "options"), [("a", ["retry", "abort"]), ("b", ["retry", "skip", "abort"])])
def test_only_the_branch_that_holds_a_required_step_cannot_be_skipped(repo, branch, options):
    steps = f"steps: [{{id: x, {FRAGILE}, on_fail: abort}}]"
    repo.start(f"""
        nodes:
          - {{id: p, type: parallel, on_branch_fail: ask, branches: [{{id: a, {steps}}}, {{id: b, {steps}}}], next: z}}
          - {{id: z, instruction: x}}
        policies: [{{step: z, requires: "p[a]/x"}}]
    """)
    assert offered(repo.fail(f"p[{branch}]/x")) == options


def test_each_item_has_its_own_requirement_and_may_be_skipped_whole(repo):
    repo.start(f"""
        nodes:
          - id: p
            type: parallel
            for_each: [{{id: v1.2}}, y]
            on_branch_fail: ask
            steps: [{{id: test, {FRAGILE}, next: ship}}, {{id: ship, {FRAGILE}, on_fail: abort}}]
        policies: [{{step: p/ship, requires: p/test}}]
    """)
    at(repo.complete("p[v1.2]/test"), "p[v1.2]/ship", "run_agent")
    assert "skip" in offered(at(repo.fail("p[v1.2]/ship"), "p[v1.2]"))
    repo.choose("p[v1.2]", "skip")
    assert "skip" not in offered(repo.fail("p[y]/test"))


UNGUARDED = "nodes: [{id: build, instruction: x, next: release}, {id: release, instruction: x}]\n"
WITH_A_NEW_GATE = UNGUARDED.replace("[", "[{id: ok, type: gate, options: [{id: go, to: build}]}, ", 1)
WITH_A_NEW_GATE += "policies: [{step: release, requires: ok.go}]"


def test_a_rebase_cannot_carry_a_run_past_a_new_requirement(repo):
    repo.start(UNGUARDED)
    repo.write("w.yaml", WITH_A_NEW_GATE)
    at(repo.verb("rebase"), "build")
    stopped = at(repo.complete("build"), "release", "ask_gate")
    assert (stopped["synthesized"], offered(stopped)) == ("policy", ["redo", "abort"])
    assert "`ok.go`" in stopped["prompt"] and "release" in repo.raw("status", "--slug", "s").stdout
    repo.complete("release", code=4)
    assert at(repo.verb("reset", "--step", "release"), "release")["synthesized"] == "policy"
    at(repo.choose("release", "redo"), "ok", "ask_gate")
    repo.choose("ok", "go")
    at(repo.complete("build"), "release", "run_agent")
    assert repo.verb("verify")["ok"]


def test_redo_goes_back_only_to_a_required_step_that_was_skipped(repo):
    longer = GUARDED.replace("next: release}", "next: notes}\n      - {id: notes, instruction: x, next: release}")
    repo.start(longer.partition("policies")[0])
    repo.complete("build")
    repo.fail("test")
    repo.choose("test", "skip")
    repo.write("w.yaml", longer)
    repo.verb("rebase")
    repo.complete("notes")
    at(repo.choose("release", "redo"), "test", "run_agent")
    assert repo.status()["steps"]["build"]["status"] == "done"


def test_a_rebase_is_refused_while_the_guarded_step_is_under_way(repo):
    repo.start(UNGUARDED)
    repo.complete("build")
    repo.write("w.yaml", WITH_A_NEW_GATE)
    assert repo.verb("rebase", code=4)["error"]["code"] == "policy"


@pytest.mark.parametrize("requirement", ["p", "p/test"])
def test_nothing_can_be_skipped_where_every_item_must_pass(repo, requirement):
    repo.start(f"""
        nodes:
          - id: p
            type: parallel
            for_each: [x, y]
            steps: [{{id: test, {FRAGILE}, next: a}}, {{id: a, {FRAGILE}}}]
            next: z
          - {{id: z, instruction: x}}
        policies: [{{step: z, requires: {requirement}}}]
    """)
    for item in "xy":
        for step in (f"p[{item}]/test", f"p[{item}]/a"):
            assert offered(repo.fail(step)) == ["retry", "abort"]
            repo.verb("verify", "--require", requirement, code=1)
            repo.choose(step, "retry")
            served = repo.complete(step)
    at(served, "z", "run_agent")
    assert repo.verb("verify", "--require", requirement)["ok"]


def test_the_proof_knows_which_steps_other_policies_protect(repo):
    workflow = """
        nodes:
          - {id: g, type: gate, options: [{id: approve, to: audit}, {id: reject, to: audit}]}
          - {id: audit, instruction: x, routes: [{when: "${steps.g.outputs.choice} == reject", to: abort}, {to: ship}]}
          - {id: ship, instruction: x}
        policies: [{step: ship, requires: [g.approve]}]
    """
    assert "g (reject) -> audit (skipped) -> ship" in repo.start(workflow, code=1)["error"]["message"]
    repo.start(workflow.replace("[g.approve]", "[g.approve, audit]"))
