"""What reaches a worker unasked: failures, typed text and notes."""

import pytest

from harness import at

AGENT = "{id: a, instruction: x}"
CONTAINERS = [
    ("type: subworkflow, workflow: c.yaml", "box/a"),
    (f"type: parallel, for_each: [x], steps: [{AGENT}]", "box[x]/a"),
    ("type: parallel, for_each: [x], steps: [{id: sub, type: subworkflow, workflow: c.yaml}]", "box[x]/sub/a"),
]
REVISE = """
    nodes:
      - {id: design, instruction: x, brief: none, next: build}
      - {id: build, instruction: x, brief: none, next: g}
      - {id: g, type: gate, prompt: Good enough?, options: [{id: ok, to: ship}, {id: revise, to: design, input: wish}]}
      - {id: ship, instruction: x, brief: none}
"""


def test_a_retry_is_told_why(repo):
    repo.start(f"nodes: [{AGENT}]")
    assert "disk full" in repo.fail("a", "disk full")["prompt"]


def test_a_failure_goes_to_the_next_agent_only_past_scripts_and_gates(repo):
    repo.start("""
        nodes:
          - {id: test, type: script, run: [t], on_fail: clean}
          - {id: clean, type: script, run: [c], next: g}
          - {id: g, type: gate, prompt: q, options: [{id: ok, to: fix}]}
          - {id: fix, instruction: x, next: later}
          - {id: later, instruction: x}
    """)
    repo.complete("test", "--exit-code", 1, "--stdout", "3 tests broke")
    repo.complete("clean", "--exit-code", 0)
    assert "3 tests broke" in repo.choose("g", "ok")["prompt"]
    assert "3 tests broke" in at(repo.fail("fix"), "fix")["prompt"]
    assert "3 tests broke" not in at(repo.complete("fix"), "later")["prompt"]


def test_a_long_log_gives_its_tail(repo):
    repo.start(f"nodes: [{{id: t, type: script, run: [t], on_fail: a}}, {AGENT}]")
    action = repo.complete("t", "--exit-code", 1, "--stdout", "FIRST\n" + "noise\n" * 20000 + "LAST")
    prompt = (repo.root / action["prompt_file"]).read_text() if action.get("prompt_file") else action["prompt"]
    assert "LAST" in prompt
    assert "FIRST" not in prompt


def test_each_lap_is_told_its_own_failure(repo):
    repo.start("nodes: [{id: t, type: script, run: [t], on_fail: a}, {id: a, instruction: x, next: t}]")
    repo.complete("t", "--exit-code", 1, "--stdout", "old trouble")
    repo.complete("a")
    prompt = repo.complete("t", "--exit-code", 1, "--stdout", "new trouble")["prompt"]
    assert "new trouble" in prompt
    assert "old trouble" not in prompt


def test_a_failure_that_a_retry_has_mended_is_not_passed_on(repo):
    repo.start(f"nodes: [{{id: t, type: script, run: [t], retries: 1, next: a}}, {AGENT}]")
    repo.complete("t", "--exit-code", 1, "--stdout", "flaky")
    assert "flaky" not in repo.complete("t", "--exit-code", 0)["prompt"]


def test_typed_text_goes_with_its_question_to_every_agent_that_the_choice_reset(repo):
    repo.start(REVISE)
    repo.complete("design")
    repo.complete("build")
    for action in (repo.choose("g", "revise", "Use blue."), repo.complete("design")):
        assert "Use blue." in action["prompt"]
        assert "Good enough?" in action["prompt"]
    repo.complete("build")
    assert "Use blue." not in repo.choose("g", "ok")["prompt"]


def test_typed_text_comes_with_its_earlier_rounds_once_each(repo):
    repo.start(REVISE)
    wishes = ["Use blue.", "Make it round.", "Add a handle."]
    for wish in wishes:
        repo.complete("design")
        repo.complete("build")
        prompt = repo.choose("g", "revise", wish)["prompt"]
    assert [prompt.count(wish) for wish in wishes] == [1, 1, 1]


def test_typed_text_that_resets_nothing_goes_to_the_next_agent_only(repo):
    repo.start("""
        nodes:
          - {id: g, type: gate, prompt: q, options: [{id: ok, to: a, input: wish}]}
          - {id: a, instruction: x, next: b}
          - {id: b, instruction: x}
    """)
    assert "Use blue." in repo.choose("g", "ok", "Use blue.")["prompt"]
    assert "Use blue." not in repo.complete("a")["prompt"]


