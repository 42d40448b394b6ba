"""Pinning, and `rebase` onto an edited workflow."""

import pytest

from harness import at, workers

LINE = """\
nodes:
  - {id: a, instruction: First., next: b}
  - {id: b, instruction: "Second, after ${steps.a.outputs.v}."}
"""
CALLER = "nodes: [{id: sub, type: subworkflow, workflow: c.yaml}]"
FORK = """\
nodes:
  - id: p
    type: parallel
    branches:
      - {id: x, steps: [{id: one, instruction: x}]}
      - {id: y, steps: [{id: two, instruction: x}]}
"""


def reach_b(repo):
    repo.start(LINE)
    return repo.complete("a", v="kept")


def rebase(repo, workflow, *args, **options):
    repo.write("w.yaml", workflow)
    return repo.verb("rebase", *args, **options)


@pytest.mark.parametrize(
    "edited",
    [
        "# a comment\n" + LINE,
        LINE.replace("\n", "\r\n"),
        LINE.replace("{id: a, instruction: First., next: b}", "next: b\n    instruction: 'First.'\n    id: a"),
        "ui: {zoom: 2}\n" + LINE.replace("{id: a,", "{id: a, ui: {x: 1},"),
        "x-notes: [1]\n" + LINE,
    ],
)
def test_an_edit_that_keeps_the_meaning_does_not_halt_the_run(repo, edited):
    reach_b(repo)
    repo.write("w.yaml", edited.encode())
    assert repo.complete("b")["action"] == "done"


@pytest.mark.parametrize(
    "call",
    [
        ["next"],
        ["init"],
        ["complete", "--step", "b"],
        ["complete-batch", "--results", '[{"step": "b", "outputs": {}}]'],
        ["fail", "--step", "b", "--reason", "r"],
        ["gate-record", "--step", "b", "--option", "o"],
        ["reset", "--step", "a"],
    ],
)
def test_a_real_edit_halts_the_verbs_that_serve_or_advance(repo, call):
    reach_b(repo)
    before = repo.ledger.read_bytes()
    repo.write("w.yaml", LINE.replace("First.", "Other."))
    assert "a.instruction" in repo.verb(*call, code=3)["error"]["message"]
    assert repo.ledger.read_bytes() == before


@pytest.mark.parametrize("edited", [LINE.replace("First.", "Other."), "nodes: ["])
def test_status_and_runs_work_after_an_edit_and_undoing_it_resumes(repo, edited):
    reach_b(repo)
    repo.write("w.yaml", edited)
    repo.verb("next", code=3)
    assert repo.status()["cursors"] == ["b"]
    assert repo.call("runs")["runs"][0]["status"] == "running"
    repo.write("w.yaml", LINE)
    at(repo.verb("next"), "b")


def test_a_subworkflow_is_pinned_too(repo):
    repo.write("c.yaml", LINE)
    repo.start(CALLER)
    repo.write("c.yaml", LINE.replace("First.", "Other."))
    assert "c.yaml" in repo.verb("next", code=3)["error"]["message"]
    assert "Other." in repo.verb("rebase")["prompt"]


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ("{tool: make, other: 2, models: {aliases: {big: one}}}", 0),
        ("{tool: make, models: {aliases: {big: one, unused: two}}}", 0),
        ("{tool: ninja, models: {aliases: {big: one}}}", 3),
        ("{tool: make, models: {aliases: {big: two}}}", 3),
        ("{tool: make, models: {aliases: {big: one}}, defaults: {effort: high}}", 3),
    ],
)
def test_only_the_config_values_in_use_are_pinned(repo, config, code):
    repo.write("maestro.config.yaml", "{tool: make, other: 1, models: {aliases: {big: one}}}")
    repo.start("nodes: [{id: a, instruction: 'Run ${config.tool}.', model: big}]")
    repo.write("maestro.config.yaml", config)
    repo.verb("next", code=code)


def test_a_config_value_that_appears_later_is_an_edit(repo):
    repo.start("nodes: [{id: a, instruction: 'Run ${config.tool:-make}.'}]")
    repo.write("maestro.config.yaml", "tool: ninja")
    repo.verb("next", code=3)


def test_the_runs_folder_keeps_each_pinned_definition(repo):
    repo.start(LINE)
    rebase(repo, LINE.replace("First.", "Other."))
    kept = [file.read_text() for file in repo.ledger.parent.rglob("*") if file.is_file() and file != repo.ledger]
    assert [sum(word in text for text in kept) for word in ("First.", "Other.")] == [1, 1]


def test_rebase_keeps_results_and_a_worker_in_flight_can_still_report(repo):
    old = reach_b(repo)
    assert "Edited, after kept." in at(rebase(repo, LINE.replace("Second", "Edited")), "b")["prompt"]
    assert repo.answer(old, "{}")["action"] == "done"


