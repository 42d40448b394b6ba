"""`binds: tree`: a result stands only for the code that it saw."""

import pytest

from harness import at, clone_of, workers

CHAIN = """
    nodes:
      - {id: build, instruction: Build., next: test}
      - {id: test, type: script, run: "true", binds: tree, next: review}
      - {id: review, instruction: Review., binds: tree, writes: false, next: polish}
      - {id: polish, instruction: Polish., next: approval}
      - id: approval
        type: gate
        binds: tree
        options: [{id: approve, to: end}, {id: revise, to: build, input: notes}, {id: later, pause: true}]
"""


@pytest.fixture
def repo(repo):
    repo.write("app.py", "one\n")
    repo.git("init", "-q")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "first")
    return repo


def is_stale(action, step):
    assert (action.get("synthesized"), action.get("step")) == ("stale", step), action
    return action["prompt"]


def up_to_polish(repo):
    repo.start(CHAIN)
    repo.write("app.py", "two\n")
    at(repo.complete("build", "--exec"), "review")
    return at(repo.complete("review"), "polish")


def test_an_honest_run_meets_no_recovery_gate_and_replays(repo):
    up_to_polish(repo)
    gate = at(repo.complete("polish"), "approval", "ask_gate")
    assert "app.py" in gate["prompt"]
    repo.git("commit", "-qam", "a commit changes no code")
    assert repo.choose("approval", "approve")["action"] == "done"
    assert repo.verb("verify", "--json")["ok"]


@pytest.mark.parametrize("edit", ["echo three > app.py", "rm app.py", "echo x > new.py", "chmod +x app.py"])
def test_an_edit_after_the_review_sends_the_run_back_to_the_first_bound_step(repo, edit):
    up_to_polish(repo)
    repo.shell(edit)
    held = repo.complete("polish")
    assert ("new.py" if "new" in edit else "app.py") in is_stale(held, "test")
    assert [option["id"] for option in held["options"]] == ["redo", "retry", "abort"]
    at(repo.answer(held, "redo", "--exec"), "review")
    repo.complete("review")
    at(repo.complete("polish"), "approval")
    assert repo.choose("approval", "approve")["action"] == "done"
    assert repo.verb("verify", "--json")["ok"]


def test_looking_again_goes_on_only_once_the_code_is_back(repo):
    up_to_polish(repo)
    repo.write("app.py", "three\n")
    first = repo.complete("polish")
    second = repo.answer(first, "retry")
    assert is_stale(second, "test") and second["claim"] != first["claim"]
    repo.write("app.py", "two\n")
    gate = at(repo.answer(second, "retry"), "approval")
    assert repo.answer(gate, "approve")["action"] == "done"


@pytest.mark.parametrize("option", ["approve", "revise"])
def test_a_gate_takes_no_answer_for_other_code_than_it_showed(repo, option):
    up_to_polish(repo)
    gate = repo.complete("polish")
    repo.write("app.py", "three\n")
    before = repo.ledger.read_bytes()
    error = repo.answer(gate, option, code=4)["error"]
    assert error["code"] == "stale" and "app.py" in error["message"] and repo.ledger.read_bytes() == before
    is_stale(repo.verb("next"), "test")
    repo.write("app.py", "two\n")
    assert repo.answer(gate, "approve")["action"] == "done"


def test_an_edit_while_the_person_types_is_caught_too(repo):
    up_to_polish(repo)
    asking = repo.answer(repo.complete("polish"), "revise")
    repo.write("app.py", "three\n")
    assert repo.answer(asking, "more", code=4)["error"]["code"] == "stale"


GATE_ALONE = """
    nodes:
      - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}, {id: later, pause: true}]}
"""


@pytest.mark.parametrize("served", [True, False])
def test_a_gate_with_no_result_behind_it_is_shown_again(repo, served):
    repo.start(GATE_ALONE)
    repo.write("late.py", "x\n")
    if served:
        assert "since `ok` showed it (late.py)" in is_stale(repo.verb("next"), "ok")
    gate = at(repo.choose("ok", "redo"), "ok")
    assert "late.py" in gate["prompt"] and not gate.get("synthesized")
    assert repo.answer(gate, "yes")["action"] == "done"


def test_after_a_pause_a_gate_shows_the_code_as_it_then_is(repo):
    repo.start(GATE_ALONE)
    repo.choose("ok", "later")
    repo.write("mine.py", "x\n")
    gate = repo.verb("init")
    assert "mine.py" in gate["prompt"] and repo.answer(gate, "yes")["action"] == "done"


def test_a_loop_drops_the_results_that_it_resets(repo):
    up_to_polish(repo)
    repo.complete("polish")
    at(repo.choose("approval", "revise", "More."), "build")
    repo.write("app.py", "three\n")
    at(repo.complete("build", "--exec"), "review")


