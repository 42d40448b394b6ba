"""Failure: retries, `on_fail`, the `fail` gate, and the `missing` gate."""

import pytest

from harness import at, workers

PRODUCERS = """
    nodes:
      - {id: a, instruction: x, artifact: a.md, next: b}
      - {id: b, instruction: x, artifact: b.md, next: c}
      - {id: c, instruction: x, next: g}
      - {id: g, type: gate, prompt: q, options: [{id: ok, to: end}, {id: again, to: a}]}
"""


def options(action):
    return [option["id"] for option in action["options"]]


def produce(repo, *lost):
    """Run as far as `c`, then lose these files."""
    repo.start(PRODUCERS)
    for step in "ab":
        repo.write(f"{step}.md", "text")
        repo.complete(step)
    for file in lost:
        (repo.root / file).unlink()


@pytest.mark.parametrize(
    ("keys", "attempts"),
    [
        ("instruction: x", 2),
        ("instruction: x, retries: 0", 1),
        ("instruction: x, retries: 3", 4),
        ("instruction: x, execution: lead", 2),
        ("type: script, run: [t]", 1),
        ("type: script, run: [t], retries: 1", 2),
    ],
)
def test_retries_are_new_attempts_of_one_visit(repo, keys, attempts):
    actions = [repo.start(f"nodes: [{{id: a, {keys}}}]")]
    actions += [repo.fail("a", "disk full") for _ in range(attempts)]
    assert [action.get("synthesized") for action in actions] == [None] * attempts + ["fail"]
    assert len({action["claim"] for action in actions}) == attempts + 1
    assert options(actions[-1]) == ["retry", "skip", "abort"]
    assert "disk full" in actions[-1]["prompt"]
    assert repo.status()["steps"]["a"]["visits"] == 1


@pytest.mark.parametrize(("target", "action"), [("b", "run_agent"), ("end", "done"), ("abort", "failed")])
def test_on_fail_applies_after_the_retries(repo, target, action):
    repo.start(f"nodes: [{{id: a, instruction: x, next: b, on_fail: {target}}}, {{id: b, instruction: x}}]")
    at(repo.fail("a"), "a")
    assert repo.fail("a")["action"] == action
    assert repo.status()["steps"]["a"]["status"] == "failed"


def test_each_visit_has_its_own_retries(repo):
    repo.start("nodes: [{id: a, instruction: x, on_fail: a, max_visits: 2}]")
    assert [repo.fail("a").get("synthesized") for _ in range(4)] == [None, None, None, "exhausted"]


def test_skip_takes_the_default_route_and_leaves_no_outputs(repo):
    repo.start("""
        nodes:
          - {id: t, type: script, run: [t], routes: [{when: "not ${steps.t.outputs.dirty}", to: end}, {to: b}]}
          - {id: b, instruction: "It is ${steps.t.status}, with ${steps.t.outputs.exit_code:-nothing}."}
    """)
    repo.complete("t", "--exit-code", 1)
    assert "It is skipped, with nothing." in at(repo.choose("t", "skip"), "b")["prompt"]


def test_a_skipped_step_hides_its_earlier_laps_result(repo):
    repo.start("""
        nodes:
          - {id: a, instruction: x, retries: 0, next: b}
          - {id: b, instruction: "Got ${steps.a.outputs.v:-nothing}.", retries: 0, on_fail: a}
    """)
    repo.complete("a", v="old")
    repo.fail("b")
    repo.fail("a")
    assert "Got nothing." in repo.choose("a", "skip")["prompt"]


def test_a_recovery_gate_is_left_only_through_an_option(repo):
    repo.start("nodes: [{id: a, instruction: x, retries: 0}]")
    gate = repo.fail("a")
    repo.complete("a", code=4)
    repo.fail("a", code=4)
    repo.choose("a", "continue", code=4)
    assert repo.verb("next") == gate


def test_abort_at_a_recovery_gate_ends_the_whole_run_past_every_handler(repo):
    repo.write("c.yaml", "nodes: [{id: a, instruction: x, retries: 0}]")
    repo.start("""
        nodes:
          - id: p
            type: parallel
            on_branch_fail: continue
            on_fail: end
            branches:
              - {id: x, steps: [{id: sub, type: subworkflow, workflow: c.yaml, on_fail: end}]}
              - {id: y, steps: [{id: b, instruction: x}]}
    """)
    action = repo.answer(repo.fail("p[x]/sub/a", "disk full"), "abort")
    assert (action["action"], action["cancelled"]) == ("failed", ["p[y]/b"])
    assert "disk full" in action["reason"]
    assert "running" not in {step["status"] for step in repo.status()["steps"].values()}
    repo.complete("p[y]/b", code=4)


# A finished step's artifact is gone


@pytest.mark.parametrize("verb", ["next", "init"])
def test_resuming_finds_a_missing_artifact(repo, verb):
    produce(repo, "a.md")
    action = at(repo.verb(verb), "a")
    assert (action["synthesized"], options(action)) == ("missing", ["redo", "accept", "abort"])
    assert "a.md" in action["prompt"]
    assert repo.status()["status"] == "running"


def test_a_missing_artifact_is_found_before_a_gate(repo):
    produce(repo, "b.md")
    assert at(repo.complete("c"), "b")["synthesized"] == "missing"
    at(repo.choose("b", "accept"), "g")


def test_an_edited_artifact_is_not_missing(repo):
    produce(repo)
    repo.write("a.md", "edited")
    at(repo.verb("next"), "c")