def test_rebase_serves_the_edited_settings_and_command(repo):
    repo.start("nodes: [{id: t, type: script, run: [old], next: a}, {id: a, instruction: x, model: old}]")
    assert rebase(repo, (repo.root / "w.yaml").read_text().replace("[old]", "[new]"))["argv"] == ["new"]
    repo.complete("t", "--exit-code", 0)
    assert rebase(repo, (repo.root / "w.yaml").read_text().replace("old", "new"))["model"] == "new"


def test_a_failed_script_can_be_mended_and_retried(repo):
    repo.start("nodes: [{id: t, type: script, run: [typo]}]")
    repo.complete("t", "--exit-code", 127)
    assert rebase(repo, "nodes: [{id: t, type: script, run: [mended]}]")["argv"] == ["mended"]


@pytest.mark.parametrize(
    ("edited", "flags"),
    [
        ("nodes: [{id: a, instruction: x}]", []),
        ("nodes: [{id: a, instruction: x, next: b}, {id: b, type: script, run: [t]}]", []),
        (LINE.replace(": b", ": c"), []),
        (LINE.replace(": b", ": c"), ["--map", "b=ghost"]),
        (LINE.replace(": b", ": c"), ["--map", "b=a"]),
        (LINE.replace(": b", ": c"), ["--map", "b=c", "--map", "ghost=a"]),
    ],
)
def test_rebase_refuses_when_a_step_has_no_place(repo, edited, flags):
    reach_b(repo)
    before = sorted(repo.ledger.parent.rglob("*")), repo.ledger.read_bytes()
    rebase(repo, edited, *flags, code=4)
    assert (sorted(repo.ledger.parent.rglob("*")), repo.ledger.read_bytes()) == before


def test_map_carries_results_and_the_active_step_to_new_names(repo):
    reach_b(repo)
    edited = "nodes: [{id: b, instruction: x, next: a}, {id: a, instruction: 'After ${steps.b.outputs.v}.'}]"
    assert "After kept." in at(rebase(repo, edited, "--map", "a=b", "--map", "b=a"), "a")["prompt"]


def test_map_into_another_sequence_is_refused(repo):
    repo.start(LINE)
    repo.write("c.yaml", LINE)
    edited = "nodes: [{id: sub, type: subworkflow, workflow: c.yaml, next: b}, {id: b, instruction: Release.}]"
    rebase(repo, edited, "--map", "a=sub/b", code=4)


def test_map_renames_a_container_with_all_inside_it(repo):
    repo.write("c.yaml", LINE)
    repo.start(CALLER)
    repo.complete("sub/a", v="kept")
    assert "after kept" in at(rebase(repo, CALLER.replace("id: sub", "id: box"), "--map", "sub=box"), "box/b")["prompt"]
    assert repo.complete("box/b")["action"] == "done"


def test_map_renames_a_step_in_every_branch(repo):
    workflow = "nodes: [{id: p, type: parallel, for_each: [x, y], steps: [{id: old, instruction: x}]}]"
    repo.start(workflow)
    assert workers(rebase(repo, workflow.replace("old", "new"), "--map", "p/old=p/new")) == ["p[x]/new", "p[y]/new"]


def test_a_finished_step_may_be_removed(repo):
    reach_b(repo)
    at(rebase(repo, "nodes: [{id: b, instruction: x}]"), "b")
    assert repo.complete("b")["action"] == "done"


def test_workflow_follows_a_moved_file(repo):
    reach_b(repo)
    (repo.root / "w.yaml").rename(repo.root / "moved.yaml")
    repo.verb("next", code=3)
    at(repo.verb("rebase", "--workflow", "moved.yaml"), "b")
    assert repo.verb("init")["workflow"] == "moved.yaml"


def test_a_branch_added_to_a_running_step_starts(repo):
    repo.start(FORK)
    action = rebase(repo, FORK + "      - {id: z, steps: [{id: three, instruction: x}]}")
    assert workers(action) == ["p[x]/one", "p[y]/two", "p[z]/three"]


def test_an_active_branch_cannot_be_removed_but_a_finished_one_can(repo):
    repo.start(FORK)
    without_y = FORK[: FORK.index("      - {id: y")]
    rebase(repo, without_y, code=4)
    repo.write("w.yaml", FORK)
    repo.complete("p[y]/two")
    assert workers(rebase(repo, without_y)) == ["p[x]/one"]
    assert repo.complete("p[x]/one")["action"] == "done"


def test_a_for_each_list_stays_frozen(repo):
    workflow = "nodes: [{id: p, type: parallel, for_each: [x], steps: [{id: a, instruction: x}]}]"
    repo.start(workflow)
    assert workers(rebase(repo, workflow.replace("[x]", "[y, z]"))) == ["p[x]/a"]