GUARDED = """
    policies: [{step: ship, requires: [ok.yes]}]
    nodes:
      - {id: ok, type: gate, binds: tree, options: [{id: yes, to: notes}]}
      - {id: notes, instruction: Write notes., next: ship}
      - {id: ship, %s}
"""


@pytest.mark.parametrize("when", ["before it is entered", "before it starts"])
def test_a_guarded_script_never_runs_on_other_code(repo, when):
    repo.start(GUARDED % "type: script, run: touch ../shipped")
    repo.choose("ok", "yes")
    if when == "before it starts":
        at(repo.complete("notes"), "ship")
    repo.write("app.py", "two\n")
    held = repo.verb("next", "--exec") if when == "before it starts" else repo.complete("notes", "--exec")
    assert "`ship` relies" in is_stale(held, "ok") and not (repo.root.parent / "shipped").exists()
    at(repo.answer(held, "redo"), "ok")


def test_a_policy_on_a_subworkflow_is_checked_as_it_begins(repo):
    repo.write("child.yaml", "nodes: [{id: a, instruction: A., next: b}, {id: b, instruction: B.}]")
    repo.start(GUARDED % "type: subworkflow, workflow: child.yaml")
    repo.choose("ok", "yes")
    repo.write("app.py", "two\n")
    held = repo.complete("notes")
    is_stale(held, "ok")
    repo.write("app.py", "one\n")
    at(repo.answer(held, "retry"), "ship/a")
    repo.write("app.py", "what it was approved to do\n")
    at(repo.verb("next"), "ship/a")
    at(repo.complete("ship/a"), "ship/b")


@pytest.mark.parametrize(
    "ship", ["type: subworkflow, workflow: child.yaml", "type: parallel, for_each: [x], steps: [%s]"]
)
@pytest.mark.parametrize("way", ["retry", "reset"])
def test_a_script_that_opens_a_guarded_container_is_not_tried_again_on_other_code(repo, ship, way):
    publish = "{id: publish, type: script, run: grep two app.py}"
    repo.write("child.yaml", f"nodes: [{publish}]")
    repo.start(GUARDED % ship.replace("%s", publish))
    repo.choose("ok", "yes")
    failed = repo.complete("notes", "--exec")
    repo.write("app.py", "two\n")
    again = repo.answer(failed, "retry") if way == "retry" else repo.verb("reset", "--step", failed["step"])
    assert "`ship` relies" in is_stale(again, "ok")


def test_a_loop_inside_a_guarded_container_may_change_the_code(repo):
    test = "{id: test, type: script, run: grep two app.py, on_fail: mend}"
    repo.write("child.yaml", f"nodes: [{test}, {{id: mend, instruction: Mend., next: test}}]")
    repo.start(GUARDED % "type: subworkflow, workflow: child.yaml")
    repo.choose("ok", "yes")
    at(repo.complete("notes", "--exec"), "ship/mend")
    repo.write("app.py", "two\n")
    assert repo.complete("ship/mend", "--exec")["action"] == "done"


@pytest.mark.parametrize(
    ("ship", "result"), [("instruction: Ship.", ()), ("type: script, run: make", ("--exit-code", "0"))]
)
def test_work_that_is_held_back_cannot_be_reported_past_the_hold(repo, ship, result):
    repo.start(GUARDED % ship)
    repo.choose("ok", "yes")
    repo.write("app.py", "two\n")
    is_stale(repo.complete("notes"), "ok")
    assert repo.complete("ship", *result, code=4)["error"]["code"] == "stale"
    repo.write("app.py", "one\n")
    assert repo.complete("ship", *result)["action"] == "done"


def test_a_policy_that_a_rebase_adds_guards_the_script_that_waits(repo):
    guarded = GUARDED % "type: script, run: touch ../shipped"
    repo.write(".gitignore", "w.yaml\n")
    repo.start(guarded.replace("policies: [{step: ship, requires: [ok.yes]}]", "name: unguarded"))
    repo.choose("ok", "yes")
    repo.write("app.py", "two\n")
    at(repo.complete("notes"), "ship")
    repo.write("w.yaml", guarded)
    is_stale(repo.verb("rebase"), "ok")


def test_binding_anew_does_not_excuse_a_result_in_a_branch_beside_it(repo):
    flow = """
        nodes:
          - id: both
            type: parallel
            branches:
              - {id: a, steps: [{id: test, type: script, run: "true", binds: {anew: true}}]}
              - {id: b, steps: [{id: review, instruction: Review., binds: {anew: true}}]}
            next: ok
          - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}]}
    """
    repo.start(flow)
    repo.complete("both[a]/test", "--exit-code", "0")
    repo.write("app.py", "never tested\n")
    is_stale(repo.complete("both[b]/review"), "both[a]/test")


