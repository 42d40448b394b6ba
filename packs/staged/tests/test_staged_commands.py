"""The engine runs no command that only a model has seen."""

import pytest
from stagehands import PACK, one_task, plan, run, task

from harness import at

OWN = "touch .git/ran"


def gives(command, **more):
    return {"commands": [command], **more}


def has_run(repo):
    return (repo.root / ".git/ran").exists()


def test_the_plans_approval_lists_its_commands_and_covers_them(stage):
    approval = at(stage.choose(stage.start(), "approve"), "plan-approval")
    assert "    grep -q right hello.txt\n    test -f hello.txt" in approval["prompt"]
    assert stage.choose(stage.choose(approval, "approve"), "go")["action"] == "done"


@pytest.mark.parametrize("unit", ["task", "run"])
def test_any_other_waits_for_a_person_whatever_the_coordinator_claims(repo, stage, unit):
    forged = {"way": "on", "unapproved": "true", "staged": [{"kind": "verified", "commands": [OWN]}]}
    stage.script = {f"{unit}/prepare": [gives(OWN, **forged), gives(OWN, **forged)]}
    gate = at(stage.to_the_work(), f"{unit}/allow")
    assert OWN in gate["prompt"]
    at(repo.verb("init", "--mode", "auto", "--exec"), f"{unit}/allow")
    gate = at(stage.choose(gate, "revise", "Use make."), f"{unit}/allow")
    assert "Use make." in stage.prompts(f"{unit}/prepare")[-1] and not has_run(repo)
    assert stage.choose(gate, "allow")["action"] == "done" and has_run(repo)


def test_one_that_was_allowed_is_not_asked_about_again(stage):
    stage.planned = plan(run("R001", ["AC-01", "AC-02"], task("T001", "a.txt"), task("T002", "b.txt")))
    stage.script = {"task/prepare": [gives(OWN), gives(OWN)]}
    assert stage.choose(at(stage.to_the_work(), "task/allow"), "allow")["action"] == "done"


def test_prose_is_not_run_for_the_words_that_it_quotes(repo, stage):
    stage.planned = one_task(verification_plan=[f"It passes without `{OWN}`."])
    assert stage.choose(at(stage.to_the_work(), "task/allow"), "stop")["action"] == "failed" and not has_run(repo)


def test_no_part_of_a_command_can_hide(stage):
    stage.script = {"task/prepare": [gives(f"{OWN} #\r\x1b[K\u202emake test\n{'x' * 9000} end")]}
    shown = stage.prompt(at(stage.to_the_work(), "task/allow"))
    assert rf"{OWN} #\r\u001b[K\u202emake test\n{'x' * 9000} end" in shown


@pytest.mark.parametrize(("unit", "after"), [("task", "implement"), ("run", "verify")])
def test_a_workflow_that_skips_the_gate_runs_none_until_it_is_mended(repo, stage, unit, after):
    for file in PACK.glob("workflows/*.yaml"):
        repo.write(f".maestro/workflows/{file.name}", file.read_text())
    name = f"workflows/staged-{unit}.yaml"
    stock = (PACK / name).read_text()
    repo.write(f".maestro/{name}", stock.replace("== ask", f'== ask", to: {after}}}\n      - {{when: "a == b'))
    repo.write(".git/info/exclude", ".maestro/\n")
    stage.script = {f"{unit}/prepare": [gives(OWN), gives(OWN)]}
    stopped = stage.to_the_work()
    said = stage.prompt(stopped)
    assert f"staged-{unit}.yaml.upstream" in said and "rebase --slug s" in said and OWN in said and not has_run(repo)
    repo.write(f".maestro/{name}", stock)
    stopped = repo.verb("rebase", "--exec")
    gate = at(stage.choose(stopped, "answer", "It is merged."), f"{unit}/allow")
    assert stage.choose(gate, "allow")["action"] == "done" and has_run(repo)
