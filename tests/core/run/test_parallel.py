"""Parallel steps: joins, failed branches, `for_each` and `depends_on`."""

import json

import pytest

from harness import at, workers

FRAGILE = "{id: a, instruction: x, retries: 0, on_fail: abort}"  # its failure fails the branch
ASKING = "{id: a, instruction: x, retries: 0}"
GATE = "{id: a, type: gate, prompt: q, options: [{id: ok, to: end}, {id: stop, to: abort}]}"
CHAIN = [{"id": "x"}, {"id": "y", "depends_on": ["x"]}, {"id": "z", "depends_on": ["y"]}, {"id": "w"}]


def fan_out(repo, keys="", items=("x", "y"), step=FRAGILE):
    workflow = f"""
        inputs: {{items: list}}
        outputs: {{results: "${{steps.p.outputs.results}}"}}
        nodes: [{{id: p, type: parallel, for_each: "${{inputs.items}}", steps: [{step}], {keys}}}]
    """
    return repo.start(workflow, "--input", f"items={json.dumps(items)}")


def results(done):
    return {result["id"]: result["status"] for result in done["outputs"]["results"]}


def test_a_branchs_outputs_are_its_last_steps(repo):
    action = repo.start("""
        outputs: {x: "${steps.p.branches.x.outputs.v}", all: "${steps.p.outputs.results}"}
        nodes:
          - id: p
            type: parallel
            branches:
              - {id: x, start: one, steps: [{id: two, instruction: x}, {id: one, instruction: x, next: two}]}
              - {id: y, steps: [{id: one, instruction: x}]}
    """)
    assert workers(action) == ["p[x]/one", "p[y]/one"]
    repo.complete("p[y]/one", v=3)
    repo.complete("p[x]/one", v=1, early=True)
    assert repo.complete("p[x]/two", v=2)["outputs"] == {
        "x": 2,
        "all": [{"id": "x", "status": "done", "outputs": {"v": 2}}, {"id": "y", "status": "done", "outputs": {"v": 3}}],
    }


def test_max_parallel_starts_a_branch_as_another_ends(repo):
    assert workers(fan_out(repo, "max_parallel: 2", ["x", "y", "z"])) == ["p[x]/a", "p[y]/a"]
    assert workers(repo.verb("next")) == ["p[x]/a", "p[y]/a"]
    assert workers(repo.complete("p[y]/a")) == ["p[z]/a"]


# A failed branch


def test_fail_all_cancels_the_rest_and_fails_the_step(repo):
    fan_out(repo)
    action = at(repo.fail("p[x]/a", "disk full"), "p")
    assert (action["synthesized"], action["cancelled"]) == ("fail", ["p[y]/a"])
    assert "disk full" in action["prompt"]
    assert repo.status()["steps"]["p[y]/a"]["status"] == "cancelled"
    repo.complete("p[y]/a", code=4)


def test_retry_keeps_the_finished_branches(repo):
    fan_out(repo, "max_parallel: 2", ["x", "y", "z", "w"])
    repo.complete("p[x]/a", v="kept")
    repo.fail("p[y]/a")
    assert workers(repo.choose("p", "retry")) == ["p[y]/a", "p[z]/a"]
    repo.complete("p[y]/a")
    repo.complete("p[z]/a")
    assert repo.complete("p[w]/a")["outputs"]["results"][0]["outputs"] == {"v": "kept"}


def test_a_cancelled_workers_late_result_does_not_answer_its_retry(repo):
    late = fan_out(repo)["agents"][1]
    repo.fail("p[x]/a")
    again = repo.choose("p", "retry")["agents"][1]
    repo.answer(late, "{}", code=4)
    assert repo.answer(again, "{}")["action"] == "wait"


