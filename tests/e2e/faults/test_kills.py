"""A call is killed at a step, or in the middle of a write. Sending it again ends as if nothing had happened."""

import json
import random
import re
import shutil
import time

import pytest
from deeds import offer

from features.install.scene import MANIFEST, flow
from headless.driver.driving import flags
from mishaps import KILLED, SEEDS, TORN, call, kill, killed_at_byte, killed_before, some, steps_of

ROUNDS = max(SEEDS // 4, 2)  # kills in each of four stories


def test_before_any_step(trial, record_property):
    steps = some(range(steps_of(trial.repo, trial.args)), 1, trial.name)
    for step in steps:
        trial.rewind()
        trial.check(kill(trial.repo, trial.args, step))
    record_property("kills before a step", len(steps))


def test_in_the_middle_of_a_write(trial, record_property):
    sizes = {len(data) // 2 for name, data in trial.after.items() if data != trial.before.get(name)}
    sizes = some(sorted({1, *sizes}), 1, trial.name)
    for size in sizes:
        trial.rewind()
        outcome = call(trial.repo, trial.args, killed_at_byte(size))
        assert outcome.code == TORN, outcome
        trial.check(outcome)
    record_property("kills in the middle of a write", len(sizes))


class Fire:
    """Kills at random points, one upon another, with nothing put back between them."""

    def __init__(self, repo, steps):
        self.repo, self.steps, self.kills = repo, steps, 0
        self.dice = random.Random(steps)

    def until_acknowledged(self, *args, meanwhile=lambda: None):
        while True:
            step = self.dice.randrange(self.steps * 5 // 4 if self.kills < ROUNDS else 10**9)
            outcome = call(self.repo, args, killed_before(step))
            if outcome.code != KILLED:
                assert outcome.code == 0, outcome
                return outcome.json
            self.kills += 1
            meanwhile()


def history(repo):
    return re.findall(r"(?m)^- .*", repo.ledger.read_text())


def loop_through(*scripts):
    """A workflow that goes round for as long as its agent is answered."""
    nodes = [{"id": "a", "instruction": "Work"}, *({"id": id, "type": "script", "run": ["true"]} for id in scripts)]
    for node, following in zip(nodes, [*scripts, "a"]):
        node["next"] = following
    nodes[0]["on_fail"] = "end"
    return json.dumps({"defaults": {"max_visits": 100_000}, "nodes": nodes})


@pytest.mark.parametrize("scripts", ["", "bc"], ids=["writes", "exec"])
def test_a_run_under_fire(repo, scripts, record_property):
    line = ["complete", "--slug", "s", "--exec", "--step", "a", "--claim"]
    fire = Fire(repo, steps_of(repo, [*line, repo.start(loop_through(*scripts))["claim"]]))
    action, laps = repo.verb("next"), 1
    while fire.kills < ROUNDS:
        acknowledged, laps = history(repo), laps + 1
        action = fire.until_acknowledged(*line, action["claim"], "--outputs", json.dumps({"lap": laps}))
        *events, result = history(repo)[: len(acknowledged) + 1]
        assert events == acknowledged and f'"lap": {laps}' in result
    assert len(history(repo)) == 1 + laps * (1 + len(scripts)) and repo.verb("verify")["ok"]
    record_property(f"kills at random, in {'--exec' if scripts else 'writes'}", fire.kills)


def test_consolidation_under_fire(repo, record_property):
    offer(repo, "run0", "api", "web")
    fire, runs = Fire(repo, steps_of(repo, ["memory", "consolidate"])), ["run0"]

    def offer_more():
        runs.append(f"run{len(runs)}")
        offer(repo, runs[-1], "api", "web")

    while fire.kills < ROUNDS:
        offer_more()
        fire.until_acknowledged("memory", "consolidate", meanwhile=offer_more)
        listed = repo.call("memory", "list")
        assert listed["incoming"] == [] and sorted(row["key"] for row in listed["lessons"]) == sorted(runs * 2)
        assert (repo.root / ".maestro/memory/knowledge/web.md").read_text().count("Retry.") == min(len(runs), 40)
    record_property("kills at random, in consolidation", fire.kills)


def test_upgrades_under_fire(scene, record_property):
    scene.write(".maestro/workflows/mine.yaml", flow("mine"))
    fire, version = Fire(scene, steps_of(scene, ["install", "codex"])), 0
    names = scene.files().keys()
    while fire.kills < ROUNDS:
        version += 1
        scene.ship("maestroctl/__init__.py", f"VERSION = {version}\n")
        scene.ship("workflows/fix.yaml", flow(f"v{version}"))
        assert fire.until_acknowledged("install", "--json")["edited"] == []
        now = {name: text for name, text in scene.files().items() if not name.startswith(".maestro/local/")}
        assert now.keys() == names and '"unfinished"' not in now[MANIFEST]
        assert scene.engine()["maestroctl/__init__.py"].decode() == f"VERSION = {version}\n"
        assert [now[f".maestro/workflows/{name}.yaml"] for name in ("fix", "mine")] == [
            flow(f"v{version}"),
            flow("mine"),
        ]
    record_property("kills at random, in install", fire.kills)


def test_a_driver(repo, record_property):
    line = flags(repo, "nodes: [{id: a, instruction: x, next: b}, {id: b, type: script, run: [echo]}]", "echo {}")
    steps = some(range(steps_of(repo, line)), 1, "driver")
    for step in steps:
        shutil.rmtree(repo.root / ".maestro")
        kill(repo, line, step)
        assert repo.raw(*line).code == 0 and repo.verb("verify", "--require", "done")["ok"], step
        assert '"failed"' not in repo.ledger.read_text(), step
    record_property("kills before a step", len(steps))


def test_a_real_process_that_is_killed_from_outside(repo, record_property):
    items, kills = list(range(ROUNDS * 4 + 20)), 0
    script = {"id": "w", "type": "script", "run": ["true"]}
    repo.start(json.dumps({"nodes": [{"id": "p", "type": "parallel", "for_each": items, "steps": [script]}]}))
    dice, events = random.Random(3), history(repo)
    while len(events) <= len(items) and kills < ROUNDS // 2:
        with repo.spawn("next", "--slug", "s", "--exec") as child:
            while history(repo) == events and child.poll() is None:
                time.sleep(0.002)
            time.sleep(dice.uniform(0, 0.02))
            child.kill()
        kills += child.returncode == KILLED
        earlier, events = events, history(repo)
        assert events[: len(earlier)] == earlier != events
    assert repo.verb("next", "--exec")["action"] == "done" and len(history(repo)) == len(items) + 1
    record_property("kills from outside, in --exec", kills)
