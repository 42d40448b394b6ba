"""A worktree's `setup` is an attempt like any script's."""

import time

import pytest
from checkouts import commit, isolated

from harness import at, clone_of, workers

SETUP = "echo run >> $RUNS; touch ready"
SHARED = """
    nodes:
      - {id: w, type: subworkflow, workflow: both.yaml, isolate: {setup: "%s"}}
"""
BOTH = """
    nodes:
      - id: p
        type: parallel
        on_branch_fail: ask
        branches:
          - {id: x, steps: [{id: a, instruction: x, retries: 0}]}
          - {id: y, steps: [{id: b, instruction: x, retries: 0}]}
"""


class Counted:
    """A setup that counts its runs."""

    def __init__(self, file):
        self.file, self.text = file, SETUP.replace("$RUNS", str(file))

    @property
    def runs(self):
        return self.file.read_text().count("run") if self.file.exists() else 0


@pytest.fixture
def setup(project):
    project.write("both.yaml", BOTH)
    return Counted(project.root.parent / "runs")


def run(project, action):
    assert action["action"] == "run_script" and action["setup"] and "check" not in action
    return project.verb("run-script", "--step", action["step"], "--claim", action["claim"])


def test_it_is_served_and_not_run_without_exec(project, setup):
    action = project.start(isolated(f"{{setup: '{setup.text}'}}"))
    assert action["argv"] == ["sh", "-c", setup.text] and action["timeout"] == 900
    assert project.status()["waiting"][0]["on"] == "its worktree's setup"
    assert project.verb("next")["claim"] == action["claim"] and setup.runs == 0
    agent = at(run(project, action), "a", "run_agent")
    assert (project.root / agent["cwd"] / "ready").exists() and project.complete("a")["action"] == "done"
    assert "setup exited with 0 (observed)" in [row["what"] for row in project.verb("log", "--json")["events"]]
    verdict = project.verb("verify")
    assert verdict["ok"] and "'kind': 'setup'" in str(verdict) and setup.runs == 1


def test_what_a_lead_reports_of_it_is_no_output_of_the_step(project):
    project.start("nodes: [{id: a, type: script, run: 'true', outputs: [n], isolate: {setup: 'true'}}]")
    action = project.complete("a", "--exit-code", "0", "--stdout", '{"n": 1}')
    assert "setup" not in at(action, "a", "run_script") and project.status()["steps"]["a"]["outputs"] == {}


def test_steps_that_share_a_worktree_wait_for_one_setup(project, setup):
    action = project.start(SHARED % setup.text)
    assert project.complete("w/p[y]/b", "--exit-code", "0", code=4)["error"]["code"] == "wrong_verb"
    assert len(workers(run(project, action))) == 2 and setup.runs == 1 and project.verb("verify")["ok"]


def test_its_failure_is_that_of_each_step_that_waits(project, setup):
    gate = project.start(SHARED % f"{setup.text}; echo broken; test -e ../mended", "--exec")
    assert gate["prompt"].endswith("broken") and setup.runs == 1 and len(project.status()["waiting"]) == 2
    project.write(".maestro/local/worktrees/s/mended", "")
    project.choose("w/p[x]/a", "retry", None, "--exec")
    at(project.choose("w/p[y]/b", "retry", None, "--exec"), "w/p[y]/b", "run_agent")
    assert setup.runs == 2 and project.verb("verify")["ok"]


def test_a_waiting_step_takes_it_over(project, setup):
    project.start(SHARED % setup.text)
    action = at(project.fail("w/p[x]/a"), "w/p[y]/b")
    at(run(project, action), "w/p[y]/b", "run_agent")


def test_a_rebase_mends_it(project):
    gate = project.start(isolated("{setup: 'false'}"), "--exec")
    project.write("w.yaml", isolated("{setup: 'true'}"))
    project.verb("rebase")
    at(project.choose(gate["step"], "retry", None, "--exec"), "a", "run_agent")
    assert project.verb("verify")["ok"]


