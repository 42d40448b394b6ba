"""`join: settled`, `join: N`, `results` and `on_fail: skip`."""

import pytest

from harness import at, workers

FAILING = "{id: do, instruction: Do., retries: 0}"
EACH = """
nodes:
  - id: each
    type: parallel
    join: %s
    for_each: [a, b, c]
    steps: [{id: do, instruction: Do., retries: 0, outputs: [n], on_fail: %s}]
outputs: {all: "${steps.each.outputs.results}", ns: "${steps.each.outputs.results.*.outputs.n}"}
"""


def test_settled_goes_on_although_every_branch_failed(repo):
    repo.start(EACH % ("settled", "abort"))
    last = [repo.fail(f"each[{name}]/do") for name in "abc"][-1]
    reason = "`each[a]/do` failed: boom"
    assert last["outputs"]["all"][0] == {"id": "a", "item": "a", "status": "failed", "outputs": {}, "reason": reason}


@pytest.mark.parametrize(
    ("step", "path", "asks"),
    [
        (FAILING, "do", False),
        (f"{{id: in, type: parallel, for_each: [x], steps: [{FAILING}]}}", "in[x]/do", False),
        ("{id: do, instruction: Do., retries: 0, on_fail: ask}", "do", True),
        ("{id: sub, type: subworkflow, workflow: asks.yaml}", "sub/do", True),
        ("{id: sub, type: subworkflow, workflow: aborts.yaml}", "sub/do", False),
    ],
)
def test_under_settled_a_step_with_no_on_fail_fails_its_branch(repo, step, path, asks):
    repo.write("asks.yaml", f"nodes: [{FAILING}]")
    repo.write("aborts.yaml", "nodes: [{id: do, instruction: Do., retries: 0, on_fail: abort}]")
    repo.start(f"""
        nodes: [{{id: each, type: parallel, join: settled, for_each: [a], steps: [{step}]}}]
        outputs: {{ends: "${{steps.each.outputs.results.*.status}}"}}
        """)
    action = repo.fail(f"each[a]/{path}")
    if asks:
        assert at(action, f"each[a]/{path}")["synthesized"] == "fail"
    else:
        assert action["outputs"] == {"ends": ["failed"]}


def test_a_number_goes_on_at_that_many_successes(repo):
    repo.start(EACH % (2, "abort"))
    assert repo.complete("each[c]/do", n=3)["action"] == "wait"
    last = repo.complete("each[a]/do", n=1)
    assert (last["outputs"]["ns"], last["cancelled"]) == ([1, None, 3], ["each[b]/do"])


def test_a_number_fails_as_soon_as_it_is_out_of_reach(repo):
    repo.start(EACH % (2, "abort"))
    repo.fail("each[a]/do")
    gate = at(repo.fail("each[b]/do"), "each")
    assert "fewer than 2 of 3 branches can succeed" in gate["prompt"] and gate["cancelled"] == ["each[c]/do"]
    assert len(workers(repo.choose("each", "retry"))) == 3


def test_a_skipped_branch_is_no_success_and_says_why(repo):
    repo.start(EACH % (2, "skip"))
    repo.fail("each[a]/do")
    repo.complete("each[b]/do", n=2)
    first = repo.complete("each[c]/do", n=3)["outputs"]["all"][0]
    assert (first["status"], first["reason"]) == ("skipped", "boom")


def test_skip_comes_after_the_retries_and_takes_the_last_route(repo):
    repo.start("""
        nodes:
          - {id: a, instruction: A., on_fail: skip, routes: [{when: "${steps.a.outputs.x}", to: abort}, {to: b}]}
          - {id: b, instruction: "After ${steps.a.status}."}
        """)
    at(repo.fail("a"), "a")
    prompt = at(repo.fail("a"), "b")["prompt"]
    assert "After skipped." in prompt and "boom" not in prompt
    assert "`a` failed (boom), and has `on_fail: skip`" in repo.raw("explain", "--slug", "s").stdout


def test_a_node_that_is_called_skip_is_still_a_target(repo):
    repo.start("nodes: [{id: a, instruction: A., retries: 0, on_fail: skip}, {id: skip, instruction: Mend.}]")
    at(repo.fail("a"), "skip")


def test_a_callers_policy_has_a_person_asked_in_place_of_the_skip(repo):
    repo.write("child.yaml", "nodes: [{id: test, instruction: Test., retries: 0, on_fail: skip}]")
    repo.start("""
        nodes: [{id: sub, type: subworkflow, workflow: child.yaml, next: ship}, {id: ship, instruction: Ship.}]
        policies: [{step: ship, requires: sub}]
        """)
    assert [option["id"] for option in at(repo.fail("sub/test"), "sub/test")["options"]] == ["retry", "abort"]


def test_a_step_of_a_branch_that_failed_meets_no_policy(repo):
    workflow = """
        nodes:
          - id: both
            type: parallel
            join: %s
            branches:
              - {id: a, steps: [{id: test, instruction: T., next: pack}, {id: pack, instruction: P., on_fail: abort}]}
            next: pause
          - {id: pause, instruction: Wait., next: ship}
          - {id: ship, instruction: Ship.}
        """
    repo.start(workflow % "settled")
    repo.complete("both[a]/test")
    repo.fail("both[a]/pack")
    at(repo.fail("both[a]/pack"), "pause")
    repo.write("w.yaml", workflow % "all" + 'policies: [{step: ship, requires: "both[a]/test"}]')
    repo.verb("rebase")
    assert repo.complete("pause")["synthesized"] == "policy"
