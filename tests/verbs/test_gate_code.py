"""What a gate shows of the code and its tests."""

import re
import shutil

import pytest

from harness import at, clone_of

BOUND = """
nodes:
  - {id: build, instruction: x, next: g, KEYS}
  - {id: g, type: gate, binds: tree, options: [{id: ok, to: end}, {id: again, to: build}]}
"""


@pytest.fixture
def repo(repo):
    repo.write("app.py", "one\n")
    repo.git("init", "-q")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "first")
    return repo


def start(repo, keys="retries: 0", workflow=BOUND):
    repo.write("w.yaml", workflow.replace("KEYS", keys))
    repo.git("add", "w.yaml")
    repo.git("commit", "-qm", "The workflow")
    return repo.verb("init", "--workflow", "w.yaml", "--exec")


def shown(action):
    """Each section's lines by its kind, once it is sure that the prompt has them too."""
    assert all(f"  {line}" in action["prompt"] for section in action["shows"] for line in section["lines"])
    return {each["kind"]: [re.sub(" +", " ", line) for line in each["lines"]] for each in action["shows"]}


def test_the_change_counts_from_the_start_of_the_run_and_a_later_round_shows_what_is_new(repo):
    start(repo)
    repo.write("app.py", "two\n")
    repo.git("commit", "-qam", "A worker's commit")
    repo.write("new.py", "a\nb\n")
    totals = "2 files changed, 3 insertions(+), 1 deletion(-)"
    first = shown(repo.complete("build"))["code"]
    assert first[:3] == [totals, "app.py | 2 +-", "new.py | 2 ++"] and first[5:7] == ["-one", "+two"]
    repo.choose("g", "again")
    command = f"To read it: git diff {repo.git('rev-parse', 'HEAD^')[:12]} (which lacks any untracked file)"
    assert shown(repo.complete("build")) == {"code": [totals, command, *first[1:3]], "since": ["none"]}
    repo.choose("g", "again")
    repo.write("new.py", "a\n-- c\n")
    since = shown(repo.complete("build"))["since"]
    assert since[1:] == ["new.py | 2 +-", "diff --git a/new.py b/new.py", "@@ -1,2 +1,2 @@", " a", "-b", "+-- c"]


def test_no_change_is_said_to_be_none(repo):
    start(repo)
    assert shown(repo.complete("build")) == {"code": ["none"]}


def test_a_worktree_shows_its_branch_and_what_is_not_on_it(repo):

    repo.write("inner.yaml", BOUND.replace(", KEYS", ""))
    folder = start(repo, workflow="nodes: [{id: w, type: subworkflow, workflow: inner.yaml, isolate: worktree}]")["cwd"]
    repo.write(f"{folder}/app.py", "two\n")
    repo.git("-C", folder, "commit", "-qam", "Work")
    repo.write(f"{folder}/left.py", "out\n")
    sections = shown(repo.complete("w/build"))
    assert re.match("2 files changed.*, on the branch maestro/", sections["code"][0])
    assert sections["uncommitted"] == ["left.py"]


def test_files_that_a_person_accepted_are_named(repo):
    start(repo, "writes: [docs/**]")
    repo.write("app.py", "two\n")
    assert shown(repo.complete("build", "--accept", "app.py"))["accepted"] == ["app.py (at `build`)"]


def test_the_writes_gate_shows_the_difference_but_no_settings(repo):
    repo.write(".env", "DB_PASSWORD=the-former-secret\n")
    start(repo, "writes: false")
    repo.write("app.py", "two\n")
    repo.write(".env", "A=1\n")
    gate = repo.fail("build")
    assert gate["synthesized"] == "writes" and {"-one", "+two"} <= {*shown(gate)["difference"]}
    assert ".env (its text is not shown)" in gate["prompt"] and "former" not in gate["prompt"]


def test_the_stale_gate_shows_the_difference_and_the_next_look_has_it_too(repo):
    start(repo)
    repo.complete("build")
    repo.choose("g", "again")
    repo.complete("build")
    repo.write("app.py", "two\n")
    hold = repo.verb("next")
    assert hold["synthesized"] == "stale" and shown(hold)["difference"][-2:] == ["-one", "+two"]
    assert shown(at(repo.choose("g", "redo"), "g"))["since"][-2:] == ["-one", "+two"]


def test_another_clone_shows_the_change_and_says_so_where_it_cannot(repo, tmp_path):
    start(repo)
    repo.write("app.py", "two\n")
    gate = repo.complete("build")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Work")
    assert shown(clone_of(repo, tmp_path / "clone").verb("next")) == shown(gate)
    repo.write("app.py", "three\n")
    repo.choose("g", "redo")
    shutil.rmtree(repo.root / ".maestro/local/trees")
    repo.write("app.py", "four\n")
    assert shown(repo.verb("next"))["difference"][0].startswith("It cannot be shown: this clone does not have")


def test_a_gate_shows_the_tests_on_its_way_and_not_those_of_a_branch_beside_it(repo):
    workflow = """
    nodes:
      - {id: first, type: script, run: "true", tests: any, next: p}
      - id: p
        type: parallel
        for_each: [a, b]
        steps:
          - {id: own, type: script, run: "true", tests: any, next: g}
          - {id: g, type: gate, options: [{id: ok, to: end}]}
    """
    gate = start(repo, workflow=workflow)
    lines = shown(gate)["tests"]  # of the branch whose script has ended first
    assert [line.split(":")[0] for line in lines] == ["first", gate["step"].replace("/g", "/own")]
    assert all("only the exit code is known" in line.lower() for line in lines)