def test_a_skipped_parallel_step_has_no_branches(repo):
    repo.start(f"""
        outputs: {{v: "${{steps.p.branches.x.outputs.v:-none}}", all: "${{steps.p.outputs.results:-none}}"}}
        nodes: [{{id: p, type: parallel, branches: [{{id: x, steps: [{FRAGILE}]}}, {{id: y, steps: [{FRAGILE}]}}]}}]
    """)
    repo.complete("p[x]/a", v=1)
    repo.fail("p[y]/a")
    assert repo.choose("p", "skip")["outputs"] == {"v": "none", "all": "none"}


def test_continue_joins_without_the_failed_branch(repo):
    fan_out(repo, "on_branch_fail: continue")
    assert repo.fail("p[x]/a")["action"] == "wait"
    assert results(repo.complete("p[y]/a")) == {"x": "failed", "y": "done"}


@pytest.mark.parametrize("keys", ["on_branch_fail: continue", "join: any"])
def test_a_join_with_no_successful_branch_fails(repo, keys):
    fan_out(repo, keys)
    assert repo.fail("p[x]/a")["action"] == "wait"
    assert at(repo.fail("p[y]/a"), "p")["synthesized"] == "fail"
    assert workers(repo.choose("p", "retry")) == ["p[x]/a", "p[y]/a"]


def test_ask_raises_one_question_for_each_failed_branch_and_the_join_waits(repo):
    fan_out(repo, "on_branch_fail: ask", ["x", "y", "z"])
    first = at(repo.fail("p[x]/a"), "p[x]")
    assert first["synthesized"] == "branch_fail"
    assert [option["id"] for option in first["options"]] == ["retry", "skip", "abort"]
    repo.fail("p[y]/a")
    at(repo.complete("p[z]/a"), "p[x]")
    at(repo.choose("p[x]", "skip"), "p[y]")
    assert workers(repo.choose("p[y]", "retry")) == ["p[y]/a"]
    assert results(repo.complete("p[y]/a")) == {"x": "skipped", "y": "done", "z": "done"}


def test_a_retried_branch_waits_for_room(repo):
    fan_out(repo, "on_branch_fail: ask, max_parallel: 1")
    assert workers(repo.fail("p[x]/a")) == ["p[y]/a"]
    assert repo.choose("p[x]", "retry")["action"] == "wait"
    assert workers(repo.complete("p[y]/a")) == ["p[x]/a"]


def test_abort_at_a_branchs_question_ends_the_run(repo):
    fan_out(repo, "on_branch_fail: ask, on_fail: end")
    action = repo.answer(repo.fail("p[x]/a"), "abort")
    assert (action["action"], action["cancelled"]) == ("failed", ["p[y]/a"])


def test_a_branch_that_fails_on_entry_leaves_no_sibling_running(repo):
    step = '{id: a, instruction: x, model: "${item.model}", on_fail: abort}'
    items = [{"model": "m"}, {}, {"model": "m"}]
    assert at(fan_out(repo, items=items, step=step), "p")["synthesized"] == "fail"
    assert repo.status()["cursors"] == ["p"]


@pytest.mark.parametrize(
    ("keys", "action", "synthesized"),
    [
        ("", "failed", None),
        ("on_fail: end", "done", None),
        ("on_fail: ask", "ask_gate", "fail"),
        ("on_branch_fail: ask", "ask_gate", "branch_fail"),
        ("join: any", "failed", None),
    ],
)
def test_a_persons_abort_goes_up_unless_there_is_a_handler(repo, keys, action, synthesized):
    fan_out(repo, keys, ["x"], GATE)
    reply = repo.choose("p[x]/a", "stop")
    assert (reply["action"], reply.get("synthesized")) == (action, synthesized)


# join: any, and skipped branches


def test_any_succeeds_on_the_first_success(repo):
    fan_out(repo, "join: any, max_parallel: 2", ["x", "y", "z"])
    done = repo.complete("p[y]/a")
    assert done["cancelled"] == ["p[x]/a"]
    assert results(done) == {"x": "cancelled", "y": "done", "z": "cancelled"}


