"""Where waits meet clean-ups, `prune`, `repair` and `runs --due`."""

import pytest

from harness import clone_of


def commit(repo):
    repo.git("add", "-A")
    repo.git("commit", "-qm", "progress")


@pytest.mark.parametrize(
    "stuck", ["type: wait, signal: drained", "type: script, run: 'false', retries: 5, retry_delay: 1h"]
)
def test_a_clean_up_that_sleeps_can_be_given_up(repo, stuck):
    last = "{id: last, type: script, run: touch cleaned}"
    repo.start(f"nodes: [{{id: a, instruction: Work.}}]\nfinally: [{{id: drain, {stuck}}}, {last}]")
    assert repo.verb("cancel", "--exec")["action"] == "sleep"
    ended = repo.fail("drain", "it will never come", "--exec")
    assert ended["was_cancelled"] and "`drain` failed: it will never come" in ended["reason"]
    assert (repo.root / "cleaned").exists() and repo.verb("verify", "--json")["ok"]


def test_cancel_says_that_it_has_stopped_a_run_whose_clean_ups_an_edit_holds_back(repo):
    repo.start("nodes: [{id: soak, type: wait, for: 1h}]\nfinally: [{id: z, type: script, run: 'true'}]")
    repo.write("w.yaml", "nodes: [")
    assert "has been stopped" in repo.verb("cancel", "--exec", code=3)["error"]["message"]
    assert repo.verb("rebase", "--keep", "--exec")["was_cancelled"]


def test_no_other_wait_can_be_cut_short(repo):
    repo.start("nodes: [{id: soak, type: wait, for: 1h, on_fail: skip}]\nfinally: [{id: z, instruction: Tidy.}]")
    assert repo.fail("soak", code=4)["error"]["code"] == "wrong_verb"


@pytest.mark.parametrize("runs", ["s-db", '"${inputs.slug}-db"', '"${inputs.other}"', '"${steps.a.outputs.slugs}"'])
def test_prune_keeps_a_run_that_another_will_wait_for(repo, runs):
    repo.write("done.yaml", "nodes: [{id: a, type: script, run: 'true'}]")
    for slug in ("s-db", "unrelated"):
        repo.call("init", "--slug", slug, "--workflow", "done.yaml", "--exec")
    inputs = "inputs: {other: {default: s-db}}" if "other" in runs else ""
    repo.start(f"""
        {inputs}
        nodes:
          - {{id: a, instruction: Start them., outputs: {{slugs: list}}, next: b}}
          - {{id: b, instruction: Work meanwhile., next: both}}
          - {{id: both, type: wait, runs: [{runs}]}}
    """)
    repo.complete("a", slugs=["s-db"] if "steps" in runs else [])
    assert repo.call("prune", "--older-than", "0", "--uncommitted")["removed"] == ["unrelated"]
    assert repo.complete("b")["action"] == "done"


def test_a_halted_run_is_not_due_until_a_call_could_move_it(repo, clock):
    repo.start("nodes: [{id: soak, type: wait, for: 1h}]")
    repo.write("w.yaml", "nodes: [{id: soak, type: wait, for: 30m}]")
    clock.move("1h")
    assert repo.call("runs", "--due")["runs"] == []
    repo.write("w.yaml", "nodes: [{id: soak, type: wait, for: 1h}]")
    assert [run["slug"] for run in repo.call("runs", "--due")["runs"]] == ["s"]


def test_repair_names_the_cancel_that_it_drops_and_keeps_the_signal(repo, tmp_path_factory):
    repo.git("init", "-q")
    repo.start("nodes: [{id: a, instruction: Work., next: w}, {id: w, type: wait, signal: deployed}]")
    commit(repo)
    clone = clone_of(repo, tmp_path_factory.mktemp("clone"))
    clone.verb("signal", "--name", "deployed")
    clone.verb("cancel")
    commit(clone)
    repo.complete("a")
    commit(repo)
    repo.git("pull", "--no-rebase", clone.root, check=False)
    said = repo.verb("repair", "--ours")["message"]
    assert "The signal `deployed` is counted" in said and "cancelled the run" in said
    assert repo.verb("next")["action"] == "done"
