"""`run` with no --runtime."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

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