def test_the_gate_says_when_a_later_steps_artifact_is_the_difference(repo):
    repo.start(CHAIN.replace("Polish.,", "Polish., artifact: notes/,"))
    repo.complete("build", "--exec")
    repo.complete("review")
    repo.write("notes/today.md", "Notes.\n")
    assert "`polish` made that as its artifact" in is_stale(repo.complete("polish"), "test")


@pytest.mark.parametrize("mode", ["human", "auto"])
def test_the_step_after_an_interview_begins_with_its_decision_file(repo, mode):
    flow = """
        nodes:
          - {id: draft, instruction: Draft., writes: docs/, next: ask}
          - {id: ask, type: interview, sections: [{id: p, proposal: Yes.}], artifact: docs/decisions.json,
             auto: {modes: auto}, next: review}
          - {id: review, instruction: Review., binds: tree, writes: false, next: ok}
          - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}]}
    """
    repo.start(flow, "--mode", mode)
    action = repo.complete("draft")
    at(
        action if mode == "auto" else repo.verb("interview-record", "--step", "ask", "--section", "p", "--accept"),
        "review",
    )
    assert not at(repo.complete("review"), "ok").get("synthesized")
    assert repo.verb("verify", "--json")["ok"]


def test_a_policy_relies_on_the_results_inside_a_required_step(repo):
    repo.start(
        """
        policies: [{step: ship, requires: checks}]
        nodes:
          - {id: checks, type: parallel, for_each: [a, b], steps: [{id: t, type: script, run: "true", binds: tree}],
             next: edit}
          - {id: edit, instruction: Edit., next: ship}
          - {id: ship, instruction: Ship.}
        """,
        "--exec",
    )
    repo.write("app.py", "two\n")
    held = repo.complete("edit")
    is_stale(held, "checks[a]/t")
    again = repo.answer(held, "redo", "--exec")
    assert sorted(run["step"] for run in again["ran"]) == ["checks[a]/t", "checks[b]/t"], "one answer redoes both"
    at(repo.complete("edit"), "ship")


def test_a_script_under_which_the_code_changes_stands_for_none(repo):
    repo.write("flip.sh", "echo during > app.py")
    flow = """
        nodes:
          - {id: test, type: script, run: sh flip.sh, binds: tree, next: ok}
          - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}]}
    """
    held = repo.start(flow, "--exec")
    assert "while `test` was at work (app.py)" in is_stale(held, "test")
    repo.write("app.py", "one\n")
    held = repo.answer(held, "retry")
    is_stale(held, "test")
    repo.write("flip.sh", "true")
    at(repo.answer(held, "redo", "--exec"), "ok")


def test_a_script_may_leave_its_artifacts_and_caches(repo):
    flow = """
        nodes:
          - id: test
            type: script
            run: mkdir -p out __pycache__; date > out/report.txt; touch __pycache__/a.pyc
            artifact: out/
            binds: tree
            next: ok
          - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}]}
    """
    assert not at(repo.start(flow, "--exec"), "ok").get("synthesized")


def test_a_running_script_raises_no_hold_by_its_own_scratch_files(repo):
    look = "touch tmp.txt; $MAESTRO status --slug s --json > ../seen.json; rm tmp.txt"
    flow = f"""
        nodes:
          - {{id: lint, type: script, run: "true", binds: tree, next: test}}
          - {{id: test, type: script, run: '{look}', env: {{MAESTRO: maestroctl}}, binds: tree}}
    """
    assert repo.start(flow, "--exec", PATH=repo.path_with_the_command())["action"] == "done"
    seen = (repo.root.parent / "seen.json").read_text()
    assert '"running"' in seen and "stale" not in seen


def test_a_writing_agent_stands_for_the_code_that_it_leaves(repo):
    flow = """
        nodes:
          - {id: build, instruction: Build., binds: tree, check: {run: "true"}, next: ok}
          - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}]}
    """
    repo.start(flow)
    repo.write("app.py", "two\n")
    at(repo.complete("build"), "build", "run_script")
    repo.write("app.py", "slipped in before the check\n")
    held = repo.verb("next", "--exec")
    is_stale(held, "build")
    repo.answer(held, "redo")
    repo.write("app.py", "three\n")
    assert repo.answer(repo.complete("build", "--exec"), "yes")["action"] == "done"