def test_it_holds_no_lock_and_its_result_outlasts_the_engine(project, setup):
    go = project.root.parent / "go"
    project.write("w.yaml", isolated(f"{{setup: '{setup.text}; until test -e {go}; do sleep 0.02; done'}}"))
    with project.spawn("init", "--slug", "s", "--workflow", "w.yaml", "--exec") as engine:
        try:
            while not setup.runs and engine.poll() is None:
                time.sleep(0.01)
            assert project.verb("note", "--text", "meanwhile")["ok"]
            engine.kill()
        finally:
            go.touch()
    at(project.verb("next", "--exec"), "a", "run_agent")
    assert setup.runs == 1


@pytest.mark.parametrize("is_set_up", [True, False])
def test_another_clone_gets_its_own(project, setup, is_set_up):
    project.start(isolated(f"{{setup: '{setup.text}'}}"), *["--exec"] * is_set_up)
    commit(project, ".")
    other = clone_of(project, project.root.parent / "other")
    action = other.verb("init")
    assert setup.runs == is_set_up
    assert (other.root / at(run(other, action), "a", "run_agent")["cwd"] / "ready").exists()
    assert setup.runs == is_set_up + 1 and other.verb("verify")["ok"]


@pytest.mark.parametrize("flags", [(), ("--exec",)])
def test_a_result_is_kept_and_its_check_waits_for_the_setup_of_a_rebuilt_worktree(project, setup, flags):
    node = f"{{id: a, instruction: x, outputs: [n], check: {{run: test -e ready}}, isolate: {{setup: '{setup.text}'}}}}"
    project.start(f"nodes: [{node}]", "--exec")
    project.git("clean", "-ffdx", ".maestro/local")
    action = project.complete("a", *flags, n=7)
    assert (action if flags else run(project, action))["action"] == "done"
    assert project.status()["steps"]["a"]["outputs"] == {"n": 7} and setup.runs == 2 and project.verb("verify")["ok"]


def test_a_pass_does_not_count_for_a_worktree_that_was_rebuilt_since(project, setup):
    project.start(isolated(f"{{setup: '{setup.text}'}}"))
    project.git("clean", "-ffdx", ".maestro/local")
    at(run(project, project.complete("a", "--exit-code", "0")), "a", "run_agent")


def test_run_script_goes_on_in_a_worktree_that_it_has_to_rebuild(project, setup):
    action = project.start(isolated(f"{{setup: '{setup.text}'}}"))
    project.git("clean", "-ffdx", ".maestro/local")
    at(run(project, action), "a", "run_agent")
    assert setup.runs == 1


def test_the_driver_runs_it(project, setup):
    script = BOTH.replace("instruction: x", "type: script, run: test -e ready")
    project.write("both.yaml", script)
    project.write("w.yaml", SHARED % setup.text)
    project.raw("run", "--workflow", "w.yaml", "--slug", "s", "--runtime", "command", "--command", "false")
    assert project.status()["status"] == "done" and setup.runs == 1


def test_a_result_is_recorded_though_another_steps_worktree_cannot_be_rebuilt(project):
    agents = project.start(BOTH.replace("on_branch_fail: ask", "isolate: worktree").replace("retries: 0", "retries: 2"))
    commit(project, agents["agents"][1]["cwd"], mine="1")
    project.fail("p[y]/b")
    commit(project, ".")
    other = clone_of(project, project.root.parent / "other", "--single-branch", "--no-local")
    for step in ("p[x]/a", "p[y]/b"):
        assert other.complete(step, code=3)["error"]["code"] == "no_worktree"
    assert [other.status()["steps"][step]["status"] for step in ("p[x]/a", "p[y]/b")] == ["done", "running"]


def test_what_it_does_to_tracked_files_is_undone(project):
    commit(project, ".", **{"b.txt": "two\n"})
    agent = project.start(isolated("{setup: 'echo built >> a.txt; rm b.txt'}"), "--exec")
    assert project.git("-C", agent["cwd"], "status", "--porcelain") == "" and "a.txt, b.txt" in agent["notices"][0]
