"""The engine's git work in parallel branches does not collide."""

import json

from checkouts import PLAIN, TASKS

from maestroctl.features.worktrees import branches


def test_commits_and_merges_side_by_side_all_arrive(project):
    """The hook keeps git's lock on the outer branch for a moment, so that another update would meet it."""
    project.write(
        ".git/hooks/reference-transaction", '#!/bin/sh\n[ "$1" != prepared ] || ! grep -q feature/ || sleep 0.15\n'
    )
    (project.root / ".git/hooks/reference-transaction").chmod(0o755)
    write = {"id": "w", "type": "script", "run": "echo x > $N.txt; git add .", "env": {"N": "${item}"}, "next": "c"}
    commit = {"id": "c", "type": "script", "run": ["maestroctl", "worktree", "commit", "--message", "Work"]}
    steps = [write, {**commit, "next": "merge"}, {"id": "merge", "type": "subworkflow", "workflow": "merge"}]
    apart = {"id": "p", "type": "parallel", "for_each": list("abc"), "isolate": "worktree", "next": "edit"}
    edit = {"id": "edit", "type": "script", "run": "echo y >> a.txt", "next": "q"}
    together = {"id": "q", "type": "parallel", "for_each": list("abc"), "steps": [commit]}
    project.write("tasks.yaml", json.dumps({"nodes": [{**apart, "steps": steps}, edit, together]}))
    reply = project.start(TASKS, "--exec")
    assert reply["action"] == "done" and {row["exit_code"] for row in reply["ran"]} == {0}
    assert project.git("ls-tree", "--name-only", "feature/s").split() == ["a.txt", "b.txt", "c.txt"]
    assert project.git("show", "feature/s:a.txt") == "x\ny\n"


def test_clean_waits_for_whoever_changes_the_repositorys_worktrees(project, keeping):
    folder = project.start(PLAIN)["cwd"]
    project.complete("a")
    with branches.lock_repository(str(project.root / folder)):
        assert project.call("clean", code=3, MAESTRO_LOCK_TIMEOUT="0")["error"]["code"] == "lock_timeout"
    assert project.call("clean")["removed"] == [folder]


def test_a_runs_setups_take_turns(project):
    isolate = {"setup": 'mkdir "$MAESTRO_ROOT/busy" && sleep 0.1 && rmdir "$MAESTRO_ROOT/busy"'}
    steps = [{"id": "w", "type": "script", "run": "true"}]
    parallel = {"id": "p", "type": "parallel", "for_each": ["a", "b"], "isolate": isolate, "steps": steps}
    assert [row["exit_code"] for row in project.start(json.dumps({"nodes": [parallel]}), "--exec")["ran"]] == [0] * 4
