"""`finally` and `cancel`."""

import time

import pytest

import classic_ledgers as classic
from harness import at, workers

PLAIN = """
nodes:
  - {id: work, instruction: Work., retries: 0, next: review}
  - {id: review, type: gate, options: [{id: approve, to: end}, {id: reject, to: abort}, {id: later, pause: true}]}
finally:
  - {id: stop, instruction: "Stop: ${run.status}.", retries: 0}
  - {id: tell, instruction: "Tell: ${run.status}.", retries: 0}
outputs: {made: "${steps.work.outputs.made}"}
"""
CHILD = """
nodes: [{id: use, instruction: Use it., retries: 0}]
finally: [{id: free, instruction: "Free: ${run.status}.", retries: 0}]
"""
CALLER = """
nodes:
  - {id: first, instruction: First., next: sub}
  - {id: sub, type: subworkflow, workflow: child.yaml, next: after}
  - {id: after, instruction: After.}
finally: [{id: last, instruction: "Last: ${run.status}."}]
"""
RACE = """
nodes:
  - id: race
    type: parallel
    join: %s
    branches:
      - {id: quick, steps: [{id: go, instruction: Go., retries: 0, on_fail: abort}]}
      - {id: slow, steps: [{id: sub, type: subworkflow, workflow: child.yaml}]}
    next: after
    on_fail: after
  - {id: after, instruction: After.}
"""


def reach_the_gate(repo):
    repo.start(PLAIN)
    repo.complete("work", made="it")


def in_the_child(repo):
    repo.write("child.yaml", CHILD)
    repo.start(CALLER)
    at(repo.complete("first"), "sub/use")


def end_by(repo, way):
    if way == "recovery":
        repo.start(PLAIN)
        repo.fail("work")
        return repo.choose("work", "abort")
    reach_the_gate(repo)
    if way == "paused":
        repo.choose("review", "later")
    return repo.verb("cancel") if way in ("cancel", "paused") else repo.choose("review", way)


@pytest.mark.parametrize(
    ("way", "status"),
    [
        ("approve", "done"),
        ("reject", "failed"),
        ("recovery", "failed"),
        ("cancel", "cancelled"),
        ("paused", "cancelled"),
    ],
)
def test_the_cleanups_run_in_turn_however_the_work_ends(repo, way, status):
    assert f"Stop: {status}." in at(end_by(repo, way), "stop")["prompt"]
    assert [repo.status()[key] for key in ("status", "ending")] == ["running", status]
    assert "its `finally` began" in repo.raw("explain", "--slug", "s").stdout
    at(repo.complete("stop"), "tell")
    last = repo.complete("tell")
    assert last["action"] == status.replace("cancelled", "failed")
    assert last.get("was_cancelled", False) == (status == "cancelled")
    assert last.get("outputs") == ({"made": "it"} if status == "done" else None)
    assert [row["status"] for row in repo.call("runs", "--json")["runs"]] == [status]
    assert repo.verb("verify", "--json")["ok"]


def test_a_failed_cleanup_stops_no_other_and_hides_no_earlier_failure(repo):
    end_by(repo, "reject")
    at(repo.fail("stop", "no such server"), "tell")
    reason = repo.complete("tell")["reason"]
    assert reason == "a person chose `reject` at `review`; the clean-up `stop` failed: no such server"


def test_a_failed_cleanup_fails_a_run_that_had_succeeded_until_it_is_done_again(repo):
    end_by(repo, "approve")
    repo.fail("stop")
    assert repo.complete("tell")["reason"] == "the clean-up `stop` failed: boom"
    assert repo.status()["next"].endswith("--step stop")
    assert "Stop: done." in at(repo.verb("reset", "--step", "stop"), "stop")["prompt"]
    repo.complete("stop")
    assert repo.complete("tell")["outputs"] == {"made": "it"} and repo.status()["failed_cleanups"] == {}


