"""`runtime` on a step, and what `run` does about costs."""

import json

import pytest

from headless.driver.driving import drive, steps
from maestroctl.headless import runtimes
from maestroctl.headless.driver.contract import Runtime, Worker

TWO = "nodes: [{id: write, instruction: x, next: review}, {id: review, instruction: x, runtime: %s}]"
CHAIN = "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: x, next: c}, {id: c, instruction: x}]"
REPLY = """echo '{"summary": "x"}'"""


def reporting(text):
    return f"echo '{text}' > \"$MAESTRO_TELEMETRY\"; {REPLY}"


def run(repo, *words, code=0, **env):
    outcome = repo.raw("run", "w.yaml", "--slug", "s", "--json", *words, **env)
    assert outcome.code == code, outcome
    return [json.loads(line) for line in outcome.stdout.splitlines()]


@pytest.fixture
def hosts(monkeypatch):
    """The options of each host that was made, and the steps that it did."""
    made, named = {}, runtimes.named

    def host(name):
        class Scripted(Runtime):
            KEYS = (f"{name.upper()}_PASS",)

            def __init__(self, *arguments):
                super().__init__(*arguments)
                made[name] = self.options, []

            def worker(self, job):
                made[name][1].append((job.step, job.model))
                worker = Worker()
                worker.say = lambda text: "{}"
                return worker

        return named(name) if name == "command" else Scripted

    monkeypatch.setattr(runtimes, "named", host)
    return made


def test_one_host_writes_and_another_reviews(repo, hosts):
    script = "{id: s, type: script, run: 'test -z \"$CODEX_PASS$CLAUDE_PASS\"'}"
    repo.write("w.yaml", (TWO % "codex, next: s").replace("]", f", {script}]"))
    run(repo, "--runtime", "claude", "--model", "big", "--host-arg=-v", "--allow", "exec", CODEX_PASS="1")
    assert {name: did for name, (_, did) in hosts.items()} == {
        "claude": [("write", "big")],
        "codex": [("review", None)],
    }
    assert hosts["codex"][0] == (None, None, ("exec",), ())
    said = [event["telemetry"] for event in repo.verb("log", "--json")["events"] if event["event"] == "completed"]
    assert said == [{"runtime": "claude", "model": "big"}, {"runtime": "codex"}]
    assert not repo.status().get("cautions")


def test_a_lead_and_the_ledger_say_that_the_runtime_was_not_used(repo):
    repo.write("w.yaml", TWO % "codex")
    assert "notices" not in repo.verb("init", "--workflow", "w.yaml")
    [notice] = repo.verb("complete", "--step", "write", "--outputs", "{}")["notices"]
    assert "`review` has `runtime: codex`" in notice
    repo.verb("complete", "--step", "review", "--outputs", "{}", "--telemetry", '{"runtime": "codex"}')
    [caution] = repo.status()["cautions"]
    assert "`review` was done under a lead, not by its `runtime: codex`" in caution
    assert repo.verb("verify", "--json")["runs"][0]["cautions"] == [caution]
    assert caution in repo.verb("log", "--json")["events"][-1]["then"]


def test_steps_that_all_name_one_need_no_flag(repo, hosts):
    repo.write("w.yaml", (TWO % "codex").replace("next:", "runtime: claude, next:"))
    assert "--model needs --runtime" in run(repo, "--model", "big", code=2)[-1]["error"]["message"]
    assert steps(run(repo), "finished") == ["write", "review"]


def test_only_the_person_gives_the_command(repo, hosts):
    repo.write("w.yaml", TWO % "command")
    message = run(repo, "--runtime", "claude", code=2)[-1]["error"]["message"]
    assert "`review`" in message and "needs --command" in message and not repo.ledger.exists()
    run(repo, "--runtime", "claude", "--command", f"touch $MAESTRO_STEP; {REPLY}")
    assert (repo.root / "review").exists() and hosts["claude"][1] == [("write", None)]


def test_a_missing_host_is_found_before_any_work(repo, tmp_path):
    repo.write("w.yaml", TWO % "codex")
    message = run(repo, "--command", REPLY, code=3, PATH=str(tmp_path))[-1]["error"]["message"]
    assert "`review` has `runtime: codex`" in message and "not installed" in message and not repo.ledger.exists()


def test_the_budget_holds_over_calls_of_run_and_the_flag_over_one(repo):
    flow, worker = "budget: {cost_usd: 1}\n" + CHAIN, reporting('{"cost_usd": 0.6, "input_tokens": 5}')
    first = drive(repo, flow, worker, "--max-cost", "0.5", code=5)
    assert steps(first, "finished") == ["a"] and "$0.50 is spent" in first[-1]["reason"]
    for finished in (["b"], []):
        events = drive(repo, flow, worker, code=5)
        assert steps(events, "finished") == finished and "$1.20 of $1.00" in events[-1]["waiting"][0]["question"]
    repo.choose("c", "continue")
    assert drive(repo, flow, worker)[-1]["spent"]["cost_usd"] == 0.6


@pytest.mark.parametrize("report", ['{"cost_usd": -1}', "0.5", "{"])
def test_a_bad_report_costs_no_result(repo, report):
    events = drive(repo, CHAIN, reporting(report), "--max-cost", "1", code=5)
    assert steps(events, "finished") == ["a"] and "no cost" in events[-1]["reason"]
    assert any("$MAESTRO_TELEMETRY" in event.get("text", "") for event in events)


def test_a_cancelled_worker_is_paid_for(repo):
    flow = """
        budget: {cost_usd: 9}
        nodes: [{id: p, type: parallel, join: any, for_each: [x, y], steps: [{id: w, instruction: x}]}]
    """
    worker = f"""
        echo '{{"cost_usd": 2}}' > "$MAESTRO_TELEMETRY"
        case $MAESTRO_STEP in *y*) touch begun; await never;; *) await begun;; esac; {REPLY}
    """
    drive(repo, flow, worker)
    budget = repo.status()["budget"]
    assert budget["spent"]["cost_usd"] == 4 and not budget["cancelled_steps"] and repo.verb("verify", "--json")["ok"]


def test_the_last_line_says_what_its_cost_leaves_out(repo, hosts):
    repo.write("w.yaml", TWO % "codex")
    spent = run(repo, "--command", reporting('{"cost_usd": 0.5}'))[-1]["spent"]
    assert (spent["cost_usd"], spent["unpriced_steps"]) == (0.5, 1)
