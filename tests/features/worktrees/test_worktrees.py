"""Worktrees that the engine makes, with real git."""

import os
import shutil
from pathlib import Path

import pytest
from checkouts import EACH, PLAIN, commit, finish, kept, start_tasks

from harness import Repo, at, clone_of, workers

ALONE = """
    nodes:
      - id: a
        instruction: On ${worktree.branch}.
        isolate: worktree
        artifact: [a.txt, "${run.dir}/note.md"]
        check: {run: [test, -f, a.txt, -a, -f, "${run.dir}/note.md"]}
        next: b
      - {id: b, type: script, run: [echo, "${steps.a.worktree.commit}"], cwd: "${steps.a.worktree.path}"}
"""


def test_prompts_artifacts_checks_and_later_steps_use_it(project):
    project.write("a.txt", "my uncommitted edit")
    action = project.start(ALONE)
    cwd = action["cwd"]
    assert cwd.startswith(".maestro/local/worktrees/s/") and (project.root / cwd / "a.txt").read_text() == "one\n"
    assert action["artifacts"] == [f"{cwd}/a.txt", ".maestro/runs/s/note.md"]
    assert str(project.root / cwd) in action["prompt"] and "On maestro/s/a." in action["prompt"]
    project.write(".maestro/runs/s/note.md", "A note")
    head = commit(project, cwd, **{"a.txt": "two\n"})
    check = project.complete("a")
    assert check["cwd"] == cwd and project.shell(f"cd {cwd} && {' '.join(check['argv'])}").code == 0
    later = project.answer(check, "", "--exit-code", "0")
    assert (later["argv"], later["cwd"]) == (["echo", head], cwd)
    assert project.call("status", "--slug", "s", "--json", cwd=cwd)["worktrees"][0]["commit"] == head
    assert (project.root / "a.txt").read_text() == "my uncommitted edit" and project.verb("verify")["ok"]


def test_it_may_name_its_repository_branch_and_base(project):
    project.write(".gitignore", "codebase/")
    project.git("init", "codebase/api")
    first = commit(project, "codebase/api", v="1")
    commit(project, "codebase/api", v="2")
    isolate = f"{{repo: 'codebase/${{item}}', branch: 'feature/${{item}}', base: '{first}'}}"
    steps = "[{id: a, instruction: x}]"
    action = project.start(f"nodes: [{{id: p, type: parallel, for_each: [api], isolate: {isolate}, steps: {steps}}}]")
    assert (project.root / action["cwd"] / "v").read_text() == "1"
    project.complete("p[api]/a")
    facts = {"repo": "codebase/api", "path": action["cwd"], "branch": "feature/api", "base": first, "commit": first}
    assert project.status()["steps"]["p"]["outputs"]["results"][0]["worktree"] == facts


def test_a_retry_and_a_later_lap_find_their_work_and_other_runs_never_do(project):
    cwd = project.start(PLAIN)["cwd"]
    assert project.fail("a")["cwd"] == project.verb("reset", "--step", "a")["cwd"] == cwd
    others = [project.call("init", "--slug", "t", "--workflow", "w.yaml"), project.verb("init", "--force")]
    assert len({cwd, *(action["cwd"] for action in others)}) == 3


def test_a_root_below_gits_top_level_works_in_the_same_subfolder(project):
    commit(project, "app", **{"w.yaml": PLAIN})
    action = project.call("--root", "app", "init", "--slug", "s", "--workflow", "w.yaml")
    assert (project.root / "app" / action["cwd"] / "w.yaml").exists()


@pytest.mark.parametrize(
    ("isolate", "said"),
    [
        ("{base: nowhere}", "no commit `nowhere`"),
        ("{base: --help}", "no commit `--help`"),
        ("{branch: 'a b'}", "cannot be the name of a git branch"),
        ("{branch: main}", "main is checked out in"),
        ("{repo: absent}", "absent is no git repository"),
        ("{repo: .maestro}", ".maestro is no git repository"),
        ("{repo: ../up}", "must be inside the project"),
    ],
)
def test_what_git_cannot_do_fails_the_step_with_the_cause(project, isolate, said):
    failed = project.start(PLAIN.replace("worktree", isolate))
    assert failed["synthesized"] == "fail" and said in failed["prompt"]
    assert project.verb("verify")["ok"]


