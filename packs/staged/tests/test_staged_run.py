"""`staged` on a real repository."""

import json
import re
import subprocess

from stagehands import FOLDER, PACK, blocks, finding, plan, read, run, task

from harness import Repo, at
from maestroctl.headless import runtimes
from maestroctl.headless.driver.contract import Runtime, Worker

GAP = {"status": "PLAN_GAP", "reason": "English or French?", "evidence": "The README has both."}


def test_two_runs_with_a_review_round_a_gap_and_a_replan(repo, stage):
    first = run("R001", ["AC-01"], task("T001", "hello.txt"), task("T002", "docs/hello.txt", depends_on=["T001"]))
    stage.planned = plan(first, run("R002", ["AC-02"], task("T003", "bye.txt", "AC-02")))
    stage.script = {
        "task/implement": [lambda: repo.write("hello.txt", "wrong\n"), {}, {}, {}, GAP],
        "task/review": [blocks(finding(), finding("F2", "minor"))],
        "task/rule": [
            {"rulings": {"F1": {"ruling": "ACCEPT", "reason": "Yes"}, "F2": {"ruling": "DEFER", "reason": "Later"}}}
        ],
        "gap": [{"decision": "REPLAN", "reason": "It must say English."}],
    }
    replanning = at(stage.to_the_work(until="plan"), "plan", "run_lead")
    assert "English or French?" in replanning["prompt"] and stage.commits() == ["Add hello.txt", "Add docs/hello.txt"]
    stage.planned["runs"][0]["tasks"][0]["objective"] = "Something else."
    stage.planned["runs"][1]["tasks"][0]["design_decisions"] = ["In English."]
    again = stage.do(replanning)
    assert "R001/T001 is committed" in again["prompt"]
    stage.planned["runs"][0] = first
    approval = at(stage.go(again), "plan-approval")
    assert "R001/T001: Add hello.txt (done)" in approval["prompt"]
    done = stage.choose(approval, "approve")

    assert done["action"] == "done" and "the plan was changed after the work had begun" in done["outputs"]["summary"]
    assert stage.commits() == ["Add hello.txt", "Add docs/hello.txt", "Add bye.txt"]
    trees = [re.search(r"^Tree: (\w+)", prompt, re.MULTILINE)[1] for prompt in stage.prompts("task/review")]
    assert repo.git("log", "--format=%T", "--reverse", "-3").split() == trees[1:]
    assert repo.git("log", "-1", "--format=%(trailers)").split() == ["Run:", "R002", "Task:", "T003"]
    assert repo.git("status", "--porcelain") == "" and "[DEFER: Later]" in read(repo, done["outputs"]["report"])
    fixing = stage.prompts("task/implement")
    assert "exited with 1" in fixing[1] and "About F1" in fixing[2] and "About F2" not in fixing[2]
    assert "In English." in fixing[-1] and "About F1" not in fixing[3]
    workers = [action for action in stage.served if action["action"] == "run_agent"]
    assert len(stage.prompts("run/review")) == 2 and not any("brainstorm" in each["prompt"] for each in workers)
    assert repo.verb("verify", "--require", "plan-approval.approve")["ok"]


def test_a_reply_may_be_longer_than_an_argument_can_be(repo, stage):
    stage.script["task/review"] = [{"findings": [finding(severity="minor", evidence="Long. " * 24_000)]}]
    assert stage.to_the_work()["action"] == "done" and len(stage.prompts("task/review")) == 1


def test_a_run_finishes_whose_checks_pass_the_reply_as_an_argument(repo, stage):
    """The workflows that format 1 pinned do so."""
    for file in (PACK / "workflows").glob("*.yaml"):
        text, count = re.subn(r'--outputs, "-"\]\s+stdin: (.*)', r'--outputs, "\1"]', file.read_text())
        assert "stdin:" not in text and count == text.count("staged, reply")
        repo.write(f".maestro/workflows/{file.name}", text)
    repo.git("add", ".")
    repo.git("commit", "--message", "Workflows")
    stage.script["task/review"] = [blocks(finding())]
    assert stage.to_the_work()["action"] == "done" and stage.commits() == ["Workflows", "Add hello.txt"]
    assert repo.status()["workflow"] == ".maestro/workflows/staged.yaml"


def test_each_role_gets_its_route_and_a_small_change_no_branch_review(repo, stage):
    routes = {
        role: {"model": f"m-{role}", "effort": f"e-{role}"} for role in ("coordinator", "implementer", "reviewer")
    }
    repo.write("maestro.config.yaml", json.dumps({"staged": {"routes": routes}}))
    repo.git("add", ".")
    repo.git("commit", "--message", "Routes")
    assert "was not reviewed: no Runs interact" in stage.to_the_work()["outputs"]["summary"]
    workers = [action for action in stage.served if action["action"] == "run_agent"]
    assert {each["agent_type"]: {"model": each["model"], "effort": each["effort"]} for each in workers} == routes


def test_each_linked_worktree_has_its_own_run(repo, stage):
    stage.start()
    repo.git("worktree", "add", "inner")
    inner = Repo(repo.root / "inner")
    (inner.root / ".maestro/workflows").rmdir()
    assert inner.verb("init", "--workflow", "staged", "--input", "goal=Other")["created"]
    assert (inner.root / FOLDER).is_dir() and repo.status()["inputs"]["goal"] == "Greet"
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=inner.root) == b""


def test_the_driver_takes_over_after_the_plan(repo, stage, monkeypatch):
    class Stagehands(Runtime):
        def worker(self, job):
            worker, usual = Worker(), getattr(stage, job.step.rpartition("/")[2])
            worker.say = lambda prompt: json.dumps({"summary": "As planned.", **usual(prompt, True)})
            return worker

    monkeypatch.setattr(runtimes, "named", lambda name: Stagehands)
    repo.choose(stage.choose(stage.choose(stage.start(), "approve"), "approve")["step"], "go")
    assert repo.raw("run", "--slug", "s", "--runtime", "chat").code == 0
    assert stage.commits() == ["Add hello.txt"] and repo.verb("verify", "--require", "plan-approval.approve")["ok"]
