"""One run in which the real Claude Code writes and the real Codex reviews, against a scripted model."""

import json

from headless_stage import Stage, in_the_jail, other_processes
from programs import Codex

WORKFLOW = """
budget: {cost_usd: 5}
nodes:
  - {id: write, instruction: Write., next: review}
  - {id: review, instruction: Review., agent: reviewer, runtime: codex, next: sum-up}
  - {id: sum-up, instruction: Sum up.}
"""


@in_the_jail
def test_one_host_writes_and_another_reviews(repo, monkeypatch):
    def worker(stage, request):
        yield json.dumps({"summary": "x"})

    repo.git("init")
    repo.write("w.yaml", WORKFLOW)
    stage = Stage("claude", repo, monkeypatch, worker)
    stage.env = {**Codex(stage.server.url).env, **stage.env}
    outcome = stage.run("run", "w.yaml", "--slug", "s")
    assert outcome.code == 5 and "no reported cost" in outcome.events[-1]["waiting"][0]["question"], outcome
    models = repo.call("stats", "--json")["workflows"][0]["models"]
    assert [(row["runtime"], row["unpriced_steps"]) for row in models] == [("claude", 0), ("codex", 1)]
    assert all(row["input_tokens"] for row in models) and not other_processes()
