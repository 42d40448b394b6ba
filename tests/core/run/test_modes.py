"""Modes, autopilot, and the stage checklist."""

import json

import pytest

from harness import at


def gated(auto="{option: ok}", ok="", top="", node=""):
    return f"""
        {top}
        nodes:
          - {{id: a, instruction: "In ${{run.mode}}.", next: g, {node}}}
          - {{id: g, type: gate, auto: {auto}, options: [{{id: ok, to: b, {ok}}}, {{id: again, to: a}}]}}
          - {{id: b, instruction: x}}
    """


@pytest.mark.parametrize(
    ("mode", "auto", "served"),
    [
        ("human", "{option: ok}", "g"),
        ("design", "{option: ok}", "b"),
        ("auto", "{option: ok}", "b"),
        ("design", "{option: ok, modes: [auto]}", "g"),
        ("auto", "null", "g"),
        ("auto", "{option: ok, when: '${steps.a.outputs.risk} < 3'}", "b"),
        ("auto", "{option: ok, when: ['${steps.a.outputs.risk} < 3', '${steps.a.outputs.risk} < 1']}", "g"),
        ("auto", "{option: ok, when: '${steps.a.outputs.absent} < 3'}", "g"),
    ],
)
def test_autopilot_chooses_only_where_it_is_let(repo, mode, auto, served):
    assert f"In {mode}." in repo.start(gated(auto), "--mode", mode)["prompt"]
    reply = at(repo.complete("a", risk=2), served)
    assert reply.get("autopilot") == ([{"step": "g", "option": "ok"}] if served == "b" else None)


def test_its_choice_is_on_record_as_its_own(repo):
    first = repo.start(gated(), "--mode", "auto")
    assert repo.answer(first, "{}") == repo.answer(first, "{}")
    status = repo.status()
    assert (status["mode"], status["gates"][0]["by"], status["steps"]["g"]["outputs"]["by"]) == (
        "auto",
        *["autopilot"] * 2,
    )
    assert "autopilot chose `ok` at `g`" in repo.raw("explain", "--slug", "s").stdout
    assert repo.verb("verify")["runs"][0]["choices"][0]["by"] == "autopilot"
    assert "by autopilot" in repo.verb("verify", "--require", "g.ok", code=1)["findings"][0]["message"]


def test_it_never_answers_a_gate_that_a_policy_requires(repo):
    repo.start(gated(top="policies: [{step: b, requires: g.ok}]"), "--mode", "auto")
    at(repo.complete("a"), "g", "ask_gate")


def test_it_renews_no_cap_and_leaves_recovery_gates_to_a_person(repo):
    repo.start(gated("{option: again}", node="max_visits: 2"), "--mode", "auto")
    at(repo.complete("a"), "a", "run_agent")
    assert repo.complete("a")["synthesized"] == "exhausted"


def test_a_loop_of_its_own_choices_stops(repo):
    options = "[{id: again, to: g}, {id: ok, to: end}]"
    spinner = f"nodes: [{{id: g, type: gate, max_visits: 99999, auto: {{option: again}}, options: {options}}}]"
    assert repo.start(spinner, "--mode", "auto")["synthesized"] == "exhausted"


def test_it_approves_files_as_a_person_would(repo):
    repo.start(gated(ok="approves: plan.md"), "--mode", "auto")
    at(repo.complete("a"), "g", "ask_gate")
    repo.write("plan.md", "The plan")
    at(repo.verb("reset", "--step", "g"), "b")
    repo.write("plan.md", "Another")
    assert repo.complete("b")["synthesized"] == "changed"


def test_it_waits_for_a_missing_artifact_to_be_dealt_with(repo):
    repo.start(
        gated().replace("nodes:", "nodes:\n          - {id: z, instruction: x, artifact: z.md, next: a}"),
        "--mode",
        "auto",
    )
    repo.write("z.md", "Made")
    repo.complete("z")
    (repo.root / "z.md").unlink()
    held = repo.complete("a")
    assert held["synthesized"] == "missing" and "autopilot" not in held
    assert at(repo.choose("z", "accept"), "b", "run_agent")["autopilot"]


