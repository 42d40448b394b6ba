"""A worktree's branch, and git as people have it set up."""

import os
import signal
import time

import pytest
from checkouts import PLAIN, commit, finish, isolated, kept, notices, start_tasks, tip

from harness import MAESTROCTL, at

NAMED = isolated("{branch: work}")


@pytest.mark.parametrize(
    "leave", [("switch", "--create", "mine"), ("switch", "--detach"), ("branch", "--move", "mine")]
)
def test_commits_made_off_the_branch_are_brought_onto_it(project, leave, keeping):
    cwd = project.start(NAMED)["cwd"]
    project.git("-C", cwd, *leave)
    head = commit(project, cwd, new="1")
    assert "It is now on work too" in notices(project.complete("a"))
    assert tip(project, "work") == head and project.git("-C", cwd, "branch", "--show-current") == "work\n"


@pytest.mark.parametrize("start", ["main", "work^"], ids=["another's commits", "diverged"])
def test_a_result_is_refused_while_that_would_take_a_choice(project, start):
    cwd = project.start(NAMED)["cwd"]
    if start == "main":
        commit(project, ".", unrelated="1")
    else:
        commit(project, cwd, first="1")
    before = tip(project, "work")
    project.git("-C", cwd, "switch", "--detach", start)
    head = commit(project, cwd, new="1")
    assert "git switch work" in project.complete("a", code=4)["error"]["message"] and tip(project, "work") == before
    project.git("-C", cwd, "switch", "work")
    project.git("-C", cwd, "cherry-pick", head)
    assert project.complete("a")["action"] == "done" and project.verb("verify")["ok"]


def test_a_script_that_leaves_the_branch_fails(project):
    run = "git switch -q --orphan other && git commit -q --allow-empty -m x"
    gate = project.start(f"nodes: [{{id: a, type: script, isolate: worktree, run: {run}}}]", "--exec")
    assert "has left its branch for the branch other" in gate["prompt"] and project.verb("verify")["ok"]


def test_tasks_are_merged_into_the_branch_though_its_worktree_was_detached(project):
    folders = start_tasks(project)
    outer = next(row["path"] for row in project.status()["worktrees"] if row["branch"] == "feature/s")
    project.git("-C", outer, "switch", "--detach")
    head = commit(project, folders["a"], a="1")
    finish(project, "a")
    assert tip(project, "feature/s") == head


@pytest.mark.parametrize("isolate", ["{branch: work}", "{base: work}"])
def test_a_branch_that_only_a_remote_has_is_built_on(project, isolate):
    project.git("remote", "add", "origin", "nowhere")
    project.git("update-ref", "refs/remotes/origin/work", commit(project, ".", theirs="1"))
    project.git("reset", "--hard", "HEAD^")
    assert (project.root / project.start(isolated(isolate))["cwd"] / "theirs").exists()


def test_remotes_that_disagree_are_named(project):
    for remote in ("one", "two"):
        project.git("remote", "add", remote, "nowhere")
        project.git("update-ref", f"refs/remotes/{remote}/work", commit(project, "."))
    assert "one and two have different branches work" in project.start(NAMED)["prompt"]


@pytest.mark.parametrize("ref", ["heads/maestro", "heads/maestro/s", "remotes/origin/maestro"])
def test_a_branch_named_maestro_is_no_obstacle(project, ref):
    project.git("update-ref", f"refs/{ref}", "HEAD")
    project.start(PLAIN)
    project.complete("a")
    assert project.status()["worktrees"][0]["branch"] == "maestroctl/s/a" and project.verb("verify")["ok"]
    assert kept(project) == [] and "maestroctl/" not in project.git("branch")


def test_the_persons_config_does_not_change_the_merges(project):
    for setting in ("merge.ff only", "branch.feature/s.mergeOptions --squash", "color.ui always", "merge.autoStash 1"):
        project.git("config", *setting.split())
    folders = start_tasks(project)
    for task in "abc":
        commit(project, folders[task], **{task: task})
        folders["c"] = finish(project, task).get("cwd")
    assert project.git("ls-tree", "--name-only", "feature/s").split() == ["a", "a.txt", "b", "c"]