@pytest.mark.parametrize(("policy", "due"), [("[]", "ok"), ("[{step: ok, requires: first}]", "first")])
def test_binding_anew_ends_reliance_on_earlier_results_but_for_a_policy(repo, policy, due):
    flow = f"""
        policies: {policy}
        nodes:
          - {{id: first, type: script, run: "true", binds: tree, next: more}}
          - {{id: more, instruction: More., next: second}}
          - {{id: second, type: script, run: "true", binds: {{anew: true}}, next: ok}}
          - {{id: ok, type: gate, binds: tree, options: [{{id: yes, to: end}}]}}
    """
    repo.start(flow, "--exec")
    repo.write("app.py", "two\n")
    at(repo.complete("more", "--exec"), due)


ISOLATED = """
    nodes:
      - {id: build, instruction: Build., isolate: {branch: work}, next: test}
      - {id: test, type: script, run: "true", isolate: {branch: work}, binds: tree, next: ok}
      - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}]}
"""


def test_a_gate_outside_a_worktree_is_about_the_work_in_it_and_not_about_the_checkout(repo):
    folder = repo.start(ISOLATED)["cwd"]
    repo.write(f"{folder}/feature.py", "x\n")
    gate = repo.complete("build", "--exec")
    assert "feature.py" in gate["prompt"]
    repo.write("app.py", "the person's own work\n")
    at(repo.verb("next"), "ok")
    repo.write(f"{folder}/feature.py", "y\n")
    assert repo.answer(gate, "yes", code=4)["error"]["code"] == "stale"


def test_an_agent_outside_can_be_about_the_worktrees_on_its_way(repo):
    judge = "{id: ok, instruction: Judge., binds: {of: worktrees}, writes: false}"
    folder = repo.start(ISOLATED.rpartition("- ")[0] + f"- {judge}\n")["cwd"]
    at(repo.complete("build", "--exec"), "ok")
    repo.write("app.py", "the person's own work\n")
    repo.write(f"{folder}/feature.py", "y\n")
    assert repo.complete("ok", code=4)["error"]["message"].startswith("`ok` may not change feature.py.")
    (repo.root / folder / "feature.py").unlink()
    assert repo.complete("ok")["action"] == "done"
    assert repo.verb("verify", "--commit", "work", "--require", "ok")["ok"]


def test_what_setup_leaves_in_a_worktree_is_no_code(repo):
    setup = "isolate: {branch: work, setup: 'mkdir deps && touch deps/lib \"a[1] \"'}"
    repo.start(f"nodes: [{{id: test, type: script, run: 'true', binds: tree, {setup}}}]", "--exec")
    assert repo.verb("verify", "--commit", "work")["ok"]


def test_branches_side_by_side_do_not_rely_on_each_other(repo):
    flow = """
        nodes:
          - id: p
            type: parallel
            branches:
              - {id: a, steps: [{id: t, type: script, run: "true", binds: tree}]}
              - {id: b, steps: [{id: w, instruction: W., next: t}, {id: t, instruction: T., binds: tree}]}
    """
    repo.start(flow, "--exec")
    repo.write("app.py", "two\n")
    assert workers(repo.complete("p[b]/w")) == ["p[b]/t"]


def test_a_repository_under_codebase_is_bound_too(repo):
    repo.write(".gitignore", "codebase/\n")
    repo.write("codebase/api/x.py", "x\n")
    repo.git("-C", "codebase/api", "init", "-q")
    gate = repo.start(GATE_ALONE)
    repo.write("codebase/api/x.py", "y\n")
    assert repo.answer(gate, "yes", code=4)["error"]["code"] == "stale"


def test_another_clone_goes_on_with_the_same_code_and_not_with_other(repo, tmp_path):
    up_to_polish(repo)
    gate = repo.complete("polish")
    repo.git("add", ".maestro", "w.yaml")
    repo.git("commit", "-qm", "the run without its code")
    clone = clone_of(repo, tmp_path / "clone")
    assert "never had that code" in is_stale(clone.verb("next"), "test")
    clone.write("app.py", "two\n")
    assert clone.answer(gate, "approve")["action"] == "done"


def test_a_rebase_follows_a_renamed_result_and_drops_one_that_no_longer_binds(repo):
    repo.write(".gitignore", "w.yaml\n")
    up_to_polish(repo)
    repo.write("app.py", "three\n")
    repo.write("w.yaml", CHAIN.replace('"true", binds: tree', '"true"').replace("review", "look"))
    repo.verb("rebase", "--map", "review=look")
    is_stale(repo.complete("polish"), "look")


def test_a_workflow_test_sees_code_that_never_changes(repo):
    repo.write("w.yaml", CHAIN)
    repo.write(
        "w.test.yaml",
        "workflow: w.yaml\ncases: [{name: all, answers: {approval: {option: approve}}, expect: {status: done}}]",
    )
    assert repo.raw("test", "w.yaml").code == 0