def test_a_repository_needs_a_commit(repo):
    assert "no git repository" in repo.start(PLAIN)["prompt"]
    repo.git("init")
    assert "has no commit" in repo.choose("a", "retry")["prompt"]
    commit(repo, ".")
    at(repo.choose("a", "retry"), "a", "run_agent")


def test_a_read_only_git_folder_is_named_with_its_cure(project, monkeypatch):
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != ".git" and access(path, mode))
    assert f"--add-dir {project.root}/.git" in project.start(PLAIN)["prompt"]


def test_two_branches_never_share_one(project):
    isolated = "for_each: [a, b], isolate: {branch: same}, steps: [{id: x, instruction: x}]"
    project.start(f"nodes: [{{id: p, type: parallel, {isolated}}}]")
    assert "another branch is working on same" in project.status()["steps"]["p[b]/x"]["reason"]


TWO_STEPS = (
    "nodes: [{id: a, instruction: x, isolate: {branch: w}, next: b}, {id: b, instruction: x, isolate: {branch: w}}]"
)


def test_another_clone_rebuilds_it_or_says_what_to_push(project, tmp_path):
    cwd = project.start(TWO_STEPS)["cwd"]
    commit(project, cwd, done="yes")
    project.complete("a")
    commit(project, ".")
    clone = clone_of(project, tmp_path / "clone", "--single-branch")
    assert "`git push origin w`" in clone.verb("init", code=3)["error"]["message"]
    assert clone.status()["cursors"] == ["b"]
    clone.git("fetch", "origin", "w:refs/remotes/origin/w")
    assert clone.verb("init")["cwd"] == cwd and (clone.root / cwd / "done").exists()
    commit(clone, cwd, more="yes")
    clone.fail("b")
    commit(clone, ".")
    project.git("pull", "--ff-only", clone.root, "main")
    project.verb("next", code=3)
    project.git("fetch", clone.root, "w")
    assert project.verb("next")["cwd"] == cwd and (project.root / cwd / "more").exists()


@pytest.mark.parametrize("lost", [".maestro/local", "FOLDER", "FOLDER.json"])
def test_it_is_rebuilt_after_a_loss(project, lost):
    cwd = project.start(PLAIN)["cwd"]
    commit(project, cwd, done="yes")
    path = project.root / lost.replace("FOLDER", cwd)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert (project.root / project.verb("next")["cwd"] / "done").exists()


def test_a_copied_project_works_in_its_own_repository(project, tmp_path):
    cwd = project.start(PLAIN)["cwd"]
    copy = Repo(tmp_path / "copy")
    shutil.copytree(project.root, copy.root, dirs_exist_ok=True)
    copy.verb("next")
    head = commit(copy, cwd, done="yes")
    assert copy.git("rev-parse", "maestro/s/a").strip() == head != project.git("rev-parse", "maestro/s/a").strip()


def test_tasks_are_merged_in_dependency_order(project):
    folders = start_tasks(project)
    for task in "ab":
        commit(project, folders[task], **{task: task})
        last = finish(project, task)
    assert {"a", "b"} <= set(os.listdir(project.root / last["cwd"]))
    commit(project, last["cwd"], c="c")
    assert finish(project, "c")["action"] == "done"
    assert project.git("ls-tree", "--name-only", "feature/s").split() == ["a", "a.txt", "b", "c"]
    assert project.git("rev-parse", "feature/s").strip() in {row["commit"] for row in project.status()["worktrees"]}
    assert project.git("ls-tree", "--name-only", "main").split() == ["a.txt"] and project.verb("verify")["ok"]


def test_without_merge_steps_an_item_still_starts_from_its_dependencies(project):
    agents = project.start(EACH.replace(", next: merge}, {id: merge, type: subworkflow, workflow: merge", ""))["agents"]
    for task, agent in zip("ab", agents):
        commit(project, agent["cwd"], **{task: task})
        last = project.complete(agent["step"])
    assert {"a", "b"} <= set(os.listdir(project.root / last["cwd"]))


