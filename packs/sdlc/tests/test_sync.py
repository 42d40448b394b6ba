import json
import os

import pytest
from designers import resume
from workspaces import begin, clone, commit, umbrella

from harness import Repo, at


@pytest.fixture
def origin(tmp_path):
    return begin(Repo(tmp_path / "origin"))


@pytest.fixture
def mine(origin, tmp_path):
    return clone(origin, tmp_path.resolve() / "mine")


def sync(repo, *flags):
    return resume(repo, "s", "--workflow", "workspace-sync", *flags)


def pin(repo):
    return json.loads((repo.root / ".maestro/runs/s/workspace.json").read_text())["repos"][0]


def head(repo, name="HEAD"):
    return repo.git("rev-parse", name).strip()


def test_each_repository_is_pinned_and_stays_so(repo):
    members = umbrella(repo, "api", "web")
    pinned = [head(member) for member in members]
    assert sync(repo)["action"] == "done"
    commit(members[0])
    assert [each["commit"] for each in repo.call("sdlc", "repos", "--feature", "s")["repos"]] == pinned


def test_nobody_is_asked_about_one_that_is_ahead_or_dirty(mine):
    tip = commit(mine)
    mine.write("README", "mine\n")
    pins = sync(mine)["outputs"]["pins"]
    assert "1 commit ahead of origin/main" in pins and "uncommitted changes, as in README" in pins
    assert pin(mine)["commit"] == tip and (mine.root / "README").read_text() == "mine\n"


@pytest.mark.parametrize("option", ["update", "keep"])
def test_a_person_decides_about_one_that_is_behind(origin, mine, option):
    old, new = head(mine), commit(origin, other="new\n")
    mine.write("README", "mine\n")
    gate = at(sync(mine), "behind")
    assert "1 commit behind origin/main" in gate["prompt"] and head(mine) == old
    assert mine.answer(gate, option)["action"] == "done"
    assert pin(mine)["commit"] == head(mine) == (new if option == "update" else old)
    assert (mine.root / "README").read_text() == "mine\n"


@pytest.mark.parametrize("file", ["README", "untracked", "ignored"])
def test_an_update_never_overwrites_a_file(origin, mine, file):
    old = head(mine)
    commit(origin, **{file: "theirs\n"})
    mine.write(".git/info/exclude", "ignored\n")
    mine.git("config", "merge.autoStash", "true")
    mine.write(file, "mine\n")
    gate = at(mine.answer(sync(mine), "update"), "behind")
    assert "git would not update it" in gate["prompt"] and file in gate["prompt"]
    assert (head(mine), (mine.root / file).read_text(), mine.git("stash", "list")) == (old, "mine\n", "")


def test_a_diverged_one_is_left_to_the_person(origin, mine):
    commit(origin, theirs="x")
    tip = commit(mine, ours="y")
    gate = at(mine.answer(sync(mine), "update"), "behind")
    assert "diverged from origin/main (1 ahead, 1 behind)" in gate["prompt"] and head(mine) == tip
    mine.git("merge", "--no-edit", "origin/main")
    done = mine.answer(gate, "again")
    assert pin(mine)["commit"] == head(mine) != tip and "diverged" not in done["outputs"]["pins"]


def test_a_base_that_is_not_checked_out_is_updated_in_place(origin, mine):
    mine.git("switch", "--create", "side")
    side, new = commit(mine), commit(origin, theirs="x")
    mine.write("maestro.config.yaml", "delivery: {base: main}")
    assert "another commit is checked out" in mine.answer(sync(mine), "update")["outputs"]["pins"]
    assert (pin(mine)["commit"], head(mine, "main"), head(mine)) == (new, new, side)


def test_a_detached_head_is_pinned_as_it_is(mine):
    mine.git("switch", "--detach")
    tip = commit(mine)
    assert sync(mine)["action"] == "done"
    assert (pin(mine)["commit"], pin(mine)["base"]) == (tip, "main")


def test_an_unreachable_remote_is_noted(mine):
    mine.git("remote", "set-url", "origin", str(mine.root / "secret-gone"))
    assert "it may be behind, since `git fetch origin` failed" in sync(mine)["outputs"]["pins"]
    assert "secret" not in json.dumps(pin(mine))


def test_a_remote_that_never_answers_is_given_up_and_cannot_prompt(mine):
    seen = mine.root.parent / "seen"
    mine.write("../bin/git-remote-mute", f'#!/bin/sh\necho "$GIT_TERMINAL_PROMPT" > {seen}\nexec sleep 600\n')
    (mine.root.parent / "bin/git-remote-mute").chmod(0o755)
    mine.git("remote", "set-url", "origin", "mute::nowhere")
    path = f"{mine.root.parent / 'bin'}{os.pathsep}{os.environ['PATH']}"
    reply = mine.call("sdlc", "sync", "--feature", "s", "--timeout", "2", PATH=path)
    assert "timed out after 2 s" in reply["summary"] and not reply["behind"]
    assert seen.read_text() == "0\n"


def test_a_missing_commit_or_base_is_explained_to_the_person(repo):
    repo.git("init")
    gate = at(sync(repo), "fetch", "ask_gate")
    assert gate["prompt"].endswith("has no commit. Make a first commit in it.") and '"ok"' not in gate["prompt"]
    assert [option["id"] for option in gate["options"]] == ["retry", "abort"]
    commit(repo, **{"maestro.config.yaml": "delivery: {base: nope}"})
    assert "has no branch `nope`" in repo.answer(gate, "retry")["prompt"]