@pytest.mark.parametrize(
    "way_back",
    [
        "next: design",
        'routes: [{when: "${steps.triage.outputs.drop}", to: end}, {to: design}]',
    ],
)
def test_typed_text_reaches_the_reset_agents_past_a_step_on_the_way_back(repo, way_back):
    repo.start(REVISE.replace("to: design", "to: triage") + f"      - {{id: triage, instruction: x, {way_back}}}")
    repo.complete("design")
    repo.complete("build")
    assert "Use blue." in repo.choose("g", "revise", "Use blue.")["prompt"]
    assert "Use blue." in repo.complete("triage")["prompt"]
    assert "Use blue." in repo.complete("design")["prompt"]


def test_text_typed_in_a_subworkflow_reaches_the_agents_that_its_choice_reset_outside(repo):
    child = """
        outputs: {choice: "${steps.g.outputs.choice}"}
        nodes: [{id: g, type: gate, prompt: q, options: [{id: ok, to: end}, {id: revise, to: end, input: wish}]}]
    """
    repo.write("c.yaml", child)
    repo.start("""
        nodes:
          - {id: design, instruction: x, next: build}
          - {id: build, instruction: x, next: sub}
          - id: sub
            type: subworkflow
            workflow: c.yaml
            routes: [{when: "${steps.sub.outputs.choice} == revise", to: design}, {to: end}]
    """)
    repo.complete("design")
    repo.complete("build")
    assert "Use blue." in repo.choose("sub/g", "revise", "Use blue.")["prompt"]
    assert "Use blue." in repo.complete("design")["prompt"]


def test_typed_text_is_not_scanned_for_references(repo):
    repo.start(REVISE)
    repo.complete("design")
    repo.complete("build")
    assert "Keep ${inputs.slug} and ${" in repo.choose("g", "revise", "Keep ${inputs.slug} and ${")["prompt"]


def test_text_typed_at_a_recovery_gate_reaches_the_retry(repo):
    repo.start("nodes: [{id: a, instruction: x, retries: 0}]")
    repo.fail("a", "disk full")
    prompt = repo.choose("a", "retry", "Use /scratch.")["prompt"]
    assert "disk full" in prompt
    assert "Use /scratch." in prompt


@pytest.mark.parametrize(("container", "path"), CONTAINERS)
def test_a_failure_passes_into_a_container_and_is_used_up_there(repo, container, path):
    repo.write("c.yaml", f"nodes: [{AGENT}]")
    repo.start(f"nodes: [{{id: t, type: script, run: [t], on_fail: box}}, {{id: box, {container}, next: a}}, {AGENT}]")
    assert "3 tests broke" in at(repo.complete("t", "--exit-code", 1, "--stdout", "3 tests broke"), path)["prompt"]
    assert "3 tests broke" not in at(repo.complete(path), "a")["prompt"]


@pytest.mark.parametrize(("container", "path"), CONTAINERS)
def test_typed_text_passes_into_a_container_that_the_choice_reset(repo, container, path):
    repo.write("c.yaml", f"nodes: [{AGENT}]")
    repo.start(f"""
        nodes:
          - {{id: a, instruction: x, next: box}}
          - {{id: box, {container}, next: g}}
          - {{id: g, type: gate, prompt: q, options: [{{id: ok, to: end}}, {{id: revise, to: a, input: wish}}]}}
    """)
    repo.complete("a")
    repo.complete(path)
    repo.choose("g", "revise", "Use blue.")
    assert "Use blue." in at(repo.complete("a"), path)["prompt"]


def test_feedback_reaches_a_branch_that_starts_late(repo):
    repo.start(f"""
        nodes:
          - {{id: g, type: gate, prompt: q, options: [{{id: ok, to: p, input: wish}}]}}
          - {{id: p, type: parallel, for_each: [x, y], max_parallel: 1, steps: [{AGENT}]}}
    """)
    assert "Use blue." in repo.choose("g", "ok", "Use blue.")["prompt"]
    assert "Use blue." in at(repo.complete("p[x]/a"), "p[y]/a")["prompt"]


def test_feedback_passes_through_a_container_without_agents(repo):
    repo.start(f"""
        nodes:
          - {{id: g, type: gate, prompt: q, options: [{{id: ok, to: p, input: wish}}]}}
          - {{id: p, type: parallel, for_each: [x], steps: [{{id: t, type: script, run: [t]}}], next: a}}
          - {AGENT}
    """)
    repo.choose("g", "ok", "Use blue.")
    assert "Use blue." in repo.complete("p[x]/t", "--exit-code", 0)["prompt"]


