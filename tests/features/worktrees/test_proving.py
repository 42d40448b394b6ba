"""`commands --prove`."""

import json
import sys

import pytest

TESTS = """import os, unittest
class T(unittest.TestCase):
    def test_plain(self): pass
    @unittest.skipUnless(os.path.exists(".env"), "no settings")
    def test_with_settings(self): pass
"""
UNITTEST = f"{sys.executable} -B -m unittest"


@pytest.fixture
def prove(project):
    for path, text in {"test_a.py": TESTS, ".gitignore": ".env\n", "src/cart/__init__.py": ""}.items():
        project.write(path, text)
        project.git("add", path)
    project.git("commit", "-m", "Test")

    def call(code, copy=(), env=(), **commands):
        project.write("maestro.config.yaml", json.dumps({"repos": {"app": {"commands": commands, "copy": copy}}}))
        reply = project.call("commands", "--prove", code=code, **dict(env))
        assert len(project.git("worktree", "list").splitlines()) == 1
        return reply

    return call


def test_tests_that_only_the_checkout_runs_are_named_with_the_cure(project, prove):
    project.write(".env", "")
    reply = prove(1, test=UNITTEST)
    assert reply["tests"] == {"worktree": "1 passed, 1 skipped", "checkout": "2 passed"}
    assert "test_with_settings" in reply["problems"][0] and "lacks .env" in reply["summary"]
    assert prove(0, copy=[".env"], test=UNITTEST)["tests"]["worktree"] == "2 passed"


def test_tests_that_are_not_committed_yet_are_no_problem(project, prove):
    project.write("test_b.py", TESTS)
    assert "differs from the commit, in test_b.py" in prove(0, test=UNITTEST)["summary"]


def test_each_failure_is_told_and_only_the_tests_run_in_the_checkout(project, prove):
    reply = prove(
        1, setup="touch made", lint="echo 2 > a.txt", typecheck=f"{sys.executable} -m no_mypy; no-tsc", test=UNITTEST
    )
    lacking, changing = reply["problems"]
    assert "It lacks no-tsc, no_mypy" in lacking and "changes tracked files" in changing
    assert not (project.root / "made").exists() and (project.root / "a.txt").read_text() == "one\n"
    assert prove(1, setup="false", test=UNITTEST)["tests"] == {}


def test_who_is_sent_to_the_config_is_told_to_keep_the_detected_commands(project, prove):
    project.write("Makefile", "test:\n\tfalse\n")
    project.git("add", "Makefile")
    project.git("commit", "-m", "Make")
    assert "detect-stack --write` first" in prove(1)["summary"]
    assert "detect-stack" not in prove(1, test="false")["summary"]


def test_a_python_that_imports_the_checkout_is_found_out(project, prove, tmp_path):
    python = {"PYTHONPATH": str(project.root / "src")}  # which is led to the worktree
    prove(0, env=python, test="python3 -m unittest")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(f"import sys; sys.path.append({python['PYTHONPATH']!r})")
    reply = prove(1, env={"PYTHONPATH": str(tmp_path / "site")}, test="python3 -m unittest")
    assert f"imports cart from {project.root}/src/cart" in reply["summary"]


def test_no_check_passes_on_the_commands_of_only_some_manifests(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.write("web/package.json", '{"scripts": {"test": "false"},}')
    project.git("add", "Makefile", "web")
    project.git("commit", "-m", "Add a broken manifest")
    folder = project.start("nodes: [{id: a, instruction: x, isolate: worktree}]")["cwd"]
    for words, cwd in ((["commands"], "."), (["worktree", "check"], "."), (["worktree", "check"], folder)):
        refusal = project.raw(*words, cwd=cwd)
        assert refusal.code == 3 and "web/package.json" in refusal.stdout + refusal.stderr
    project.call("detect-stack", "--write")
    assert project.call("commands")["commands"] == {"test": "make test"}
