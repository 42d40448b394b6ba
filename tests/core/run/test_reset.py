"""`reset`: going back to a step, through the frames around it."""

import pytest

from harness import at, workers

LINE = """
    nodes:
      - {id: a, instruction: x, max_visits: 1, next: g}
      - {id: g, type: gate, prompt: q, options: [{id: ok, to: b}, {id: stop, to: abort}]}
      - {id: b, instruction: x}
"""
FRAGILE = "{id: a, instruction: x, retries: 0, on_fail: abort}"


def reset(repo, step, *args, **options):
    return repo.verb("reset", "--step", step, *args, **options)


def reach_b(repo):
    repo.start(LINE)
    repo.complete("a")
    return repo.choose("g", "ok")


def fan_out(repo, keys="", items="[x, y]", steps=FRAGILE):
    return repo.start(f"""
        nodes:
          - {{id: p, type: parallel, for_each: {items}, steps: [{steps}], next: after, {keys}}}
          - {{id: after, instruction: x}}
    """)


@pytest.mark.parametrize("flags", [[], ["--cascade"]])
def test_everything_after_the_step_runs_again(repo, flags):
    reach_b(repo)
    assert at(reset(repo, "a", *flags), "a", "run_agent")["cancelled"] == ["b"]
    assert repo.status()["cursors"] == ["a"]
    repo.complete("b", code=4)
    at(repo.complete("a"), "g")


def test_resetting_the_active_step_voids_its_claim(repo):
    old = reach_b(repo)
    new = at(reset(repo, "b"), "b", "run_agent")
    repo.answer(old, "{}", code=4)
    assert repo.answer(new, "{}")["action"] == "done"


@pytest.mark.parametrize("option", ["ok", "stop"])
def test_a_finished_run_is_reopened(repo, option):
    repo.start(LINE.replace("to: b}", "to: end}, {id: more, to: b}"))
    repo.complete("a")
    repo.choose("g", option)
    at(reset(repo, "g"), "g", "ask_gate")
    assert repo.status()["status"] == "running"


@pytest.mark.parametrize("step", ["b", "g", "ghost", "a/a", "a[x]", "end"])
def test_only_a_visited_step_can_be_reset_to(repo, step):
    repo.start(LINE)
    reset(repo, step, code=4)


def test_two_resets_cannot_jump_past_a_gate(repo):
    reach_b(repo)
    repo.complete("b")
    reset(repo, "a")
    reset(repo, "b", code=4)


def test_a_reset_cannot_jump_past_a_gate_into_a_container(repo):
    repo.write("c.yaml", "nodes: [{id: in, instruction: x}]")
    repo.start(LINE.replace("{id: b, instruction: x}", "{id: b, type: subworkflow, workflow: c.yaml}"))
    repo.complete("a")
    repo.choose("g", "ok")
    repo.complete("b/in")
    reset(repo, "g")
    reset(repo, "b/in", code=4)


def test_a_reset_withdraws_a_recovery_gate(repo):
    reach_b(repo)
    repo.fail("b")
    repo.fail("b")
    reset(repo, "a")
    assert repo.status()["cursors"] == ["a"]
    repo.choose("b", "skip", code=4)


def test_a_reset_withdraws_a_wait_for_text(repo):
    repo.start("nodes: [{id: g, type: gate, prompt: q, options: [{id: ok, to: end, input: why}]}]")
    repo.choose("g", "ok")
    at(reset(repo, "g"), "g", "ask_gate")


@pytest.mark.parametrize("flags", [["--step", "a"], ["--all"]])
def test_history_survives(repo, flags):
    reach_b(repo)
    repo.verb("note", "--text", "remember")
    at(repo.verb("reset", *flags), "a")
    status = repo.status()
    assert [gate["option"] for gate in status["gates"]] == ["ok"]
    assert "remember" in str(status["notes"])


def test_all_starts_over_with_the_same_inputs_and_the_current_files(repo):
    workflow = "inputs: {who: string}\nnodes: [{id: a, instruction: 'Old ${inputs.who}.'}]"
    old = repo.start(workflow, "--input", "who=Ada")
    repo.write("w.yaml", workflow.replace("Old", "New"))
    action = repo.verb("reset", "--all")
    assert "New Ada." in action["prompt"]
    assert action["cancelled"] == ["a"]
    repo.answer(old, "{}", code=4)


def test_all_forgets_results_and_approvals(repo):
    repo.write("plan.md", "plan")
    repo.start("""
        nodes:
          - {id: a, instruction: "Saw ${steps.a.outputs.v:-nothing}.", next: g}
          - {id: g, type: gate, prompt: q, options: [{id: ok, to: b, approves: plan.md}]}
          - {id: b, instruction: x}
    """)
    repo.complete("a", v="old")
    repo.choose("g", "ok")
    repo.write("plan.md", "edited")
    assert repo.complete("b")["synthesized"] == "changed"
    assert "Saw nothing." in at(repo.verb("reset", "--all"), "a", "run_agent")["prompt"]


def test_into_a_finished_subworkflow(repo):
    child = """
        outputs: {both: "${steps.one.outputs.v} ${steps.two.outputs.v}"}
        nodes: [{id: one, instruction: x, next: two}, {id: two, instruction: x}]
    """
    repo.write("c.yaml", child)
    repo.start("""
        nodes:
          - {id: sub, type: subworkflow, workflow: c.yaml, next: b}
          - {id: b, instruction: "Got ${steps.sub.outputs.both}."}
    """)
    repo.complete("sub/one", v="kept")
    repo.complete("sub/two", v="old")
    repo.complete("b")
    at(reset(repo, "sub/two"), "sub/two")
    assert "Got kept new." in at(repo.complete("sub/two", v="new"), "b")["prompt"]


