"""`run-script`: the engine runs a script that was served, and dispatches no worker twice."""

from harness import at, workers

WORKFLOW = """
    nodes:
      - id: p
        type: parallel
        branches:
          - {id: slow, steps: [{id: w, instruction: x}]}
          - id: quick
            steps:
              - {id: w, instruction: x, next: one}
              - {id: one, type: script, run: echo one >> ran.log, next: two}
              - {id: two, type: script, run: echo two >> ran.log, next: after}
              - {id: after, instruction: x}
"""


def served(repo):
    repo.start(WORKFLOW)
    return at(repo.complete("p[quick]/w"), "p[quick]/one", "run_script")


def test_it_runs_every_script_that_follows_and_lists_only_new_workers(repo):
    command = served(repo)["command"]
    first, again = repo.shell(command).json, repo.shell(command).json
    for action in (first, again):
        assert (workers(action), action["in_flight"]) == (["p[quick]/after"], ["p[slow]/w"])
    assert (repo.root / "ran.log").read_text() == "one\ntwo\n"
    assert "--exec" in first["reply"].split() and repo.ledger.read_text().count('"observed": true') == 2


def test_it_refuses_a_claim_that_is_not_a_due_scripts(repo):
    script, worker = served(repo), repo.verb("next")
    for step, claim in [(script["step"], "c1-99"), (worker["step"], worker["claim"])]:
        assert repo.verb("run-script", "--step", step, "--claim", claim, code=4)["error"]["code"] == "stale_claim"
    assert not (repo.root / "ran.log").exists()