def test_the_innermost_go_first_and_a_second_cancel_leaves_them_alone(repo):
    in_the_child(repo)
    first = at(repo.verb("cancel", "--reason", "wrong ticket"), "sub/free")
    assert first["cancelled"] == ["sub/use"] and "Free: cancelled." in first["prompt"]
    assert repo.verb("cancel")["claim"] == first["claim"]
    assert repo.complete("sub/use", code=4)["error"]["code"] == "inactive_step"
    at(repo.fail("sub/free"), "last")
    reason = repo.complete("last")["reason"]
    assert reason == "a person cancelled the run: wrong ticket; the clean-up `sub/free` failed: boom"


def test_abort_inside_a_subworkflow_is_a_failure_there_too(repo):
    in_the_child(repo)
    repo.fail("sub/use")
    assert "Free: failed." in at(repo.choose("sub/use", "abort"), "sub/free")["prompt"]
    assert "Last: failed." in at(repo.complete("sub/free"), "last")["prompt"]


@pytest.mark.parametrize("join", ["any", "1", "all"])
def test_a_join_waits_for_the_cleanups_of_the_branches_that_it_cancels(repo, join):
    repo.write("child.yaml", CHILD)
    repo.start(RACE % join)
    decided = (repo.fail if join == "all" else repo.complete)("race[quick]/go")
    assert workers(decided) == ["race[slow]/sub/free"] and "Free: cancelled." in decided["prompt"]
    at(repo.fail("race[slow]/sub/free"), "after")
    race = repo.status()["steps"]["race"]
    assert race["status"] == ("failed" if join == "all" else "done")
    assert race["outputs"]["results"][1]["reason"].endswith("the clean-up `race[slow]/sub/free` failed: boom")
    assert repo.complete("after")["failed_cleanups"] == {"race[slow]/sub/free": "boom"}


def test_a_reset_waits_for_the_cleanups_of_what_it_stops(repo):
    in_the_child(repo)
    at(repo.verb("reset", "--step", "first"), "sub/free")
    at(repo.complete("sub/free"), "first")
    assert repo.verb("verify", "--json")["ok"]


@pytest.mark.parametrize("again", [("reset", "--all"), ("init", "--force")])
def test_to_start_over_never_drops_a_cleanup(repo, again):
    repo.start(PLAIN)
    assert repo.verb(*again, code=4)["error"]["code"] == "cleanups_owed"
    repo.verb("cancel")
    repo.complete("stop")
    repo.complete("tell")
    at(repo.verb(*again), "work")


def test_a_rebase_gives_a_run_the_cleanups_that_its_workflow_has_now(repo):
    repo.start("nodes: [{id: work, instruction: Work.}]")
    repo.write("w.yaml", "nodes: [{id: work, instruction: Work.}]\nfinally: [{id: stop, instruction: Stop.}]")
    repo.verb("rebase")
    at(repo.complete("work"), "stop")
    repo.write("w.yaml", "nodes: [{id: work, instruction: Work., next: stop}, {id: stop, instruction: Stop.}]")
    assert "out of `finally`" in repo.verb("rebase", code=4)["error"]["message"]


GUARDED = """
nodes:
  - {id: ok, type: gate, options: [{id: approve, to: work, approves: plan.md}, {id: reject, to: abort}]}
  - {id: work, instruction: Work.}
finally:
  - {id: publish, instruction: Publish.}
  - {id: stop, instruction: "Stop: ${run.status}."}
policies: [{step: publish, requires: ok.approve}]
"""


def test_a_policy_leaves_a_cleanup_out_and_the_others_run(repo):
    repo.start(GUARDED)
    at(repo.choose("ok", "reject"), "stop")
    assert "`publish` requires `ok.approve`" in repo.complete("stop")["reason"]
    assert repo.verb("verify", "--json")["ok"]


def test_a_hold_decides_how_the_work_ends_and_then_holds_back_only_what_a_policy_guards(repo):
    repo.write("plan.md", "One.")
    repo.start(GUARDED)
    repo.choose("ok", "approve")
    repo.write("plan.md", "Two.")
    assert repo.complete("work")["synthesized"] == "changed"
    assert "Stop: failed." in at(repo.choose("ok", "abort"), "stop")["prompt"]
    at(repo.verb("next"), "stop")
    assert "the clean-up `publish` failed: plan.md changed" in repo.complete("stop")["reason"]


