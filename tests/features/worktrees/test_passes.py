"""A command that has passed on some code is not run on it again in the same run."""

import json
import os
import sys

import pytest
from checkouts import PLAIN

from harness import CHECKOUT

TEST = "import unittest\nclass T(unittest.TestCase):\n def test_it(self): pass\n"
TWO = "nodes: [{id: p, type: parallel, isolate: worktree, for_each: [a, b], steps: [{id: x, instruction: x}]}]"


@pytest.fixture
def check(project, tmp_path):
    """Check in a folder, and give the names of the commands that really ran."""
    log = tmp_path / "ran"
    project.write("test_a.py", TEST)
    project.write(".gitignore", "ready\n.env\ncodebase\n")
    project.git("add", "test_a.py", ".gitignore")
    project.git("commit", "-m", "Test")

    def call(folder, *words, env=(), **changed):
        given = {"setup": "touch ready", "build": "true", "lint": "true", "test": f"{sys.executable} -B -m unittest"}
        commands = {name: f"echo {name} >> {log}; {text}" for name, text in {**given, **changed}.items()}
        log.write_text("")
        call.reply = project.raw(
            "worktree", "check", "--commands", json.dumps(commands), *words, cwd=folder, **dict(env)
        )
        return " ".join(log.read_text().split())

    return call


def test_a_pass_is_reused_with_its_results_until_something_changes(project, check):
    project.write(".env", "A=1")
    folder = project.start("nodes: [{id: a, instruction: x, isolate: {copy: [.env]}}]")["cwd"]
    assert check(folder) == "setup build lint test"
    assert check(folder) == ""
    reply = json.loads(check.reply.stdout)
    assert (reply["reused"], reply["tests"]["test"]["tests_passed"]) == (["build", "lint", "test"], 1)
    assert check(folder, "--again") == "setup build lint test"
    assert check(folder, lint=":") == "build lint"
    assert check(folder, build=":") == "build lint test"
    assert check(folder, build=":", setup="touch ready # too") == "setup build lint test"
    check(folder)
    assert check(folder, env={"PYTEST_ADDOPTS": "-k one"}) == "build lint test"
    project.write(f"{folder}/.env", "A=2")
    assert check(folder) == "build lint test"
    project.write(f"{folder}/a.txt", "two\n")
    project.git("-C", folder, "commit", "-am", "Two")
    assert check(folder) == "setup build lint test"


def test_a_failure_is_never_reused_and_takes_a_pass_back(project, check, tmp_path):
    folder, lint = project.start(PLAIN)["cwd"], f"test ! -e {tmp_path}/broken"
    check(folder, lint=lint)
    (tmp_path / "broken").touch()
    check(folder, "--again", lint=lint)
    assert check(folder, lint=lint) == "build lint" and check.reply.code == 1
    for _ in range(2):
        assert "lint" in check(folder, lint="echo 2 > a.txt") and check.reply.code == 1


def test_another_worktree_is_set_up_and_built_but_not_tested_again(project, check):
    first, second = (each["cwd"] for each in project.start(TWO)["agents"])
    assert (check(first), check(second)) == ("setup build lint test", "setup build")


def test_a_pass_that_is_owed_to_an_ignored_file_is_none_in_another_worktree(project, check):
    first, second = (each["cwd"] for each in project.start(TWO)["agents"])
    project.write(f"{first}/.env", "A=1")
    assert check(first, lint="test -e .env") and not check(first, lint="test -e .env") and check.reply.code == 0
    assert check(second, lint="test -e .env") == "setup build lint test" and check.reply.code == 1


def test_a_pass_in_one_repository_is_none_in_another(project, check):
    for name in ("api", "web"):
        project.git("clone", ".", f"codebase/{name}")
    each = TWO.replace("isolate: worktree", "isolate: {repo: 'codebase/${item}'}").replace("[a, b]", "[api, web]")
    assert [check(agent["cwd"]) for agent in project.start(each)["agents"]] == ["setup build lint test"] * 2


def test_a_change_to_another_repository_makes_a_pass_stale(project, check):
    for name in ("api", "web"):
        project.git("clone", ".", f"codebase/{name}")
    folder = project.start("nodes: [{id: a, instruction: x, isolate: {repo: codebase/web}}]")["cwd"]
    assert check(folder) and not check(folder)
    project.write("codebase/api/a.txt", "two\n")
    assert check(folder) == "build lint test"


def test_a_packs_commands_are_reused_in_one_run_and_still_give_a_step_its_results(project, check, tmp_path):
    commands = {
        "test": f"echo test >> {tmp_path}/ran; {sys.executable} -B -m unittest",
        "hook": f"echo hook >> {tmp_path}/ran",
    }
    program = (
        "from maestroctl.features.worktrees.commands import run_commands; "
        f"run_commands({commands!r}, '.', {str(tmp_path / 'logs')!r}, tests=['test'])"
    )
    script = {"type": "script", "run": [sys.executable, "-c", program]}
    nodes = [{"id": "a", **script, "next": "b"}, {"id": "b", **script, "tests": {"passed": "test_it"}}]
    assert project.start(json.dumps({"nodes": nodes}), "--exec", PYTHONPATH=str(CHECKOUT))["action"] == "done"
    assert (tmp_path / "ran").read_text().split() == ["test", "hook", "hook"]


@pytest.mark.parametrize(
    "file", ["node_modules/a/index.js", "web/node_modules/b/index.js", "env/lib/python3.8/site-packages/a/b.py", ".env"]
)
def test_a_pass_ends_with_the_packages_that_it_ran_on(project, check, file):
    project.write(".git/info/exclude", "node_modules\nenv\n")
    first, second = (each["cwd"] for each in project.start(TWO)["agents"])
    setup = f"mkdir -p env $(dirname {file}); touch env/pyvenv.cfg; echo 1 > {file}"
    lint = f"mkdir -p node_modules/.cache; touch node_modules/.cache/$$; grep 1 {file}"
    ran = [check(folder, setup=setup, lint=lint) for folder in (first, first, second)]
    assert ran == ["setup build lint test", "", "setup build"]
    for folder in (second, first):
        project.write(f"{folder}/{file}", "2\n")
        assert "lint" in check(folder, setup=setup, lint=lint) and check.reply.code == 1
        project.write(f"{folder}/{file}", "1\n")
        check(folder, setup=setup, lint=lint)


@pytest.mark.parametrize("place", ["py/bin", "py/lib/python3.8/site-packages", "py/lib/node_modules"])
@pytest.mark.parametrize("is_on_path", [True, False])
def test_a_pass_ends_with_an_install_outside_the_project(project, check, tmp_path, place, is_on_path):
    (tmp_path / place).mkdir(parents=True)
    os.utime(tmp_path / place, (0, 0))
    folder, programs = project.start(PLAIN)["cwd"], f"{tmp_path}/py/bin"
    given = {"env": {"PATH": f"{programs}:{os.environ['PATH']}"}} if is_on_path else {"lint": f": {programs}/lint"}
    assert check(folder, **given) and not check(folder, **given)
    (tmp_path / place / "new").touch()
    assert "lint" in check(folder, **given)


def test_a_command_whose_secret_was_redacted_is_not_run(project, check):
    folder = project.start(PLAIN)["cwd"]
    assert check(folder, lint=": [SHOP_TOKEN]", env={"SHOP_TOKEN": "vermilion-4471-otter"}) == ""
    assert "in place of a secret" in check.reply.stdout + check.reply.stderr