def test_any_outlasts_a_failure_whatever_fail_all_says(repo):
    fan_out(repo, "join: any, on_branch_fail: fail_all, max_parallel: 1")
    assert workers(repo.fail("p[x]/a")) == ["p[y]/a"]
    assert results(repo.complete("p[y]/a")) == {"x": "failed", "y": "done"}


@pytest.mark.parametrize(("keys", "step", "asked"), [("on_branch_fail: ask", FRAGILE, "p[x]"), ("", ASKING, "p[x]/a")])
def test_any_withdraws_the_losers_questions(repo, keys, step, asked):
    fan_out(repo, f"join: any, {keys}", step=step)
    at(repo.fail("p[x]/a"), asked)
    assert repo.complete("p[y]/a")["action"] == "done"
    repo.choose(asked, "retry", code=4)


@pytest.mark.parametrize("keys", ["join: all", "join: any"])
def test_a_branch_whose_last_step_was_skipped_is_neither_a_failure_nor_a_success(repo, keys):
    fan_out(repo, keys, step=ASKING)
    assert repo.answer(repo.fail("p[x]/a"), "skip")["action"] == "wait"
    assert results(repo.complete("p[y]/a")) == {"x": "skipped", "y": "done"}


def test_a_branch_that_goes_on_after_a_skipped_step_succeeds(repo):
    fan_out(repo, items=["x"], step="{id: a, instruction: x, retries: 0, next: b}, {id: b, instruction: x}")
    repo.answer(repo.fail("p[x]/a"), "skip")
    assert results(repo.complete("p[x]/b")) == {"x": "done"}


def test_a_branch_is_skipped_through_nested_subworkflows(repo):
    repo.write("outer.yaml", "nodes: [{id: in, type: subworkflow, workflow: inner.yaml}]")
    repo.write("inner.yaml", f"nodes: [{ASKING}]")
    fan_out(repo, step="{id: sub, type: subworkflow, workflow: outer.yaml}")
    repo.answer(repo.fail("p[x]/sub/in/a"), "skip")
    assert results(repo.complete("p[y]/sub/in/a")) == {"x": "skipped", "y": "done"}


def test_a_join_of_only_skipped_branches_fails(repo):
    fan_out(repo, items=["x"], step=ASKING)
    assert at(repo.answer(repo.fail("p[x]/a"), "skip"), "p")["synthesized"] == "fail"
    assert workers(repo.choose("p", "retry")) == ["p[x]/a"]


def test_cancelling_reaches_into_nested_containers(repo):
    repo.write("c.yaml", f"nodes: [{{id: q, type: parallel, for_each: [m, n], steps: [{FRAGILE}]}}]")
    fan_out(repo, "join: any", step="{id: sub, type: subworkflow, workflow: c.yaml}")
    repo.complete("p[x]/sub/q[m]/a")
    done = repo.complete("p[x]/sub/q[n]/a")
    assert (done["action"], done["cancelled"]) == ("done", ["p[y]/sub/q[m]/a", "p[y]/sub/q[n]/a"])
    assert "running" not in {step["status"] for step in repo.status()["steps"].values()}


# for_each


@pytest.mark.parametrize(
    ("items", "names"),
    [
        (["api", "web"], ["api", "web"]),
        ([{"id": "api"}, {"id": 7}], ["api", "7"]),
        (["src/a.py", "two words", "api"], ["1", "2", "api"]),
        ([{"name": "x"}, [1], None, True, ""], ["1", "2", "3", "4", "5"]),
        (["a b", "a b"], ["1", "2"]),
    ],
)
def test_a_branch_is_named_by_its_id_its_item_or_its_position(repo, items, names):
    assert workers(fan_out(repo, items=items)) == [f"p[{name}]/a" for name in names]


