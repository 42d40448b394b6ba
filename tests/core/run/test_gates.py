"""Gates: options, typed text, pausing and approvals."""

import pytest

from harness import at, workers

GATE = """
    nodes:
      - id: g
        type: gate
        prompt: Ship ${inputs.slug}?
        options:
          - {id: ship, label: Ship it, description: To everyone, to: end}
          - {id: revise, to: fix, input: wish}
          - {id: later, pause: true}
          - {id: stop, to: abort}
      - {id: fix, instruction: x}
"""

APPROVAL = """
    nodes:
      - {id: draft, instruction: x, next: g}
      - {id: g, type: gate, prompt: q, options: [{id: ok, to: build, approves: plan.md}, {id: skim, to: build}]}
      - {id: build, instruction: x, next: ship}
      - {id: ship, instruction: x, routes: [{when: "${steps.ship.outputs.to} == draft", to: draft},
                                            {when: "${steps.ship.outputs.to} == build", to: build}, {to: end}]}
"""

PAUSE_BESIDE_A_WORKER = """
    nodes:
      - id: p
        type: parallel
        branches:
          - {id: x, steps: [{id: g, type: gate, prompt: q, options: [{id: go, to: end}, {id: later, pause: true}]}]}
          - {id: y, steps: [{id: a, instruction: x, next: b}, {id: b, instruction: x}]}
"""


def approve(repo):
    repo.write("plan.md", "approved text")
    repo.start(APPROVAL)
    repo.complete("draft")
    return repo.choose("g", "ok")


def test_the_action_carries_the_question_and_its_options(repo):
    action = at(repo.start(GATE), "g", "ask_gate")
    assert action["prompt"] == "Ship s?"
    assert action["options"][0] == {"id": "ship", "label": "Ship it", "description": "To everyone", "input": None}
    assert action["options"][1]["input"] == "wish"
    assert not action.get("synthesized")


def test_a_gate_is_left_only_through_an_option(repo):
    repo.start(GATE)
    before = repo.ledger.read_bytes()
    repo.complete("g", choice="ship", code=4)
    repo.complete("g", "--exit-code", 0, code=4)
    repo.fail("g", code=4)
    repo.choose("g", "skip", code=4)
    repo.verb("gate-input-record", "--step", "g", "--input", "text", code=4)
    repo.verb("complete-batch", "--results", '[{"step": "g", "outputs": {"choice": "ship"}}]', code=4)
    assert repo.ledger.read_bytes() == before


def test_a_gates_outputs(repo):
    repo.start(GATE)
    at(repo.choose("g", "revise", "Shorter."), "fix")
    assert repo.status()["steps"]["g"]["outputs"] == {"choice": "revise", "by": "person", "wish": "Shorter."}


def test_an_input_option_without_text_asks_for_it(repo):
    repo.start(GATE)
    action = at(repo.choose("g", "revise"), "g", "ask_input")
    assert (action["option"], action["field"]) == ("revise", "wish")
    assert repo.verb("next") == action
    at(repo.answer(action, "Shorter."), "fix")
    assert [(gate["option"], gate["input"]) for gate in repo.status()["gates"]] == [("revise", "Shorter.")]


@pytest.mark.parametrize("blank", ["", " \t\n"])
def test_blank_text_is_refused(repo, blank):
    repo.start(GATE)
    repo.choose("g", "revise", blank, code=4)
    repo.answer(repo.choose("g", "revise"), blank, code=4)
    at(repo.verb("next"), "g", "ask_input")


def test_a_person_may_choose_again_instead_of_typing(repo):
    repo.start(GATE)
    repo.choose("g", "revise")
    assert repo.choose("g", "ship")["action"] == "done"


def test_abort_at_the_top_level_fails_the_run(repo):
    repo.start(GATE)
    action = repo.choose("g", "stop")
    assert action["action"] == "failed"
    assert "stop" in action["reason"]


def test_a_paused_run_stays_paused_until_init(repo):
    repo.start(GATE)
    assert "init" in repo.choose("g", "later")["resume"]
    assert repo.verb("next")["action"] == repo.status()["status"] == "paused"
    repo.choose("g", "ship", code=4)
    at(repo.verb("init"), "g", "ask_gate")
    assert repo.choose("g", "ship")["action"] == "done"


def test_a_worker_may_report_during_a_pause_and_its_successor_waits(repo):
    repo.start(PAUSE_BESIDE_A_WORKER)
    assert repo.choose("p[x]/g", "later")["in_flight"] == ["p[y]/a"]
    action = repo.complete("p[y]/a")
    assert (action["action"], action.get("in_flight", [])) == ("paused", [])
    assert workers(repo.verb("init")) == ["p[y]/b"]


def test_no_script_runs_during_a_pause(repo):
    repo.start(PAUSE_BESIDE_A_WORKER.replace("{id: b, instruction: x}", "{id: b, type: script, run: [touch, ran]}"))
    repo.choose("p[x]/g", "later")
    assert repo.complete("p[y]/a", "--exec")["action"] == repo.verb("next", "--exec")["action"] == "paused"
    assert not (repo.root / "ran").exists()
    at(repo.verb("init", "--exec"), "p[x]/g")
    assert (repo.root / "ran").exists()


def test_an_approval_is_refused_while_its_file_is_missing(repo):
    repo.start(APPROVAL)
    repo.complete("draft")
    assert "plan.md" in repo.choose("g", "ok", code=4)["error"]["message"]
    at(repo.choose("g", "skim"), "build")


