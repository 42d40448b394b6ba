"""What `staged` refuses, with the person's files left as they are."""

import json
import re

import pytest
from stagehands import FOLDER, blocks, finding, one_task, read, task

from harness import at
from maestroctl.api import git


def hook(repo, name, text):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{text}\n")
    (repo.root / ".git/hooks" / name).chmod(0o755)


def test_no_worker_starts_on_a_hollow_plan(repo, stage):
    stage.planned = one_task(design_decisions=["TBD"])
    gate = stage.choose(stage.start(), "approve")
    assert gate["synthesized"] == "fail" and "$.runs[0].tasks[0].design_decisions[0]" in gate["prompt"]
    assert [option["id"] for option in gate["options"]] == ["retry", "abort"]


def test_an_edit_after_approval_holds_the_work_and_is_checked_if_accepted(repo, stage):
    worker = stage.to_the_work(until="task/implement")
    repo.write(f"{FOLDER}/plan.json", json.dumps(one_task(target_files=["hello.txt", "README"])))
    held = stage.do(worker)
    assert held["synthesized"] == "changed" and "plan.json changed" in held["prompt"]
    again = at(stage.choose(held, "accept", until="task/prepare"), "task/prepare")
    assert "2. README" in again["prompt"] and len(stage.prompts("task/implement")) == 1 and stage.commits() == []


def test_a_dirty_start_is_refused(repo, stage):
    repo.write("README", "Edited\n")
    repo.write("hello.txt", "Staged\n")
    repo.git("add", "hello.txt")
    before = repo.git("status", "--porcelain")
    gate = at(stage.to_the_work(), "next")
    assert "must start on a clean tree" in gate["prompt"] and "README\nhello.txt" in gate["prompt"]
    assert repo.git("status", "--porcelain") == before and read(repo, "README") == "Edited\n"
    repo.git("commit", "--all", "--message", "Mine")
    assert stage.choose(gate, "retry")["action"] == "done"


def test_a_persons_change_outside_the_targets_stops_the_task_until_they_decide(repo, stage):
    worker = stage.to_the_work(until="task/implement")
    repo.write("hello.txt.bak", "Mine\n")
    gate = at(stage.go(stage.do(worker, accept=["hello.txt.bak"])), "question")
    assert "- hello.txt.bak" in gate["prompt"] and read(repo, "hello.txt.bak") == "Mine\n" and stage.commits() == []
    repo.write(f"{FOLDER}/plan.json", json.dumps(one_task(objective="Edited by hand.")))
    held = stage.choose(gate, "answer", "--Remove the $(copy)")
    worker = stage.choose(held, "accept", until="task/implement")
    assert "Decided by the person:\n1. --Remove the $(copy)" in worker["prompt"]
    (repo.root / "hello.txt.bak").unlink()
    assert "the plan was changed" in stage.go(stage.do(worker, accept=["hello.txt.bak"]))["outputs"]["summary"]


def test_an_implementer_s_own_commit_is_never_built_on(repo, stage):
    def commit():
        repo.write("hello.txt", "right\n")
        repo.git("add", ".")
        repo.git("commit", "--message", "Unreviewed")
        repo.git("branch", "copy")

    stage.script["task/implement"] = [commit]
    gate = stage.choose(at(stage.to_the_work(), "question"), "answer", "Go on")
    assert "committed without a review" in gate["prompt"]
    repo.git(*re.search("`git (reset .*?)`", gate["prompt"])[1].split())
    assert stage.choose(gate, "retry")["action"] == "done" and stage.commits() == ["Add hello.txt"]


@pytest.mark.parametrize("step", ["task/review", "task/rule"])
def test_an_edit_after_the_verification_voids_it(repo, stage, step):
    rejected = {"rulings": {"F1": {"ruling": "REJECT", "reason": "No."}}}
    stage.script = {"task/review": [blocks(finding())], "task/rule": [rejected]}
    worker = stage.to_the_work(until=step)
    repo.write("hello.txt", "right, and edited\n")
    gate = at(stage.go(stage.do(worker, accept=["hello.txt"])), "task/void")
    assert "- hello.txt" in gate["prompt"] and stage.commits() == []
    assert stage.choose(gate, "again")["action"] == "done" and len(stage.prompts("task/review")) == 2
    assert repo.git("show", "HEAD:hello.txt") == "right, and edited\n"


