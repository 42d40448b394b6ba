"""The project's own copy of the engine, its launchers and the wrapper, run as a teammate would after a clone."""

import json
import shlex
import sys

import pytest

from harness import Repo, at
from installs import unpack_with_bytecode
from maestroctl.features.install import package, unpack

ENGINE = "python3 .maestro/engine/maestroctl.py"
FLOW = "nodes: [{id: a, instruction: Work., next: g}, {id: g, type: gate, options: [{id: ok, to: end}]}]"


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("origin"))
    repo.git("init")
    repo.write(".maestro/workflows/w.yaml", FLOW)
    repo.call("install", "claude-code", "codex", "--hooks", "--json")
    repo.git("add", ".")
    repo.git("commit", "--message", "Install")
    return repo


@pytest.fixture
def fresh_clone(origin, tmp_path):
    copy = Repo(tmp_path.resolve() / "a teammate's clone")
    copy.git("init")
    copy.git("pull", str(origin.root))
    return copy


@pytest.fixture
def clone(fresh_clone):
    unpack_with_bytecode(fresh_clone)
    return fresh_clone


def test_a_clone_runs_a_workflow_with_nothing_installed(fresh_clone):
    work = fresh_clone.shell(f"{ENGINE} init --slug s --workflow w").json
    assert work["reply"].startswith(f"{ENGINE} complete --slug s ")
    gate = at(fresh_clone.shell(work["reply"], "{}").json, "g", "ask_gate")
    assert fresh_clone.shell(gate["reply"], "ok").json["action"] == "done"


def test_running_it_leaves_git_clean(fresh_clone):
    assert fresh_clone.shell("./maestro validate").code == 0
    assert list(fresh_clone.root.glob(".git/maestroctl/engines/**/*.pyc"))
    assert fresh_clone.git("status", "--porcelain") == ""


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
    module = f"def main(root):\n    {body}\n".encode()
    clone.write(package.ARCHIVE, package.archive({f"maestroctl/frontends/hooks/{hook}.py": module}))
    outcome = clone.shell(f"cd / && python3 {shlex.quote(str(clone.root))}/.maestro/engine/{hook}_hook.py")
    assert (outcome.code, outcome.stderr) == (0, "")
    assert not printed or outcome.stdout == f"{clone.root}\n"


def test_the_wrapper_adds_a_host_and_restores_a_file_from_the_copy_alone(clone):
    skill = clone.root / ".claude/skills/maestro/SKILL.md"
    skill.unlink()
    report = json.loads(clone.shell("./maestro install cursor --json").stdout)
    assert (report["hosts"], report["hooks"]) == (["claude-code", "codex", "cursor"], True)
    assert clone.git("status", "--porcelain") == " M .maestro/workflow-manifest.json\n?? .cursor/\n"


def test_a_reply_names_this_python_if_python3_is_another(clone, programs):
    (programs / "python3").unlink()
    work = clone.shell(f"{shlex.quote(sys.executable)} .maestro/engine/maestroctl.py init --slug s --workflow w").json
    at(clone.shell(work["reply"], "{}").json, "g")


def test_a_script_step_and_the_shipped_workflows_use_the_copy(clone):
    clone.write("s.yaml", "nodes: [{id: a, type: script, run: [maestroctl, validate, fix]}]")
    (clone.root / ".maestro/workflows/fix.yaml").unlink()
    assert clone.shell("./maestro init --slug s --workflow s.yaml --exec").json["action"] == "done"


def test_the_launcher_imports_no_more_than_the_package_does(clone):
    clone.shell(f"{ENGINE} init --slug s --workflow w")

    def imported(words):
        return {
            row.split("|")[-1].strip() for row in clone.shell(f"python3 -S -X importtime {words}").stderr.splitlines()
        }

    loaded = imported(".maestro/engine/maestroctl.py next --slug s") - imported("-c 'import __future__, gc, os, time'")
    assert {name for name in loaded if not name.startswith("maestroctl")} <= {"_json", "fcntl", "unpack", "zlib"}
    assert "maestroctl.verbs.drive.serve" in loaded


@pytest.mark.parametrize("words", ["", "help"])
def test_the_wrapper_lists_the_verbs(clone, words):
    outcome = clone.shell(f"./maestro {words}")
    assert outcome.code == 0 and "doctor" in outcome.stdout


def test_the_wrapper_passes_arguments_stdin_and_exit_codes_through(clone):
    clone.shell("./maestro init --slug s --workflow w --input 'slug=s'")
    clone.shell("./maestro note --slug s --text -", "a  'b' $c")
    assert clone.status()["notes"][0]["text"] == "a  'b' $c" and clone.shell("./maestro next --slug 'a b'").code == 3


def test_the_copy_installs_into_another_project(clone, tmp_path):
    other = Repo(tmp_path.resolve() / "other")
    assert other.shell(f"{shlex.quote(str(clone.root / 'maestro'))} install codex").code == 0
    assert other.shell("./maestro doctor").code == 0


def test_the_copy_does_not_vouch_for_changes_to_itself(clone):
    files = unpack.contents((clone.root / package.ARCHIVE).read_bytes())
    clone.write(package.ARCHIVE, package.archive({**files, "maestroctl/extra.py": b""}))
    assert "not as it was installed" in clone.shell("./maestro install").stdout
    assert clone.shell("./maestro doctor").code == 1


def test_doctor_finds_a_change_to_the_unpacked_engine(clone):
    assert clone.shell("./maestro doctor").code == 0
    (copy,) = unpack.copies(str(clone.root))
    clone.write(f"{copy}/maestroctl/extra.py", "")
    outcome = clone.shell("./maestro doctor")
    assert outcome.code == 1 and copy in outcome.stdout


def test_a_run_outlasts_git_clean_in_its_script(clone):
    script = "{id: a, type: script, run: [git, clean, -ffdxq, -e, .maestro/runs], next: b}"
    clone.write("s.yaml", f"nodes: [{script}, {{id: b, type: script, run: [maestroctl, validate, fix]}}]")
    clone.git("add", ".")
    assert clone.shell("./maestro init --slug s --workflow s.yaml --exec").json["action"] == "done"


def test_the_copy_uninstalls_itself(clone):
    outcome = clone.shell("./maestro uninstall")
    assert (outcome.code, outcome.stderr) == (0, "") and "Removed Maestro" in outcome.stdout
    assert not (clone.root / ".maestro/engine").exists() and unpack.copies(str(clone.root)) == []
    assert set(clone.git("ls-files").split()) - set(clone.git("ls-files", "--deleted").split()) == {
        ".maestro/knowledge.dot",
        ".maestro/workflows/w.yaml",
    }


def test_a_checkout_with_crlf_runs_as_it_is(fresh_clone):
    fresh_clone.git("config", "core.autocrlf", "true")
    fresh_clone.git("rm", "-r", "--quiet", ".")
    fresh_clone.git("reset", "--hard")
    assert b"\r\n" in (fresh_clone.root / ".maestro/engine/maestroctl.py").read_bytes()
    assert fresh_clone.shell("./maestro doctor").code == fresh_clone.shell("./maestro install --help").code == 0
    report = fresh_clone.shell("./maestro install --json").json
    assert report["changes"] == report["notes"] == []