def test_a_log_comes_out_of_a_failed_container(repo):
    repo.write("c.yaml", "nodes: [{id: t, type: script, run: [t], on_fail: abort}]")
    step = "{id: sub, type: subworkflow, workflow: c.yaml, on_fail: abort}"
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: [x], steps: [{step}], on_fail: a}}, {AGENT}]")
    assert "3 tests broke" in repo.complete("p[x]/sub/t", "--exit-code", 1, "--stdout", "3 tests broke")["prompt"]


def test_typed_text_comes_out_of_a_subworkflow(repo):
    repo.write("c.yaml", "nodes: [{id: g, type: gate, prompt: q, options: [{id: ok, to: end, input: wish}]}]")
    repo.start(f"nodes: [{{id: sub, type: subworkflow, workflow: c.yaml, next: a}}, {AGENT}]")
    assert "Use blue." in repo.choose("sub/g", "ok", "Use blue.")["prompt"]


def test_one_branchs_failure_is_not_told_to_its_sibling(repo):
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: [x, y], steps: [{AGENT}]}}]")
    repo.fail("p[x]/a", "disk full")
    told = {agent["step"]: "disk full" in agent["prompt"] for agent in repo.verb("next")["agents"]}
    assert told == {"p[x]/a": True, "p[y]/a": False}


def test_a_retried_branch_is_told_why(repo):
    step = "{id: a, instruction: x, retries: 0, on_fail: abort}"
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: [x], on_branch_fail: ask, steps: [{step}]}}]")
    assert "disk full" in repo.answer(repo.fail("p[x]/a", "disk full"), "retry")["prompt"]


def test_text_typed_at_skip_for_a_branch_reaches_the_next_agent(repo):
    step = "{id: a, instruction: x, retries: 0, on_fail: abort}"
    parallel = f"{{id: p, type: parallel, for_each: [x, y], on_branch_fail: ask, steps: [{step}], next: a}}"
    repo.start(f"nodes: [{parallel}, {AGENT}]")
    repo.fail("p[x]/a")
    repo.choose("p[x]", "skip", "Leave x out.")
    assert "Leave x out." in at(repo.complete("p[y]/a"), "a")["prompt"]


def test_text_typed_at_accept_reaches_the_next_agent_inside_a_container(repo):
    repo.write("plan.md", "plan")
    repo.start(f"""
        nodes:
          - {{id: g, type: gate, prompt: q, options: [{{id: ok, to: p, approves: plan.md}}]}}
          - {{id: p, type: parallel, for_each: [x], steps: [{{id: one, instruction: x, next: a}}, {AGENT}]}}
    """)
    repo.choose("g", "ok")
    repo.write("plan.md", "edited")
    repo.complete("p[x]/one")
    assert "I dropped part 2." in at(repo.choose("g", "accept", "I dropped part 2."), "p[x]/a")["prompt"]


def test_notes_stay_in_every_later_prompt(repo):
    repo.start(REVISE)
    repo.verb("note", "--text", "No new dependencies.")
    assert "No new dependencies." in repo.complete("design")["prompt"]
    repo.complete("build")
    assert "No new dependencies." in repo.choose("g", "ok")["prompt"]
    assert "No new dependencies." in repo.verb("reset", "--step", "design")["prompt"]


def tickets(work, pick="type: script, run: [p]"):
    return f"nodes: [{{id: pick, {pick}, on_fail: end, next: work}}, {{id: work, {work}, next: pick}}]"


def pick(repo, **outputs):
    return repo.complete("pick", "--exit-code", 0, **outputs)


BREAKS = "{id: a, instruction: x, retries: 0, on_fail: abort}"
TICKET_WORK = [
    ("instruction: x, retries: 0", "work"),
    ("type: subworkflow, workflow: c.yaml", "work/a"),
    (f"type: parallel, for_each: [x], steps: [{BREAKS}]", "work[x]/a"),
]


@pytest.mark.parametrize(("work", "path"), TICKET_WORK)
@pytest.mark.parametrize(
    ("first", "second", "is_told"),
    [
        ({"ticket": 1}, {"ticket": 2}, False),
        ({"more": True}, {"more": True}, False),
        ({"ticket": 1}, {"ticket": 1}, True),
    ],
)
def test_a_failure_ends_when_the_loop_goes_on_to_other_work(repo, work, path, first, second, is_told):
    repo.write("c.yaml", f"nodes: [{BREAKS}]")
    repo.start(tickets(work + ", on_fail: pick"))
    pick(repo, **first)
    repo.fail(path, "disk full")
    assert ("disk full" in at(pick(repo, **second), path)["prompt"]) == is_told