def test_redo_is_a_reset_to_the_producer(repo):
    produce(repo, "a.md")
    assert at(repo.answer(repo.verb("next"), "redo"), "a", "run_agent")["cancelled"] == ["c"]
    at(repo.verb("next"), "a", "run_agent")
    repo.write("a.md", "again")
    at(repo.complete("a"), "b")


def test_accept_drops_the_vanished_file_for_good(repo):
    produce(repo, "a.md")
    assert "a.md" not in at(repo.answer(repo.verb("next"), "accept"), "c", "run_agent")["prompt"]
    at(repo.verb("next"), "c")
    at(repo.complete("c"), "g")


def test_abort_at_missing_fails_the_run(repo):
    produce(repo, "a.md")
    action = repo.answer(repo.verb("next"), "abort")
    assert (action["action"], action["cancelled"]) == ("failed", ["c"])


def test_each_producer_is_asked_about_and_no_worker_is_stranded(repo):
    produce(repo, "a.md", "b.md")
    second = at(repo.answer(at(repo.verb("next"), "a"), "accept"), "b")
    assert workers(repo.answer(second, "accept")) == ["c"]


@pytest.mark.parametrize("raise_it", [lambda repo: repo.verb("next"), lambda repo: repo.complete("c")])
def test_missing_can_be_answered_after_the_file_is_back(repo, raise_it):
    produce(repo, "a.md")
    raise_it(repo)
    repo.write("a.md", "back")
    at(repo.choose("a", "redo"), "a", "run_agent")


def test_the_run_does_not_finish_behind_a_raised_missing_gate(repo):
    repo.start("nodes: [{id: a, instruction: x, artifact: a.md, next: b}, {id: b, instruction: x}]")
    repo.write("a.md", "text")
    repo.complete("a")
    (repo.root / "a.md").unlink()
    gate = repo.verb("init")
    repo.complete("b")
    assert repo.status()["status"] == "running"
    at(repo.answer(gate, "redo"), "a", "run_agent")


def test_a_file_that_came_back_is_still_watched_after_accept(repo):
    produce(repo, "a.md")
    gate = repo.verb("next")
    repo.write("a.md", "back")
    repo.answer(gate, "accept")
    (repo.root / "a.md").unlink()
    again = repo.verb("next")
    assert again["synthesized"] == "missing"
    assert again["claim"] != gate["claim"]


def test_the_artifact_of_a_reset_step_is_not_missed(repo):
    produce(repo)
    repo.complete("c")
    repo.choose("g", "again")
    (repo.root / "b.md").unlink()
    at(repo.verb("next"), "a", "run_agent")


def test_the_artifacts_of_a_finished_run_are_not_missed(repo):
    produce(repo)
    repo.complete("c")
    repo.choose("g", "ok")
    (repo.root / "a.md").unlink()
    assert repo.verb("next")["action"] == repo.verb("init")["action"] == "done"


def test_a_reset_to_the_producer_withdraws_the_question(repo):
    produce(repo, "a.md")
    repo.complete("c")
    at(repo.verb("reset", "--step", "a"), "a", "run_agent")


def test_redo_in_a_finished_branch_keeps_its_siblings(repo):
    repo.start("""
        nodes:
          - {id: p, type: parallel, for_each: [x, y], next: b, steps: [{id: a, instruction: x, artifact: "${item}.md"}]}
          - {id: b, instruction: x}
    """)
    for name in "xy":
        repo.write(f"{name}.md", "text")
        repo.complete(f"p[{name}]/a")
    (repo.root / "x.md").unlink()
    assert workers(repo.answer(at(repo.verb("next"), "p[x]/a"), "redo")) == ["p[x]/a"]
    repo.write("x.md", "again")
    at(repo.complete("p[x]/a"), "b")


def test_missing_and_exhausted_about_one_step_are_both_asked(repo):
    repo.start("""
        nodes:
          - {id: a, instruction: x, artifact: a.md, max_visits: 1, next: b}
          - {id: b, instruction: x, retries: 0, on_fail: a}
    """)
    repo.write("a.md", "text")
    repo.complete("a")
    repo.fail("b")
    (repo.root / "a.md").unlink()
    missing = repo.verb("next")
    exhausted = repo.answer(missing, "accept")
    assert (missing["synthesized"], exhausted["synthesized"]) == ("missing", "exhausted")
    at(repo.answer(exhausted, "continue"), "a", "run_agent")


def test_a_vanished_file_that_was_made_and_approved_is_asked_about_once(repo):
    repo.start("""
        nodes:
          - {id: a, instruction: x, artifact: a.md, next: g}
          - {id: g, type: gate, prompt: q, options: [{id: ok, to: b, approves: a.md}]}
          - {id: b, instruction: x}
    """)
    repo.write("a.md", "text")
    repo.complete("a")
    repo.choose("g", "ok")
    (repo.root / "a.md").unlink()
    at(repo.answer(repo.verb("next"), "accept"), "b", "run_agent")
    at(repo.verb("next"), "b", "run_agent")


def test_a_node_may_be_called_ask_and_a_failure_still_asks_a_person(repo):
    repo.start("nodes: [{id: a, instruction: Work, retries: 0, next: ask}, {id: ask, instruction: Ask}]")
    assert at(repo.fail("a"), "a", "ask_gate")["synthesized"] == "fail"
    at(repo.choose("a", "skip"), "ask", "run_agent")