def test_a_reopened_containers_result_stays_readable_in_prompts(repo):
    repo.write("c.yaml", "outputs: {v: '${steps.a.outputs.v}'}\nnodes: [{id: a, instruction: x}]")
    repo.start("""
        nodes:
          - {id: first, instruction: "Saw ${steps.sub.outputs.v}.", next: sub}
          - {id: sub, type: subworkflow, workflow: c.yaml}
    """)
    repo.complete("first")
    repo.complete("sub/a", v="old")
    reset(repo, "sub/a")
    assert "Saw old." in reset(repo, "first")["prompt"]


def test_to_a_container_runs_all_of_it_again(repo):
    fan_out(repo)
    repo.complete("p[x]/a")
    action = reset(repo, "p")
    assert (workers(action), action["cancelled"]) == (["p[x]/a", "p[y]/a"], ["p[y]/a"])


def test_inside_a_running_branch_leaves_its_siblings_alone(repo):
    fan_out(repo, steps="{id: a, instruction: x, next: b}, {id: b, instruction: x}")
    repo.complete("p[x]/a")
    action = reset(repo, "p[x]/a")
    assert (workers(action), action["cancelled"], action["in_flight"]) == (["p[x]/a"], ["p[x]/b"], ["p[y]/a"])


def test_inside_a_joined_branch_keeps_the_other_results(repo):
    fan_out(repo)
    repo.complete("p[x]/a", v="old")
    repo.complete("p[y]/a", v="kept")
    action = reset(repo, "p[x]/a")
    assert (workers(action), action["cancelled"]) == (["p[x]/a"], ["after"])
    at(repo.complete("p[x]/a", v="new"), "after")
    assert [row["outputs"]["v"] for row in repo.status()["steps"]["p"]["outputs"]["results"]] == ["new", "kept"]


def test_inside_a_failed_parallel_step_revives_the_cancelled_branches(repo):
    fan_out(repo)
    repo.answer(repo.fail("p[x]/a"), "abort")
    assert sorted(workers(reset(repo, "p[x]/a"))) == ["p[x]/a", "p[y]/a"]
    assert repo.complete("p[x]/a")["action"] == "wait"
    at(repo.complete("p[y]/a"), "after")


def test_inside_a_failed_branch_withdraws_its_question(repo):
    fan_out(repo, "on_branch_fail: ask")
    repo.fail("p[x]/a")
    reset(repo, "p[x]/a")
    repo.complete("p[x]/a")
    at(repo.complete("p[y]/a"), "after")


def test_an_items_dependents_wait_for_it_again(repo):
    fan_out(repo, items="[{id: x}, {id: y, depends_on: [x]}]")
    repo.complete("p[x]/a")
    action = reset(repo, "p[x]/a")
    assert (workers(action), action["cancelled"]) == (["p[x]/a"], ["p[y]/a"])
    assert workers(repo.complete("p[x]/a")) == ["p[y]/a"]


def test_a_reset_keeps_within_max_parallel(repo):
    fan_out(repo, "max_parallel: 1")
    repo.complete("p[x]/a")
    reset(repo, "p[x]/a")
    assert len(workers(repo.verb("next"))) == 1


def test_any_still_has_its_other_branches_after_the_winner_is_reset(repo):
    fan_out(repo, "join: any")
    repo.complete("p[x]/a")
    reset(repo, "p[x]/a")
    repo.fail("p[x]/a")
    assert workers(repo.verb("next")) == ["p[y]/a"]


def test_a_reset_whose_branch_is_cancelled_at_once_serves_nothing_in_it(repo):
    """Branch `n` fails on entry for want of a model, which cancels `m` before the reset step is entered."""
    repo.start("""
        nodes:
          - id: p
            type: parallel
            branches:
              - id: x
                steps:
                  - id: q
                    type: parallel
                    for_each: [{id: m, model: big}, {id: n}]
                    steps: [{id: a, instruction: x, model: "${item.model}", on_fail: abort}]
              - {id: y, steps: [{id: b, instruction: x}]}
    """)
    repo.choose("p[x]/q", "abort")
    assert workers(reset(repo, "p[x]/q[m]/a")) == ["p[y]/b"]


def test_a_reset_during_a_pause_strands_no_worker(repo):
    gate = "{id: g, type: gate, prompt: q, options: [{id: go, to: end}, {id: later, pause: true}]}"
    fan_out(repo, steps=f"{{id: a, instruction: x, next: b}}, {{id: b, instruction: x, next: g}}, {gate}")
    repo.complete("p[x]/a")
    repo.complete("p[x]/b")
    repo.choose("p[x]/g", "later")
    repo.complete("p[y]/a")
    reset(repo, "p[x]/b")
    assert sorted(workers(repo.verb("init"))) == ["p[x]/b", "p[y]/b"]


@pytest.mark.parametrize("flags", [["--step", "a"], ["--all"]])
def test_a_result_that_a_reset_undid_is_no_harmless_retry(repo, flags):
    first = repo.start(LINE)
    gate = repo.answer(first, "{}")
    repo.answer(gate, "ok")
    repo.verb("reset", *flags)
    assert repo.answer(gate, "ok", code=4)["error"]["code"] == "stale_claim"