def conflict(project, ours, theirs):
    folders = start_tasks(project)
    commit(project, folders["a"], **{"a.txt": theirs})
    commit(project, folders["b"], **{"a.txt": ours})
    finish(project, "a")
    return at(finish(project, "b"), "feature/p[b]/merge/settle")


def test_a_conflict_goes_to_an_agent_and_then_to_a_person(project):
    settle = conflict(project, "b\n", "a\n")
    assert "conflicts in: a.txt" in settle["prompt"]
    commit(project, settle["cwd"])  # with its markers
    again = project.answer(settle, "{}")
    assert "conflict markers are left in: a.txt" in again["prompt"]
    stuck = at(project.answer(again, "{}"), "feature/p[b]/merge/stuck", "ask_gate")
    assert settle["cwd"] in stuck["prompt"] and project.git("show", "feature/s:a.txt") == "a\n"
    commit(project, settle["cwd"], **{"a.txt": "a\nb\n"})
    assert workers(project.answer(stuck, "merge")) == ["feature/p[c]/do"]
    assert project.git("show", "feature/s:a.txt") == "a\nb\n"


def test_an_edited_file_concludes_the_merge(project):
    settle = conflict(project, "b\n", "a\n")
    project.write(f"{settle['cwd']}/a.txt", "a and b\n")
    assert workers(project.answer(settle, "{}")) == ["feature/p[c]/do"]


def test_a_binary_conflict_is_never_settled_by_default(project):
    settle = conflict(project, b"\0b", b"\0a")
    assert "`git add` or `git rm`: a.txt" in project.answer(settle, "{}")["prompt"]


def test_uncommitted_work_is_not_merged_past(project):
    project.write(f"{start_tasks(project)['a']}/new.py", "forgotten")
    assert "commit or remove these first: new.py" in finish(project, "a")["prompt"]
    project.call("worktree", "merge", code=3)


def test_clean_keeps_running_uncommitted_and_unmerged_work(project):
    cwd = project.start(PLAIN)["cwd"]
    assert kept(project) == ["its run is running"]
    project.write(f"{cwd}/new.py", "work")
    project.complete("a")
    assert kept(project) == ["it has uncommitted changes"]
    head = commit(project, cwd)
    project.git("update-ref", "refs/remotes/origin/maestro/s/a", head)
    assert kept(project) == ["its commits are merged into no other branch"]
    project.git("merge", "--ff-only", head)
    assert project.call("clean", "--dry-run")["removed"] == [cwd] and (project.root / cwd).exists()
    assert project.call("clean", "--slug", "s")["removed"] == [cwd] and not (project.root / cwd).exists()
    assert "maestro/" not in project.git("branch")
    project.call("clean", "--slug", "t", code=3)


def test_clean_removes_merged_tasks_and_keeps_the_feature_that_holds_them(project, keeping):
    folders = start_tasks(project)
    for task in "abc":
        commit(project, folders[task], **{task: task})
        folders["c"] = finish(project, task).get("cwd")
    report = project.call("clean")
    assert (len(report["removed"]), [row["branch"] for row in report["kept"]]) == (3, ["feature/s"])
    assert (project.root / project.verb("reset", "--step", "feature/p[c]/do")["cwd"] / "c").exists()


SHARED = "nodes: [{id: a, instruction: x, isolate: {branch: shared}}]"


def test_a_finished_run_hands_its_branch_on_and_takes_it_back(project):
    first = project.start(SHARED)["cwd"]
    later = ("--slug", "later")
    gate = project.call("init", *later, "--workflow", "w.yaml")
    assert "the run `s` is still working on shared" in gate["prompt"]
    project.write(f"{first}/draft.txt", "unsaved\n")
    project.complete("a")
    gate = project.answer(gate, "retry")
    assert "has uncommitted work on shared" in gate["prompt"]
    commit(project, first)
    action = project.answer(gate, "retry")
    tip = commit(project, action["cwd"], **{"b.txt": "two\n"})
    project.answer(action, "{}")
    assert project.verb("reset", "--step", "a")["cwd"] == first
    assert project.git("-C", first, "rev-parse", "HEAD", "--abbrev-ref", "HEAD").split() == [tip, "shared"]
