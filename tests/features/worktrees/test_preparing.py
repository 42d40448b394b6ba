"""What a new worktree is given, and what `clean` may remove of it."""

import pytest
from checkouts import EACH, PLAIN, commit, finish, isolated, kept, notices, start_tasks, tip

from harness import at

IGNORED = {".gitignore": ".env\n*.log\ndeps/\nnode_modules/\n__pycache__/\n"}


def test_the_config_gives_copy_and_setup_and_a_workflow_overrides_them(project):
    commit(project, ".", **IGNORED, **{".env": "A=1", "web/.env": "B=2", ".env.example": "A="})
    project.write(".env.example", "my edit")
    project.write(
        "maestro.config.yaml", "repos: {shop: {copy: ['**/.env*', absent], commands: {setup: cat .env >> s.log}}}"
    )
    cwd = project.root / project.start(PLAIN, "--exec")["cwd"]
    project.fail("a")
    project.git("clean", "-fdx", ".maestro/local")
    project.verb("next")
    assert [(cwd / name).read_text() for name in ("s.log", "web/.env", ".env.example")] == ["A=1", "B=2", "A="]
    cwd = project.root / project.start(isolated("{copy: [], setup: ''}"), "--force")["cwd"]
    assert not (cwd / ".env").exists() and not (cwd / "s.log").exists()


def test_a_failed_setup_fails_the_step_and_runs_again(project):
    setup = "echo try >> tries.log; echo $((6*7)); test $(wc -l < tries.log) = 3"
    gate = project.start(isolated(f"{{setup: '{setup}'}}"), "--exec")
    assert "`setup` exited with 1" in gate["prompt"] and gate["prompt"].endswith("\n42")
    assert "`setup`" not in at(project.answer(gate, "retry", "--exec"), "a", "run_agent")["prompt"]
    assert project.complete("a")["action"] == "done" and kept(project) == []


def test_setup_sees_the_work_that_an_item_depends_on_and_is_inherited(project):
    project.write("tasks.yaml", EACH)
    outer = "nodes: [{id: feature, type: subworkflow, workflow: tasks.yaml, isolate: {setup: ls > seen}}]"
    for task, agent in zip("ab", project.start(outer, "--exec")["agents"]):
        project.git("-C", agent["cwd"], "mv", "a.txt", "c.txt")
        project.git("-C", agent["cwd"], "commit", "--message", task)
        last = finish(project, task)
    assert (project.root / at(last, "feature/p[c]/do")["cwd"] / "seen").read_text().split() == ["c.txt", "seen"]


def test_only_ignored_files_are_copied_and_none_gets_committed(project):
    project.write(".env", "TOKEN=1")
    gate = project.start(isolated("{copy: .env}"))
    assert "It does not ignore .env" in gate["prompt"]
    project.write(".git/info/exclude", ".env\n")
    cwd = project.answer(gate, "retry")["cwd"]
    project.git("-C", cwd, "add", "--force", ".env")
    assert ".env came into" in project.complete("a", code=4)["error"]["message"]
    commit(project, cwd)
    project.git("-C", cwd, "rm", "--cached", ".env")
    commit(project, cwd)
    project.complete("a", code=4)
    project.git("-C", cwd, "reset", "main")
    assert project.complete("a")["action"] == "done"


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ({"node_modules/x/i.js": "1", "pkg/__pycache__/m.pyc": "1", "deps/__pycache__/m.pyc": "1"}, None),
        ({"results.log": "hours of work"}, "results.log"),
        ({".env": "A=2"}, ".env"),
        ({"deps/mine": "1"}, "deps"),
    ],
)
def test_clean_removes_unasked_only_what_can_be_made_again(project, written, named, keeping):
    commit(project, ".", **IGNORED, **{".env": "A=1"})
    cwd = project.start(isolated("{copy: .env, setup: mkdir deps && touch deps/lib}"), "--exec")["cwd"]
    project.complete("a")
    for name, text in written.items():
        project.write(f"{cwd}/{name}", text)
    reasons = kept(project, "--dry-run")
    assert reasons == kept(project) and [reason.rpartition(": ")[2] for reason in reasons] == ([named] if named else [])
    assert (project.root / cwd).exists() == bool(named)
    assert kept(project, "--ignored") == [] and not (project.root / cwd).exists()


def test_a_dry_run_knows_of_a_locked_worktree(project):
    project.git("worktree", "lock", project.start(PLAIN)["cwd"])
    project.complete("a")
    assert kept(project, "--dry-run") == kept(project) == ["it is locked, until `git worktree unlock`"]


@pytest.fixture
def with_submodule(project):
    """`lib`, with `lib/deep` in it. Their origins are out of reach."""
    for name in ("deep", "lib"):
        project.git("init", f"../{name}")
        commit(project, f"../{name}", file=name)
    allow = ("-c", "protocol.file.allow=always")
    project.git("-C", "../lib", *allow, "submodule", "add", project.root.parent / "deep")
    commit(project, "../lib")
    project.git(*allow, "submodule", "add", project.root.parent / "lib")
    project.git(*allow, "submodule", "update", "--init", "--recursive")
    commit(project, ".")
    for name in ("deep", "lib"):
        (project.root.parent / name).rename(project.root.parent / f"{name}-moved")
    return project


def test_submodules_are_there_and_not_in_the_way_of_clean(with_submodule, keeping):
    project = with_submodule
    cwd = project.start(PLAIN)["cwd"]
    assert (project.root / cwd / "lib/deep/file").read_text() == "deep" and not project.git("-C", cwd, "status", "-s")
    project.complete("a")
    project.write(f"{cwd}/lib/deep/file", "stashed")
    project.git("-C", f"{cwd}/lib/deep", "stash")
    assert kept(project) == ["its submodule lib/deep has commits that are nowhere else"]
    project.git("-C", f"{cwd}/lib/deep", "stash", "drop")
    assert kept(project, "--dry-run") == kept(project) == [] and (project.root / "lib/deep/file").exists()


def test_a_submodule_follows_the_merges(with_submodule):
    project = with_submodule
    folders = start_tasks(project)
    moved = commit(project, f"{folders['a']}/lib", file="newer")
    for task in "ab":
        commit(project, folders[task], **{task: task})
        last = finish(project, task)
    assert (project.root / at(last, "feature/p[c]/do")["cwd"] / "lib/file").read_text() == "newer"
    assert tip(project, "feature/s:lib") == moved


def test_a_submodule_that_the_checkout_lacks_is_named(with_submodule):
    with_submodule.git("submodule", "deinit", "--force", "lib")
    assert "empty in the worktrees, as in your checkout: lib." in notices(with_submodule.start(PLAIN))