def test_its_abort_is_put_to_a_person_further_out(repo):
    repo.write("c.yaml", "nodes: [{id: g, type: gate, auto: {option: no}, options: [{id: no, to: abort}]}]")
    reply = repo.start("nodes: [{id: sub, type: subworkflow, workflow: c.yaml}]", "--mode", "auto")
    assert reply["synthesized"] == "fail" and "autopilot chose `no`" in reply["prompt"]


def test_a_resume_keeps_the_mode_or_changes_it(repo):
    repo.start(gated())
    repo.complete("a")
    at(repo.verb("init"), "g")
    assert at(repo.verb("init", "--mode", "design"), "b")["autopilot"]
    repo.verb("init")
    assert repo.status()["mode"] == "design" and repo.verb("verify")["ok"]
    repo.verb("init", "--mode", "turbo", code=2)


def test_at_an_interview_it_assumes_proposals_and_defers_the_rest(repo):
    interview = "type: interview, artifact: d.json, auto: {}, sections: [{id: p, proposal: So.}, {id: q}], next: g"
    approval = "type: gate, auto: {option: ok}, options: [{id: ok, to: b, approves: d.json}]"
    nodes = f"nodes: [{{id: i, {interview}}}, {{id: g, {approval}}}, {{id: b, instruction: x}}]"
    assert at(repo.start(nodes, "--mode", "design"), "b")["autopilot"] == [{"step": "i"}, {"step": "g", "option": "ok"}]
    entries = json.loads((repo.root / "d.json").read_text())["decisions"]
    assert [(entry["source"], entry["by"]) for entry in entries] == [
        ("assumption", "autopilot"),
        ("deferred", "autopilot"),
    ]
    assert repo.complete("b")["action"] == "done" and repo.verb("verify")["ok"]


def statuses(reply):
    return [(stage["content"], stage["status"]) for stage in reply["todo"]] if "todo" in reply else None


def test_a_flat_workflows_stages_are_its_steps(repo):
    first = repo.start(gated(node="label: 'Draft ${inputs.slug}'"))
    assert statuses(first) == [("Draft s", "in_progress"), ("g", "pending"), ("b", "pending")]
    assert statuses(repo.fail("a")) is statuses(repo.verb("next")) is None
    assert statuses(repo.complete("a")) == [("Draft s", "completed"), ("g", "in_progress"), ("b", "pending")]
    assert statuses(repo.choose("g", "again")) == statuses(repo.verb("todo", "--json")) == statuses(first)
    assert repo.raw("todo", "--slug", "s").stdout == "[>] Draft s\n[ ] g\n[ ] b\n"


def test_containers_are_the_stages_where_there_are_any(repo):
    repo.write("c.yaml", "nodes: [{id: x, instruction: x, next: y}, {id: y, instruction: x}]")
    repo.start("""
        nodes:
          - {id: a, instruction: x, next: b}
          - {id: b, instruction: x, next: sub}
          - {id: sub, type: subworkflow, workflow: c.yaml}
    """)
    assert statuses(repo.complete("a")) is None
    assert statuses(repo.complete("b")) == [("sub", "in_progress")]
    assert statuses(repo.complete("sub/x")) is None
    assert statuses(repo.complete("sub/y")) == [("sub", "completed")]


def test_an_action_carries_only_the_stages_near_the_active_one(repo):
    nodes = [{"id": f"n{n}", "instruction": "x", "next": f"n{n + 1}" if n < 99 else "end"} for n in range(100)]
    repo.start(json.dumps({"nodes": nodes}))
    shown = statuses(repo.verb("complete-batch", "--results", json.dumps([{"step": f"n{n}"} for n in range(50)])))
    assert (shown[0], shown[5], shown[-1]) == (
        ("46 earlier stages", "completed"),
        ("n50", "in_progress"),
        ("38 more stages", "pending"),
    )
    assert len(repo.verb("todo", "--json")["todo"]) == 100