def test_a_fixed_branch_has_no_place_in_a_for_each(repo):
    repo.start("nodes: [{id: p, type: parallel, branches: [{id: x, steps: [{id: a, instruction: x}]}]}]")
    edited = "nodes: [{id: p, type: parallel, for_each: [m, n], steps: [{id: a, instruction: 'Do ${item}.'}]}]"
    rebase(repo, edited, code=4)


def test_an_approval_follows_its_renamed_gate(repo):
    workflow = """
        nodes:
          - {id: old, type: gate, prompt: q, options: [{id: ok, to: b, approves: plan.md}]}
          - {id: b, instruction: x}
    """
    repo.write("plan.md", "plan")
    repo.start(workflow)
    repo.choose("old", "ok")
    repo.write("plan.md", "edited")
    repo.complete("b")
    gate = at(rebase(repo, workflow.replace("old", "new"), "--map", "old=new"), "new")
    assert repo.answer(gate, "accept")["action"] == "done"


def test_a_check_added_to_a_step_in_flight_is_run(repo):
    repo.start("nodes: [{id: a, instruction: x}]")
    rebase(repo, "nodes: [{id: a, instruction: x, check: {run: [lint]}}]")
    assert repo.complete("a")["argv"] == ["lint"]


def test_a_result_stands_when_its_pending_check_is_removed(repo):
    repo.start("nodes: [{id: a, instruction: x, check: {run: [lint]}}]")
    repo.complete("a")
    assert rebase(repo, "nodes: [{id: a, instruction: x}]")["action"] == "done"


def test_a_paused_run_stays_paused(repo):
    workflow = "nodes: [{id: g, type: gate, prompt: Old, options: [{id: ok, to: end}, {id: later, pause: true}]}]"
    repo.start(workflow)
    repo.choose("g", "later")
    assert rebase(repo, workflow.replace("Old", "New"))["action"] == "paused"
    assert repo.verb("init")["prompt"] == "New"


WITH_A_NEW_INPUT = "inputs: {colour: {default: blue}}\nnodes: [{id: a, instruction: 'Paint it ${inputs.colour}.'}]"


def test_a_new_input_takes_its_default(repo):
    repo.start("nodes: [{id: a, instruction: x}]")
    assert "Paint it blue." in rebase(repo, WITH_A_NEW_INPUT)["prompt"]


def test_a_new_input_takes_its_default_in_a_reopened_run(repo):
    repo.start("nodes: [{id: a, instruction: x}]")
    repo.complete("a")
    assert rebase(repo, WITH_A_NEW_INPUT)["action"] == "done"
    assert "Paint it blue." in repo.verb("reset", "--step", "a")["prompt"]


def test_a_new_input_takes_its_default_in_a_reopened_subworkflow(repo):
    repo.write("c.yaml", "nodes: [{id: a, instruction: x}]")
    repo.start("nodes: [{id: sub, type: subworkflow, workflow: c.yaml, next: b}, {id: b, instruction: x}]")
    repo.complete("sub/a")
    repo.write("c.yaml", WITH_A_NEW_INPUT)
    repo.verb("rebase")
    assert "Paint it blue." in repo.verb("reset", "--step", "sub/a")["prompt"]


def test_a_branch_added_after_the_join_runs_when_the_step_is_reopened(repo):
    repo.start(FORK)
    repo.complete("p[x]/one")
    repo.complete("p[y]/two")
    rebase(repo, FORK + "      - {id: z, steps: [{id: three, instruction: x}]}")
    assert sorted(workers(repo.verb("reset", "--step", "p[x]/one"))) == ["p[x]/one", "p[z]/three"]


def test_the_result_of_a_command_that_has_since_been_edited_is_refused(repo):
    old = repo.start("nodes: [{id: t, type: script, run: [lenient]}]")
    repo.write("w.yaml", "nodes: [{id: t, type: script, run: [strict]}]")
    new = repo.verb("rebase")
    repo.answer(old, "", "--exit-code", "0", code=4)
    assert repo.answer(new, "", "--exit-code", "0")["action"] == "done"


@pytest.mark.parametrize(
    "once, edit, again",
    [("false", "check: 'true'", True), ("true", "check: 'true'", False), ("false", "check: 'false'\nsay: Hi", False)],
    ids=["mended", "once", "another-edit"],
)
def test_a_failed_script_runs_again_if_the_edit_has_changed_its_command(repo, once, edit, again):
    repo.write("maestro.config.yaml", "check: 'false'")
    nodes = f"""
        nodes:
          - {{id: a, type: script, run: [env, "${{config.check}}"], once: {once}, next: b}}
          - {{id: b, instruction: "${{config.say:-Hello}}"}}
    """
    assert repo.start(nodes, "--exec")["synthesized"] == "fail"
    repo.write("maestro.config.yaml", edit)
    action = repo.verb("rebase", "--exec")
    assert (action["step"], "ran" in action) == (("b", True) if again else ("a", False))
    assert repo.verb("verify")["ok"]