def test_a_cleanup_may_remove_what_was_approved(repo):
    repo.write("plan.md", "One.")
    repo.start(GUARDED)
    repo.choose("ok", "approve")
    at(repo.complete("work"), "publish")
    at(repo.complete("publish"), "stop")
    (repo.root / "plan.md").unlink()
    assert repo.complete("stop")["action"] == "done"


def test_abort_at_a_cleanups_own_gate_gives_up_only_that_one(repo):
    repo.start(PLAIN.replace('Stop: ${run.status}.", retries: 0', 'Stop.", retries: 0, on_fail: ask'))
    repo.verb("cancel")
    assert repo.fail("stop")["synthesized"] == "fail"
    assert "Tell: cancelled." in at(repo.choose("stop", "abort"), "tell")["prompt"]


def test_cancel_ends_a_running_script_before_the_cleanup_starts(repo):
    repo.start("""
        nodes: [{id: serve, type: script, run: 'echo $$ > pid; exec sleep 100'}]
        finally: [{id: look, type: script, run: '! kill -0 "$(cat pid)"'}]
        """)
    with repo.spawn("next", "--slug", "s", "--exec") as first:
        while first.poll() is None and not (repo.root / "pid").exists():
            time.sleep(0.01)
        last = repo.verb("cancel", "--exec")
        first.communicate(timeout=60)
    assert (last["was_cancelled"], last["reason"]) == (True, "a person cancelled the run")
    assert repo.status()["steps"]["look"]["status"] == "done"


def test_a_run_that_has_ended_cannot_be_cancelled(repo):
    repo.start("nodes: [{id: work, instruction: Work.}]")
    repo.complete("work")
    assert repo.verb("cancel", code=4)["error"]["code"] == "run_over"


def test_a_workflows_test_can_cancel_its_run(repo):
    repo.write("w.yaml", PLAIN)
    case = "{name: c, answers: {review: {cancel: true}}, expect: {status: cancelled, path: [work, review, stop, tell]}}"
    repo.write("w.test.yaml", f"workflow: w.yaml\ncases: [{case}]")
    assert repo.call("test", "w.test.yaml", "--json")["ok"]


def test_a_spent_budget_holds_back_no_cleanup(repo):
    repo.write("child.yaml", CHILD)
    repo.start(CALLER + "budget: {steps: 2}")
    repo.complete("first")
    at(repo.complete("sub/use"), "sub/free", "run_agent")
    gate = repo.complete("sub/free")
    assert gate["synthesized"] == "budget"
    at(repo.choose(gate["step"], "abort"), "last", "run_agent")
    assert repo.complete("last")["action"] == "failed"


def test_a_stale_result_leaves_out_only_the_cleanup_that_requires_it(repo):
    repo.git("init")
    repo.start("""
        nodes: [{id: test, instruction: Test., binds: tree, next: edit}, {id: edit, instruction: Edit.}]
        finally: [{id: publish, type: script, run: ["true"]}, {id: stop, instruction: Stop.}]
        policies: [{step: publish, requires: test}]
        """)
    repo.complete("test")
    repo.write("code.py", "untested")
    at(repo.complete("edit"), "stop", "run_agent")
    assert "the clean-up `publish` failed: the code has changed" in repo.complete("stop")["reason"]
    assert repo.verb("verify", "--json")["ok"]


def test_a_run_that_was_upgraded_cleans_up_too(repo):
    classic.begun(repo, PLAIN, {"work": classic.step("pending")}, ["work"])
    repo.verb("upgrade-run", "--apply")
    at(repo.verb("cancel"), "stop")


def test_a_script_can_be_given_the_reason_after_a_success(repo):
    workflow = """
        nodes: [{id: work, type: script, run: "true"}]
        finally:
          - id: tell
            type: script
            run: [sh, -c, 'echo "$1, $R" > told', sh, "${run.reason}"]
            env: {R: "${run.reason}"}
        """
    assert repo.start(workflow, "--exec")["action"] == "done"
    assert (repo.root / "told").read_text() == "the work succeeded, the work succeeded\n"