def test_a_refusal_of_safe_directory_is_named_with_gits_cure(project):
    distrust = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    assert "--add safe.directory" in project.start(PLAIN, **distrust)["prompt"]
    assert "safe.directory" in str(project.call("doctor", "--json", code=1, **distrust)["findings"])
    assert project.call("map", "plan", code=3, **distrust)["error"]["code"] == "git_failed"


def test_what_git_cannot_read_is_not_taken_for_clean(project):
    folder = start_tasks(project)["a"]
    project.write(f".git/worktrees/{os.path.basename(folder)}/index", "damaged")
    failure = project.call("worktree", "merge", cwd=folder, code=3)["error"]
    assert failure["code"] == "git_failed" and "index" in failure["message"]


def test_in_a_hook_only_the_persons_checkout_has_the_commits_index(project):
    project.write(
        "w.yaml",
        """
        nodes:
          - {id: a, type: script, isolate: worktree, run: echo x > x && git add x && git commit -qnm x, next: b}
          - {id: b, type: script, run: git diff --cached --name-only > .git/seen}
        """,
    )
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{' '.join(MAESTROCTL)} init --slug s --workflow w.yaml --exec")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    project.write("a.txt", "two\n")
    project.git("commit", "--all", "--message", "Mine")
    changed = [project.git("show", "--format=", "--name-only", commit) for commit in ("HEAD", "maestro/s/a")]
    assert changed == ["a.txt\n", "x\n"] and (project.root / ".git/seen").read_text() == "a.txt\n"


@pytest.mark.parametrize("flags", ["-fdx", "-ffdx"])
def test_a_run_goes_on_after_git_clean(project, flags):
    folders = start_tasks(project)
    commit(project, folders["b"], b="b")
    project.fail("feature/p[b]/do")
    project.git("-C", folders["b"], "commit", "--amend", "--message", "Amended")
    commit(project, folders["a"], a="a")
    project.git("clean", flags, "--exclude=*.yaml")
    assert ("is made again" in notices(finish(project, "a"))) == (flags == "-ffdx")
    at(finish(project, "b"), "feature/p[c]/do")
    assert project.git("ls-tree", "--name-only", "feature/s").split() == ["a", "a.txt", "b"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("during", ["checkout", "setup"])
def test_an_interrupted_making_does_not_spoil_the_next_call(project, number, during):
    began = project.root / ".git/began"
    once_slow = f"test -e {began} || {{ touch {began}; sleep 2; }}"
    commit(project, ".", **{".gitattributes": "a.txt filter=slow\n"})
    project.git("config", "filter.slow.smudge", f"{once_slow}; cat" if during == "checkout" else "cat")
    project.write("w.yaml", isolated(f"{{setup: '{once_slow}; cp a.txt ready'}}"))
    with project.spawn("init", "--slug", "s", "--workflow", "w.yaml", "--exec") as engine:
        while not began.exists() and engine.poll() is None:
            time.sleep(0.01)
        engine.send_signal(number)
    cwd = project.root / project.verb("init", "--workflow", "w.yaml", "--exec")["cwd"]
    assert (cwd / "ready").read_text() == "one\n" and sorted(os.listdir(cwd.parent)) == [cwd.name, f"{cwd.name}.json"]


def test_a_commit_that_was_left_on_a_detached_head_gets_a_branch(project):
    folder = project.start(PLAIN)["cwd"]
    project.git("-C", folder, "checkout", "--detach")
    stray = commit(project, folder, **{"x.txt": "work"})
    project.git("-C", folder, "checkout", "-")
    name = f"maestro/s/a-detached-{stray[:8]}"
    assert name in notices(project.complete("a"))
    project.call("clean")
    assert tip(project, name) == stray