@pytest.mark.parametrize(
    ("items", "named"),
    [
        (["x", "x"], "x"),
        ([{"id": "x"}, {"id": "x"}], "x"),
        ([{"id": "x", "depends_on": ["ghost"]}], "ghost"),
        ([{"id": "x", "depends_on": ["x"]}], "cycle"),
        ([{"id": "w"}, {"id": "x", "depends_on": ["y"]}, {"id": "y", "depends_on": ["x"]}], "cycle"),
    ],
)
def test_a_faulty_list_fails_the_step_before_any_branch_starts(repo, items, named):
    action = at(fan_out(repo, items=items), "p")
    assert action["synthesized"] == "fail"
    assert named in action["prompt"]
    assert list(repo.status()["steps"]) == ["p"]


PLANNED = f"""
    nodes:
      - {{id: plan, instruction: x, next: p}}
      - {{id: p, type: parallel, for_each: "${{steps.plan.outputs.tasks}}", steps: [{FRAGILE}], next: g}}
      - {{id: g, type: gate, prompt: q, options: [{{id: ok, to: end}}, {{id: again, to: plan}}]}}
"""


@pytest.mark.parametrize("tasks", [None, "x", 3, {"x": 1}])
def test_a_source_that_is_no_list_fails_the_step(repo, tasks):
    repo.start(PLANNED)
    assert "steps.plan.outputs.tasks" in at(repo.complete("plan", tasks=tasks), "p", "ask_gate")["prompt"]


@pytest.mark.parametrize("keys", ["join: all", "join: any"])
def test_an_empty_list_succeeds(repo, keys):
    assert fan_out(repo, keys, [])["outputs"] == {"results": []}


def test_each_entry_takes_the_list_anew(repo):
    repo.start(PLANNED)
    repo.complete("plan", tasks=["x"])
    repo.complete("p[x]/a")
    repo.choose("g", "again")
    assert workers(repo.complete("plan", tasks=["y"])) == ["p[y]/a"]
    repo.complete("p[y]/a")
    assert [result["id"] for result in repo.status()["steps"]["p"]["outputs"]["results"]] == ["y"]


def test_item_is_the_nearest_lists(repo):
    inner = '{id: q, type: parallel, for_each: "${item.files}", steps: [{id: a, instruction: "Edit ${item}."}]}'
    action = fan_out(repo, items=[{"id": "x", "files": ["one"]}], step=inner)
    assert "Edit one." in at(action, "p[x]/q[one]/a")["prompt"]


def test_an_item_waits_for_all_that_it_depends_on_and_results_keep_item_order(repo):
    items = [{"id": "z", "depends_on": ["x", "y"]}, {"id": "x"}, {"id": "y"}]
    assert workers(fan_out(repo, items=items)) == ["p[x]/a", "p[y]/a"]
    assert repo.complete("p[y]/a")["action"] == "wait"
    assert workers(repo.complete("p[x]/a")) == ["p[z]/a"]
    assert list(results(repo.complete("p[z]/a"))) == ["z", "x", "y"]


def test_the_dependents_of_a_failed_item_are_cancelled(repo):
    fan_out(repo, "on_branch_fail: continue", CHAIN)
    repo.fail("p[x]/a")
    assert results(repo.complete("p[w]/a")) == {"x": "failed", "y": "cancelled", "z": "cancelled", "w": "done"}


@pytest.mark.parametrize(("keys", "step"), [("on_branch_fail: ask", FRAGILE), ("", ASKING)])
def test_the_dependents_of_a_skipped_item_are_cancelled(repo, keys, step):
    fan_out(repo, keys, CHAIN, step)
    repo.answer(repo.fail("p[x]/a"), "skip")
    assert results(repo.complete("p[w]/a")) == {"x": "skipped", "y": "cancelled", "z": "cancelled", "w": "done"}


@pytest.mark.parametrize("keys", ["on_branch_fail: ask", "on_branch_fail: fail_all"])
def test_dependents_start_once_a_retried_item_succeeds(repo, keys):
    fan_out(repo, keys, CHAIN)
    repo.complete("p[w]/a")
    assert workers(repo.answer(repo.fail("p[x]/a"), "retry")) == ["p[x]/a"]
    assert workers(repo.complete("p[x]/a")) == ["p[y]/a"]