def test_a_failure_outlasts_a_step_that_only_prepares_the_same_work_again(repo):
    repo.start(tickets("instruction: x, retries: 0, on_fail: pick").replace("on_fail: end, ", "max_visits: 3, "))
    pick(repo)
    repo.fail("work", "disk full")
    assert "disk full" in pick(repo)["prompt"]


def test_a_failure_outlasts_new_outputs_of_a_step_that_only_the_failure_leads_back_to(repo):
    repo.start("""
        nodes:
          - {id: pick, type: script, run: [p], on_fail: end, next: prepare}
          - {id: prepare, type: script, run: [p], next: work}
          - {id: work, instruction: x, retries: 0, on_fail: prepare, next: pick}
    """)
    pick(repo, ticket=1)
    repo.complete("prepare", "--exit-code", 0, folder="one")
    repo.fail("work", "disk full")
    assert "disk full" in repo.complete("prepare", "--exit-code", 0, folder="two")["prompt"]


def test_a_checks_report_ends_with_its_ticket(repo):
    repo.start(tickets("instruction: x, check: {run: [c], attempts: 1}, on_fail: pick"))
    pick(repo, ticket=1)
    repo.complete("work")
    repo.complete("work", "--exit-code", 1, "--stdout", "3 tests broke")
    assert "Feedback" not in pick(repo, ticket=2)["prompt"]


@pytest.mark.parametrize(("work", "path"), TICKET_WORK)
def test_text_typed_about_one_tickets_failure_does_not_reach_the_next(repo, work, path):
    repo.write("c.yaml", f"nodes: [{BREAKS}]")
    repo.start(tickets(work))
    pick(repo, ticket=1)
    repo.answer(repo.fail(path), "retry", "--input", "Use /scratch.")
    repo.answer(repo.fail(path), "skip", "--input", "It is obsolete.")
    assert "Feedback" not in pick(repo, ticket=2)["prompt"]


@pytest.mark.parametrize(("work", "path"), TICKET_WORK)
def test_a_skipped_steps_failure_is_not_passed_on(repo, work, path):
    repo.write("c.yaml", f"nodes: [{BREAKS}]")
    repo.start(f"nodes: [{{id: work, {work}, next: a}}, {AGENT}]")
    assert "Feedback" not in at(repo.answer(repo.fail(path), "skip"), "a")["prompt"]


@pytest.mark.parametrize("keys", ["on_branch_fail: ask", "join: any"])
def test_the_failure_of_a_skipped_or_beaten_branch_is_not_passed_on(repo, keys):
    step = "{id: a, instruction: x, on_fail: abort}"
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: [x, y], {keys}, steps: [{step}], next: a}}, {AGENT}]")
    repo.fail("p[x]/a")
    if "ask" in keys:
        repo.answer(repo.fail("p[x]/a"), "skip")
    assert "Feedback" not in at(repo.complete("p[y]/a"), "a")["prompt"]


def test_when_a_for_each_is_retried_each_item_hears_only_of_its_own_failure(repo):
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: [x, y], steps: [{BREAKS}]}}]")
    agents = repo.answer(repo.fail("p[x]/a", "disk full"), "retry")["agents"]
    assert {agent["step"]: "disk full" in agent["prompt"] for agent in agents} == {"p[x]/a": True, "p[y]/a": False}


def test_a_gates_rounds_end_when_it_is_passed(repo):
    repo.start("""
        nodes:
          - {id: a, instruction: x, brief: none, routes: [{when: "${steps.a.outputs.big}", to: docs}, {to: g}]}
          - {id: docs, instruction: x, brief: none, next: g}
          - id: g
            type: gate
            prompt: q
            options: [{id: onward, to: a}, {id: revise, to: a, input: wish}, {id: stop, to: end}]
    """)
    repo.complete("a", big=True)
    repo.complete("docs")
    repo.choose("g", "revise", "Use blue.")
    repo.complete("a", big=False)
    assert "Use blue." not in repo.choose("g", "onward")["prompt"]
    assert "Use blue." not in at(repo.complete("a", big=True), "docs")["prompt"]
    repo.complete("docs")
    assert "Use blue." not in repo.choose("g", "revise", "Make it round.")["prompt"]