def test_what_a_hook_formats_is_verified_and_reviewed(repo, stage):
    hook(
        repo,
        "pre-commit",
        "git diff --cached --name-only | grep hello; grep -q tidy hello.txt || { echo tidy >> hello.txt; exit 1; }",
    )
    hook(repo, "commit-msg", 'echo "Change-Id: 7" >> "$1"')
    review = stage.to_the_work(until="task/review")
    assert "+tidy" in read(repo, f"{FOLDER}/candidate.diff") and len(stage.prompts("task/implement")) == 1
    stage.go(review)
    assert f"Tree: {repo.git('rev-parse', 'HEAD^{tree}')}" in review["prompt"]
    assert repo.git("log", "-1", "--format=%(trailers:keyonly)").split() == ["Run", "Task", "Change-Id"]


@pytest.mark.parametrize(
    ("name", "text", "step", "said"),
    [
        ("pre-commit", "echo more >> hello.txt", "question", "every time that it runs"),
        ("pre-commit", "exit 1", "question", "Five implementers"),
        ("commit-msg", "echo more >> hello.txt", "task/void", "- hello.txt"),
        ("commit-msg", "exit 1", "question", "commit-msg hook exited with 1"),
    ],
)
def test_a_hook_cannot_slip_a_change_in_or_be_passed_over(repo, stage, name, text, step, said):
    hook(repo, name, text)
    assert said in at(stage.to_the_work(), step)["prompt"] and stage.commits() == []


def test_round_two_takes_no_new_finding_and_there_is_no_third(repo, stage):
    unresolved = blocks(answers={"F1": "unresolved"})
    stage.script["task/review"] = [blocks(finding()), blocks(finding("F9")), unresolved]
    gate = at(stage.to_the_work(), "spent")
    assert "a new finding in round 2 must be critical" in stage.prompts("task/review")[2]
    assert "answer" not in [option["id"] for option in gate["options"]] and stage.commits() == []
    assert read(repo, "hello.txt") == "right\nright\n"
    outputs = json.dumps({"tree": "x", "verdict": "PASS", "summary": "Fine", "findings": []})
    assert (
        "no third"
        in repo.call("staged", "reply", "review", "--slug", "s", "--outputs", outputs, code=1)["error"]["message"]
    )
    assert "no review has cleared" in repo.call("staged", "commit", "--slug", "s", code=1)["error"]["message"]


def test_git_runs_the_hooks_so_that_those_in_its_config_run_too(repo, stage):
    """Git 2.54 added those. An older one is shown to be the caller of a hook's file."""
    command = 'test -n "$GIT_EXEC_PATH" && echo "Hooked: yes" >>'
    if git.version(str(repo.root)) >= (2, 54):
        repo.git("config", "hook.sign.event", "commit-msg")
        repo.git("config", "hook.sign.command", command)
    else:
        hook(repo, "commit-msg", f'{command} "$1"')
    stage.to_the_work()
    assert "Hooked: yes" in repo.git("log", "-1")


def test_a_commit_that_was_made_but_not_recorded_is_not_made_again(repo, stage):
    hook(repo, "post-commit", "test -e .git/once || { touch .git/once; kill -9 $(ps -o ppid= -p $PPID); }")
    gate = at(stage.to_the_work(), "task/commit")
    assert stage.choose(gate, "retry")["action"] == "done" and stage.commits() == ["Add hello.txt"]


def test_after_a_timeout_the_evidence_comes_first(repo, stage):
    worker = stage.to_the_work(until="task/implement")
    repo.write("hello.txt", "half\n")
    again = at(repo.fail(worker["step"], "timed out", "--exec"), "task/implement")
    assert "Read them first, and keep what is right:\n- hello.txt" in again["prompt"]


def test_the_lead_cannot_continue_past_a_failed_integration_but_a_person_can(repo, stage):
    stage.planned["runs"][0]["integration_verification_plan"] = ["echo it is broken; false"]
    stage.script["run/gate"] = [{}, {"decision": "REMEDIATE"}]
    gate = at(stage.to_the_work(), "judged")
    first, second = stage.prompts("run/gate")
    assert "it is broken" in first and "cannot be CONTINUE" in second and "verification has failed" in gate["prompt"]
    done = stage.choose(gate, "waive", "Known")
    assert "a person let a Run pass" in done["outputs"]["summary"] and stage.prompts("finish/review")


def test_an_unmet_criterion_is_remediated_and_the_run_is_judged_again(repo, stage):
    unmet = {"AC-01": {"met": True, "evidence": "Yes"}, "AC-02": {"met": False, "evidence": "No bye.txt"}}
    stage.script["finish/check"] = [{"criteria": unmet}]
    gate = at(stage.to_the_work(), "judged")
    assert "AC-02 is not met: No bye.txt" in gate["prompt"]
    stage.planned["runs"][0]["tasks"].append(task("T002", "migrations/bye.txt", "AC-02"))
    done = stage.choose(stage.choose(gate, "remediate"), "approve")
    assert "migration, as shown by migrations/bye.txt" in done["outputs"]["summary"]
    assert len(stage.prompts("run/gate")) == 2