@pytest.mark.parametrize("spoil", [lambda file: file.write_text("edited"), lambda file: file.unlink()])
def test_a_changed_approval_holds_back_further_work(repo, spoil):
    approve(repo)
    spoil(repo.root / "plan.md")
    action = at(repo.complete("build"), "g")
    assert action["synthesized"] == "changed"
    assert [option["id"] for option in action["options"]] == ["review", "accept", "abort"]
    assert "plan.md" in action["prompt"]
    assert workers(repo.answer(action, "accept")) == ["ship"]
    assert repo.complete("ship")["action"] == "done"


def test_a_changed_approval_holds_back_done(repo):
    approve(repo)
    repo.complete("build")
    repo.write("plan.md", "edited")
    assert repo.complete("ship")["synthesized"] == "changed"
    assert repo.status()["status"] == "running"
    assert repo.choose("g", "accept")["action"] == "done"


@pytest.mark.parametrize(("option", "action"), [("review", "ask_gate"), ("abort", "failed")])
def test_other_answers_to_a_change_found_at_the_very_end(repo, option, action):
    approve(repo)
    repo.complete("build")
    repo.write("plan.md", "edited")
    repo.complete("ship")
    assert repo.choose("g", option)["action"] == action


def test_accept_approves_the_files_as_they_are_now(repo):
    approve(repo)
    repo.write("plan.md", "edited")
    repo.answer(repo.complete("build"), "accept")
    repo.write("plan.md", "approved text")
    assert repo.complete("ship")["synthesized"] == "changed"


def test_review_goes_back_to_the_gate_and_cancels_work(repo):
    approve(repo)
    repo.write("plan.md", "edited")
    action = at(repo.answer(repo.verb("next"), "review"), "g", "ask_gate")
    assert not action.get("synthesized")
    assert action["cancelled"] == ["build"]
    at(repo.choose("g", "ok"), "build")


@pytest.mark.parametrize("raise_it", [lambda repo: repo.verb("next"), lambda repo: repo.complete("build")])
def test_changed_can_be_answered_after_the_file_is_back(repo, raise_it):
    approve(repo)
    repo.write("plan.md", "edited")
    action = raise_it(repo)
    repo.write("plan.md", "approved text")
    assert repo.answer(action, "accept")["action"] == "run_agent"


def test_changed_cannot_be_answered_before_it_is_raised(repo):
    approve(repo)
    repo.choose("g", "accept", code=4)


def test_going_back_to_before_the_gate_ends_the_choice(repo):
    approve(repo)
    repo.complete("build")
    repo.complete("ship", to="draft")
    repo.write("plan.md", "edited")
    at(repo.verb("next"), "draft")


def test_a_loop_after_the_gate_leaves_the_choice_standing(repo):
    approve(repo)
    repo.complete("build")
    repo.complete("ship", to="build")
    repo.write("plan.md", "edited")
    assert repo.complete("build")["synthesized"] == "changed"


def test_a_finished_run_is_not_checked(repo):
    approve(repo)
    repo.complete("build")
    repo.complete("ship")
    repo.write("plan.md", "edited")
    assert repo.verb("next")["action"] == repo.verb("init")["action"] == "done"


def test_a_reopened_run_is_checked_again(repo):
    approve(repo)
    repo.complete("build")
    repo.complete("ship")
    repo.write("plan.md", "edited")
    assert repo.verb("reset", "--step", "ship")["synthesized"] == "changed"
    assert workers(repo.choose("g", "accept")) == ["ship"]


def test_an_approval_outlives_its_subworkflow(repo):
    repo.write("plan.md", "approved text")
    repo.write("c.yaml", "nodes: [{id: g, type: gate, prompt: q, options: [{id: ok, to: end, approves: plan.md}]}]")
    repo.start("nodes: [{id: sub, type: subworkflow, workflow: c.yaml, next: b}, {id: b, instruction: x}]")
    repo.choose("sub/g", "ok")
    repo.write("plan.md", "edited")
    assert at(repo.complete("b"), "sub/g")["synthesized"] == "changed"
    at(repo.choose("sub/g", "review"), "sub/g")
    at(repo.choose("sub/g", "ok"), "b")


RELEASE = """
    nodes:
      - {id: g, type: gate, prompt: q, options: [{id: ok, to: edit, approves: plan.md}]}
      - {id: edit, type: script, run: "echo more >> plan.md", next: release}
      - {id: release, type: script, run: [touch, released]}
"""


def test_exec_stops_when_a_script_changes_an_approved_file(repo):
    repo.write("plan.md", "approved text")
    repo.start(RELEASE)
    assert repo.choose("g", "ok", None, "--exec")["synthesized"] == "changed"
    assert not (repo.root / "released").exists()


def test_a_repeated_answer_runs_no_script_on_a_changed_approval(repo):
    repo.write("plan.md", "approved text")
    gate = repo.start(RELEASE.replace("echo more >> plan.md", "touch ran"))
    repo.answer(gate, "ok")
    repo.write("plan.md", "edited")
    assert repo.answer(gate, "ok", "--exec")["synthesized"] == "changed"
    assert not (repo.root / "ran").exists()


def test_a_repeated_answer_serves_no_worker_on_a_changed_approval(repo):
    build = approve(repo)
    repo.answer(build, "{}")
    repo.write("plan.md", "edited")
    assert repo.answer(build, "{}").get("synthesized") == "changed"
