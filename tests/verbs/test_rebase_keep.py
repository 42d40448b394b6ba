"""`rebase --keep` and `rebase --all`."""

from harness import at, clone_of

OLD = "nodes: [{id: a, instruction: A., next: b}, {id: b, instruction: 'Old ${config.tone}.'}]"


def start(repo, *slugs):
    repo.write("maestro.config.yaml", "tone: calm")
    repo.write("w.yaml", OLD)
    for slug in slugs:
        repo.call("init", "--slug", slug, "--workflow", "w.yaml")


def outcomes(repo, *args, code=0):
    return {row["slug"]: row["outcome"] for row in repo.call("rebase", "--all", "--json", *args, code=code)["runs"]}


def test_a_kept_run_stays_on_its_definition_in_every_clone_until_it_is_rebased(repo, tmp_path):
    start(repo, "s")
    claim = repo.verb("next")["claim"]
    repo.write("maestro.config.yaml", "tone: loud")
    hint = repo.verb("next", code=3)["error"]["hint"]
    assert "rebase --slug s --keep" in hint and "rebase --all" in hint
    assert repo.verb("rebase", "--keep")["claim"] == repo.verb("rebase", "--keep")["claim"] == claim
    (repo.root / "w.yaml").unlink()
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
        repo.git(*words)
    clone = clone_of(repo, tmp_path / "clone")
    assert "Old calm." in clone.complete("a")["prompt"] and clone.status()["keeps_pin"] and clone.verb("verify")["ok"]
    assert [row["event"] for row in clone.verb("log", "--json")["events"]] == ["started", "kept", "completed"]
    clone.write("w.yaml", OLD)
    assert "Old loud." in clone.verb("rebase")["prompt"] and not clone.status()["keeps_pin"]


def test_a_rebase_in_another_clone_ends_it_although_the_pin_is_the_same(repo, tmp_path):
    start(repo, "s")
    repo.verb("rebase", "--keep")
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
        repo.git(*words)
    clone = clone_of(repo, tmp_path / "clone")
    at(clone.verb("next"), "a")
    repo.verb("rebase")
    repo.write("w.yaml", OLD.replace("Old", "New"))
    repo.git("commit", "-qam", "edit")
    clone.git("pull", "-q")
    assert clone.verb("next", code=3)["error"]["code"] == "workflow_changed"


def test_it_is_refused_once_the_pinned_code_of_a_pack_is_gone(repo):
    script = ".maestro/packs/tools/scripts/go.py"
    repo.write(".maestro/packs/tools/pack.yaml", "name: tools\ndescription: Tools.\n")
    repo.write(script, "print(1)\n")
    repo.start(f"nodes: [{{id: a, type: script, run: [python3, {script}]}}]")
    repo.verb("rebase", "--keep")
    repo.write(script, "print(22)\n")
    for verb in (["next"], ["rebase", "--keep"]):
        assert "the code of the pack `tools` changed" in repo.verb(*verb, code=3)["error"]["message"]
    repo.write(script, "print(1)\n")
    at(repo.verb("next"), "a")


def test_all_moves_each_halted_run_by_itself(repo):
    start(repo, "at-a", "at-b", "broken", "over", "z")
    for slug, step in [("at-b", "a"), ("over", "a"), ("over", "b")]:
        repo.call("complete", "--slug", slug, "--step", step)
    assert outcomes(repo) == {}
    repo.write(".maestro/runs/broken/state.yaml", "format: 2\n")
    repo.write("w.yaml", OLD.replace(": b", ": c"))
    assert outcomes(repo, code=1) == {"at-a": "rebased", "at-b": "halted", "broken": "halted", "z": "rebased"}
    repo.call("repair", "--slug", "broken")
    assert outcomes(repo, "--map", "b=c") == {"at-b": "rebased", "broken": "rebased"}
    repo.write("w.yaml", "nodes: [")
    assert set(outcomes(repo, "--keep").values()) == {"kept"} and outcomes(repo) == {}
    at(repo.call("next", "--slug", "at-b"), "c")


def test_flags_that_do_not_go_together_are_refused(repo):
    for flags in ([], ["--all", "--slug", "s"], ["--slug", "s", "--keep", "--map", "a=b"], ["--all", "--exec"]):
        assert repo.call("rebase", *flags, code=2)["error"]["code"] == "usage"
