"""`run` with no --runtime."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import MAESTROCTL
from headless.driver.driving import AWAIT, steps, until

SCRIPT = "nodes: [{id: a, type: script, run: 'true'}]"
AGENT = "nodes: [{id: think, instruction: x}]"
OUTER = "nodes: [{id: p, type: parallel, for_each: [1], steps: [{id: sub, type: subworkflow, workflow: inner.yaml}]}]"


def run(repo, *words, code=0):
    outcome = repo.raw("run", *words, "--slug", "s", "--json")
    assert outcome.code == code, outcome
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def test_scripts_and_gates_need_none(repo):
    gate = "{id: g, type: gate, options: [{id: go, to: a}]}"
    repo.write("w.yaml", SCRIPT.replace("[", f"[{gate}, "))
    first, *_, parked = run(repo, "w.yaml", code=5)
    assert first["runtime"] is None and parked["resume"].endswith("--slug s --json")
    repo.choose("g", "go")
    assert steps(run(repo), "ran") == ["a"]
    assert "new run   s\n" in repo.raw("run", "--slug", "s", "--force").stderr


def test_an_agent_step_in_a_subworkflow_counts(repo):
    repo.write("w.yaml", OUTER)
    repo.write("inner.yaml", AGENT)
    assert "`think` needs --runtime" in run(repo, "w.yaml", code=2)[-1]["error"]["message"]
    assert not repo.ledger.exists()
    repo.write("inner.yaml", SCRIPT)
    assert run(repo, "w.yaml")[-1]["event"] == "done"
    repo.write("inner.yaml", AGENT)
    before = repo.ledger.read_bytes()
    assert "needs --runtime" in run(repo, "--force", code=2)[-1]["error"]["message"]
    assert repo.ledger.read_bytes() == before


def test_so_does_one_that_a_rebase_adds(repo):
    waiting = {"id": "a", "type": "script", "run": f"{AWAIT}touch begun; await go"}
    repo.write("w.yaml", json.dumps({"nodes": [waiting]}))
    with ThreadPoolExecutor() as pool:
        driver = pool.submit(repo.shell, shlex.join([*MAESTROCTL, "run", "w.yaml", "--slug", "s", "--json"]))
        try:
            until((repo.root / "begun").exists)
            repo.write("w.yaml", json.dumps({"nodes": [{**waiting, "next": "b"}, {"id": "b", "instruction": "x"}]}))
            repo.verb("rebase")
        finally:
            repo.write("go", "")
    assert driver.result().code == 2 and "`b` needs --runtime" in driver.result().stdout
    assert "`b` needs --runtime" in run(repo, code=2)[-1]["error"]["message"]
    assert steps(run(repo, "--command", """echo '{"summary": "x"}'"""), "finished") == ["b"]


MEND_OR_END = """nodes:
  - {id: ci, type: script, run: "test ! -e red", on_fail: mend}
  - {id: mend, instruction: x, next: ci}
"""
LAST_APPROVAL = """nodes:
  - {id: work, instruction: x, next: approve}
  - {id: approve, type: gate, options: [{id: go, to: finish}, {id: again, to: lint}, {id: stop, to: abort}]}
  - {id: lint, type: script, run: "touch linted", next: work}
  - {id: finish, type: script, run: "true"}
"""
REPLY = ("--command", """echo '{"summary": "x"}'""")


def test_an_agent_that_may_never_be_due_is_asked_for_only_when_it_is(repo):
    repo.write("w.yaml", MEND_OR_END)
    assert run(repo, "w.yaml")[-1]["event"] == "done"
    repo.write("red", "")
    outcome = repo.raw("run", "--slug", "s", "--force")
    assert outcome.code == 2 and "`mend` needs --runtime" in outcome.stderr
    assert "run --slug s --runtime RUNTIME" in outcome.stderr
    assert steps(run(repo, "--command", f"rm red; {REPLY[1]}"), "finished") == ["mend"]


@pytest.mark.parametrize("entry", ["inner.yaml", "w.yaml"])
def test_after_the_last_approval_none_is_needed_unless_it_sent_the_work_back(repo, entry):
    repo.write("inner.yaml", LAST_APPROVAL)
    repo.write("w.yaml", OUTER)
    gate = run(repo, entry, *REPLY, code=5)[-1]["waiting"][0]["step"]
    assert run(repo, code=5)[-1]["event"] == "parked"
    repo.choose(gate, "again")
    assert "`work` needs --runtime" in run(repo, code=2)[-1]["error"]["message"]
    assert not (repo.root / "linted").exists()
    run(repo, *REPLY, code=5)
    repo.choose(gate, "go")
    assert run(repo)[-1]["event"] == "done"


def test_a_way_round_that_only_aborts_does_not_put_the_refusal_off(repo):
    gate = "{id: g, type: gate, options: [{id: go, to: think}, {id: stop, to: abort}]}"
    repo.write("w.yaml", AGENT.replace("[", f"[{gate}, "))
    assert "`think` needs --runtime" in run(repo, "w.yaml", code=2)[-1]["error"]["message"]
    assert not repo.ledger.exists()
