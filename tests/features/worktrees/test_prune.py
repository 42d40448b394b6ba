"""`prune` removes all of an old finished run, and nothing that is open, damaged or the only copy of some work."""

import os
from unittest import mock

import pytest
from checkouts import PLAIN, commit

from maestroctl.system.project import Project, drivers

SCRIPT = "nodes: [{id: a, type: script, run: echo hello, binds: tree}]"
WRITER = "nodes: [{id: a, type: script, run: 'echo plan > $MAESTRO_RUN_DIR/plan.md'}]"


def kept(project, *words):
    reply = project.call("prune", *words)
    assert not reply["removed"]
    return " ".join(row["reason"] for row in reply["kept"])


def everything(project):
    return {str(path.relative_to(project.root)) for path in project.root.rglob("*")}


def test_only_old_finished_runs_go_with_all_their_files(project):
    project.write("w.yaml", SCRIPT)
    for slug in ("s.young", "open"):
        project.call("init", "--slug", slug, "--workflow", "w.yaml", *(["--exec"] if slug != "open" else []))
    before = everything(project)
    with mock.patch("maestroctl.verbs.session.write.now", lambda: "2020-01-01T00:00:00Z"):
        assert project.start(SCRIPT, "--exec")["action"] == "done"
    with_it = everything(project)
    assert project.call("prune", "--dry-run", "--uncommitted") == {
        "ok": True,
        "dry_run": True,
        "removed": ["s"],
        "kept": [],
    }
    assert everything(project) == with_it
    assert project.call("prune", "--uncommitted")["removed"] == ["s"]
    assert everything(project) == before
    assert project.verb("next", code=3)["error"]["code"] == "no_run"
    assert "its ledger is not committed" in kept(project, "--older-than", "0")
    commit(project, ".")
    assert project.call("prune", "--older-than", "0")["removed"] == ["s.young"]
    assert kept(project, "open") == "it is running"


def test_a_document_must_be_committed_as_it_is(project):
    project.start(WRITER, "--exec")
    assert "not committed: plan.md" in kept(project, "s", "--ignored")
    commit(project, ".")
    project.write(".maestro/runs/s/plan.md", "edited")
    assert "plan.md" in kept(project, "s")
    commit(project, ".")
    assert project.call("prune", "s")["removed"] == ["s"] and not project.ledger.parent.exists()


def test_a_local_runs_documents_go_only_with_ignored(repo):
    repo.start(f"state: local\n{WRITER}", "--exec")
    assert "--ignored" in kept(repo, "s")
    assert repo.call("prune", "s", "--ignored")["removed"] == ["s"] and not repo.call("runs")["runs"]


def test_a_worktree_goes_once_its_work_is_merged(project):
    folder = project.start(PLAIN)["cwd"]
    head = commit(project, folder, **{"b.txt": "two\n"})
    project.complete("a")
    assert "merged into no other branch" in kept(project, "s")
    project.git("merge", head)
    assert project.call("prune", "s")["removed"] == ["s"]
    assert not (project.root / folder).parent.exists() and project.git("branch").split() == ["*", "main"]


@pytest.mark.parametrize("fault", ["damaged", "set back", "driven", "used"])
def test_what_keeps_a_run(project, fault):
    project.start(SCRIPT)
    earlier = project.ledger.read_bytes()
    project.verb("next", "--exec")
    if fault == "used":
        project.write("other.yaml", "inputs: {feature: string}\nnodes: [{id: a, instruction: x}]")
        project.call("init", "--slug", "t", "--workflow", "other.yaml", "--input", "feature=s")
    elif fault != "driven":
        project.ledger.write_bytes(earlier if fault == "set back" else earlier.replace(b"running", b"done"))
    with drivers.take(Project(str(project.root)), "s" if fault == "driven" else "t"):
        said = kept(project, "--older-than", "0")
    words = {"damaged": "cannot be read", "set back": "record", "driven": "still working", "used": "`t` refers"}
    assert words[fault] in said and project.ledger.exists()


def test_a_call_that_fails_midway_can_be_sent_again(project):
    project.start(SCRIPT, "--exec")
    unlink = os.unlink

    def fail_at_the_ledger(path, **options):
        if path == str(project.ledger):
            raise PermissionError(13, "Permission denied", path)
        unlink(path, **options)

    with mock.patch("os.unlink", fail_at_the_ledger):
        project.call("prune", "s", code=3)
    assert project.call("prune", "s")["removed"] == ["s"]


def test_bad_arguments_remove_nothing(project):
    project.start(SCRIPT, "--exec")
    assert project.call("prune", "s", "t", code=3)["error"]["code"] == "no_run"
    project.call("prune", "--older-than", "a month", code=2)
    assert project.ledger.exists()


def test_a_fork_goes_on_and_verifies_without_its_source(project):
    project.start(SCRIPT.replace("}]", ", next: b}, {id: b, type: script, run: 'true', binds: tree}]"), "--exec")
    project.verb("fork", "--step", "b", "--as", "f")
    assert project.call("prune", "s")["removed"] == ["s"]
    assert project.call("next", "--slug", "f", "--exec")["action"] == "done"
    assert project.raw("verify", "--slug", "f").code == 0
