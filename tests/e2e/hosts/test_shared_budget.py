"""Workers of the real Claude Code share `--max-cost`, against a scripted model."""

import json

from headless_stage import Stage, in_the_jail

REQUEST = 0.0006  # dollars
WORKFLOW = "nodes: [{id: all, type: parallel, for_each: [a, b], steps: [{id: work, instruction: 'Do ${item}.'}]}]"


@in_the_jail
def test_workers_that_never_end_pass_the_limit_by_a_request_each_at_most(repo, monkeypatch):
    def worker(stage, request):
        while True:
            yield from stage.shell("true")

    repo.git("init")
    repo.write("w.yaml", WORKFLOW)
    outcome = Stage("claude", repo, monkeypatch, worker).run("run", "w.yaml", "--slug=s", "--max-cost=0.004")
    assert outcome.code == 5 and 0.004 <= outcome.events[-1]["spent"]["cost_usd"] <= 0.004 + 2 * REQUEST, outcome


@in_the_jail
def test_a_worker_that_needs_more_than_its_share_gets_what_the_other_left(repo, monkeypatch):
    def worker(stage, request):
        for _ in range(6 * ("Do a." in "".join(request.texts))):
            yield from stage.shell("true")
        while True:  # it is asked again if the share runs out with this answer
            yield json.dumps({"summary": "x"})

    repo.git("init")
    repo.write("w.yaml", WORKFLOW)
    outcome = Stage("claude", repo, monkeypatch, worker).run("run", "w.yaml", "--slug=s", "--max-cost=0.0078")
    assert outcome.code == 0 and 8 * REQUEST <= round(outcome.events[-1]["spent"]["cost_usd"], 6) <= 0.0078, outcome
