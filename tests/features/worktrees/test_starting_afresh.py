"""`reset --all` and `init --force`: new worktrees from a new base, and the old work kept."""

import shutil
from unittest.mock import Mock

import pytest
from checkouts import PLAIN, commit, isolated, kept, notices, tip

from harness import Repo, clone_of
from maestroctl.core.run import engine

NAMED = isolated("{branch: work}")
EITHER_WAY = pytest.mark.parametrize("afresh", [("reset", "--all"), ("init", "--force")], ids=["reset", "init"])


def files_on(project, branch):
    return set(project.git("ls-tree", "--name-only", branch).split()) - {".maestro", "w.yaml", "a.txt", ".gitignore"}


@EITHER_WAY
@pytest.mark.parametrize(("workflow", "branch"), [(PLAIN, "maestro/s/a-old-1"), (NAMED, "work-old-1")])
def test_it_starts_from_todays_base_and_keeps_all_of_the_old_work(project, afresh, workflow, branch):
    old = project.start(workflow)["cwd"]
    commit(project, old, committed="1")
    project.write(f"{old}/uncommitted", "2")
    base = commit(project, ".", newer="3")
    action = project.verb(*afresh)
    assert action["cwd"] != old and project.git("-C", action["cwd"], "rev-parse", "HEAD").strip() == base
    assert files_on(project, branch) == {"committed", "uncommitted"} and f"the branch {branch}." in notices(action)
    assert [row["commit"] for row in project.status()["worktrees"]] == [base] and project.verb("verify")["ok"]
    assert kept(project) == ["its commits are merged into no other branch", "its run is running"]
    commit(project, action["cwd"], second="4")
    third = project.verb(*afresh)
    assert third["cwd"] not in (old, action["cwd"]) and not (project.root / third["cwd"] / "second").exists()
    assert files_on(project, branch) == {"committed", "uncommitted"}


@EITHER_WAY
@pytest.mark.parametrize("worktree_is_lost", [False, True])
def test_a_branch_from_before_the_run_goes_back_to_where_it_was(project, afresh, worktree_is_lost):
    found = commit(project, ".", theirs="1")
    project.git("branch", "work")
    project.git("reset", "--hard", "HEAD^")
    commit(project, project.start(NAMED)["cwd"], ours="2")
    project.complete("a")
    if worktree_is_lost:
        project.git("clean", "-ffdx", ".maestro/local")
    project.verb(*afresh)
    assert tip(project, "work") == found and files_on(project, "work-old-1") == {"theirs", "ours"}


def test_what_other_runs_did_on_the_branch_stays_there(project):
    commit(project, project.start(NAMED)["cwd"], first="1")
    project.complete("a")
    later = project.call("init", "--slug", "t", "--workflow", "w.yaml")
    commit(project, later["cwd"], second="2")
    later = project.call("reset", "--slug", "t", "--all")
    assert files_on(project, "work") == {"first"}
    commit(project, later["cwd"], third="3")
    project.answer(later, "{}")
    assert "work stays as it is" in notices(project.verb("reset", "--all"))
    assert files_on(project, "work") == {"first", "third"}


def test_the_next_stage_may_take_a_finished_runs_slug_and_branch(project):
    done = commit(project, project.start(NAMED)["cwd"], built="1")
    project.complete("a")
    project.write("next.yaml", NAMED)
    action = project.verb("init", "--force", "--workflow", "next.yaml")
    assert tip(project, "work") == done and (project.root / action["cwd"] / "built").exists()


def test_a_pushed_copy_of_the_old_work_is_not_taken_up_again(project):
    project.git("remote", "add", "origin", "nowhere")
    project.git("update-ref", "refs/remotes/origin/work", commit(project, project.start(NAMED)["cwd"], old="1"))
    project.verb("reset", "--all")
    assert tip(project, "work") == tip(project, "main")


def test_a_refusal_sets_nothing_aside(project, keeping):
    cwd = project.start("inputs: {n: {type: number, default: 1}}\n" + NAMED)["cwd"]
    done = commit(project, cwd, old="1")
    project.complete("a")
    project.verb("reset", "--all", "--input", "n=x", code=3)
    project.git("-C", cwd, "switch", "--detach")
    project.git("switch", "work")
    assert "work is checked out in" in project.verb("reset", "--all", code=3)["error"]["message"]
    assert tip(project, "work") == done and "old" not in project.git("branch")


def test_a_branch_whose_setup_failed_is_made_again_too(project):
    project.start(isolated("{branch: work, setup: test -f mended}"), "--exec")
    base = commit(project, ".", mended="1")
    assert project.verb("reset", "--all", "--exec")["action"] == "run_agent" and tip(project, "work") == base


def test_a_copied_file_stays_out_of_the_kept_work(project):
    commit(project, ".", **{".gitignore": ".env\n", ".env": "TOKEN=1"})
    cwd = project.start(isolated("{branch: work, copy: .env}"))["cwd"]
    project.write(f"{cwd}/.gitignore", "")
    project.write(f"{cwd}/new", "1")
    project.verb("reset", "--all")
    assert files_on(project, "work-old-1") == {"new"}


@EITHER_WAY
def test_another_clone_sets_its_own_old_work_aside(project, tmp_path, afresh):
    project.start(NAMED)
    commit(project, ".")
    clone = clone_of(project, tmp_path / "clone")
    commit(clone, clone.verb("init")["cwd"], old="1")
    project.verb(*afresh)
    commit(project, ".")
    clone.git("pull", "--ff-only")
    action = clone.verb("next")
    assert not (clone.root / action["cwd"] / "old").exists() and files_on(clone, "work-old-1") == {"old"}


def test_if_the_new_start_is_not_saved_the_run_goes_on_with_its_work(project, monkeypatch):
    cwd = project.start(NAMED)["cwd"]
    project.write(f"{cwd}/uncommitted", "1")
    with monkeypatch.context() as patch:
        patch.setattr(engine, "_settle", Mock(side_effect=KeyboardInterrupt))
        project.verb("reset", "--all", code=130)
    assert project.verb("next")["cwd"] == cwd
    commit(project, cwd, more="2")
    project.complete("a")
    assert files_on(project, "work") == {"uncommitted", "more"}


def test_in_a_copy_of_the_project_the_original_is_left_alone(project, tmp_path):
    cwd = project.start(NAMED)["cwd"]
    head = commit(project, cwd, old="1")
    copy = Repo(tmp_path / "copy")
    shutil.copytree(project.root, copy.root, dirs_exist_ok=True)
    copy.verb("reset", "--all")
    assert tip(copy, "work-old-1") == head and project.git("-C", cwd, "branch", "--show-current") == "work\n"
