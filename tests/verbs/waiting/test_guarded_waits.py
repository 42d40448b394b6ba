"""A wait does not part a guarded subworkflow from the code that was approved."""

import pytest

from harness import at

GUARDED = """
    policies: [{step: ship, requires: [ok.yes]}]
    nodes:
      - {id: ok, type: gate, binds: tree, options: [{id: yes, to: ship}]}
      - {id: ship, type: subworkflow, workflow: child.yaml}
"""
WINDOW = "{id: window, type: wait, for: 1h, next: publish}"


@pytest.fixture
def repo(repo):
    repo.write("app.py", "one\n")
    repo.git("init", "-q")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "first")
    return repo


@pytest.mark.parametrize("publish", ["type: script, run: touch ../shipped", "instruction: Publish."])
def test_code_that_changes_during_a_guarded_subworkflows_first_wait_is_not_published(repo, clock, publish):
    repo.write("child.yaml", f"nodes: [{WINDOW}, {{id: publish, {publish}}}]")
    repo.start(GUARDED)
    assert repo.choose("ok", "yes")["action"] == "sleep"
    repo.write("app.py", "two\n")
    clock.move("1h")
    held = repo.verb("next", "--exec")
    assert (held.get("synthesized"), held.get("step")) == ("stale", "ok")
    assert not (repo.root.parent / "shipped").exists()
    repo.write("app.py", "one\n")
    at(repo.choose("ok", "retry"), "ship/publish")
    assert repo.verb("verify", "--json")["ok"]


def test_a_wait_after_other_work_in_a_guarded_subworkflow_compares_nothing(repo, clock):
    bump, publish = "{id: bump, instruction: Bump., next: window}", "{id: publish, type: script, run: 'true'}"
    repo.write("child.yaml", f"nodes: [{bump}, {WINDOW}, {publish}]")
    repo.start(GUARDED)
    repo.choose("ok", "yes")
    repo.write("app.py", "two\n")
    repo.complete("ship/bump")
    clock.move("1h")
    assert repo.verb("next", "--exec")["action"] == "done"
