"""The project's own copy of the engine, its launchers and the wrapper, run as a teammate would after a clone."""

import json
import os
import shlex
import sys

import pytest

from harness import Repo, at

ENGINE = "python3 .maestro/engine/maestroctl.py"
FLOW = "nodes: [{id: a, instruction: Work., next: g}, {id: g, type: gate, options: [{id: ok, to: end}]}]"


@pytest.fixture(autouse=True)
def _this_python_is_python3(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}")
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def clone(repo, tmp_path):
    repo.git("init")
    repo.write(".maestro/workflows/w.yaml", FLOW)
    repo.call("install", "claude-code", "codex", "--hooks", "--json")
    repo.git("add", ".")
    repo.git("commit", "--message", "Install")
    copy = Repo(tmp_path.resolve() / "a teammate's clone")
    copy.git("init")
    copy.git("pull", str(repo.root))
    return copy


def test_a_clone_runs_a_workflow_with_nothing_installed(clone):
    work = clone.shell(f"{ENGINE} init --slug s --workflow w").json
    assert work["reply"].startswith(f"{ENGINE} complete --slug s ")
    gate = at(clone.shell(work["reply"], "{}").json, "g", "ask_gate")
    assert clone.shell(gate["reply"], "ok").json["action"] == "done"


def test_running_it_leaves_git_clean(clone):
    assert clone.shell("./maestro validate").code == 0
    assert list(clone.root.glob(".maestro/engine/maestroctl/**/*.pyc"))
    assert clone.git("status", "--porcelain") == ""


def test_a_reply_works_from_the_folder_that_it_was_served_in(clone):
    clone.write("deep/er/x", "")
    work = clone.shell("cd deep/er && ../../maestro init --slug s --workflow w").json
    assert shlex.split(work["reply"])[:2] == ["python3", str(clone.root / ".maestro/engine/maestroctl.py")]
    at(clone.shell(f"cd deep/er && {work['reply']}", "{}").json, "g")


@pytest.mark.parametrize("hook", ["stop", "guard"])
@pytest.mark.parametrize(
    ("body", "printed"),
    [
        ("print(root)", True),
        ("print(root); raise SystemExit(2)", False),
        ("1 / 0", False),
        ("not python at all", False),
    ],
)
def test_a_hook_launcher_passes_the_root_and_always_exits_0(clone, hook, body, printed):
    clone.write(".maestro/engine/maestroctl/hooks/__init__.py", "")
    clone.write(f".maestro/engine/maestroctl/hooks/{hook}.py", f"def main(root):\n    {body}\n")
    outcome = clone.shell(f"cd / && python3 {shlex.quote(str(clone.root))}/.maestro/engine/{hook}_hook.py")
    assert (outcome.code, outcome.stderr) == (0, "")
    assert not printed or outcome.stdout == f"{clone.root}\n"


def test_the_wrapper_adds_a_host_and_restores_a_file_from_the_copy_alone(clone):
    skill = clone.root / ".claude/skills/maestro/SKILL.md"
    skill.unlink()
    report = json.loads(clone.shell("./maestro install cursor --json").stdout)
    assert (report["hosts"], report["hooks"]) == (["claude-code", "codex", "cursor"], True)
    assert clone.git("status", "--porcelain") == " M .maestro/workflow-manifest.json\n?? .cursor/\n"
