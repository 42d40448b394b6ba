"""`worktree check`, `commit` and `show`, and the runner under them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from checkouts import PLAIN, commit, tip

from harness import CHECKOUT
from maestroctl.errors import Usage
from maestroctl.features.worktrees.commands import run_commands
from maestroctl.features.worktrees.commands import test_endings as endings_of


def configure(project, **commands):
    project.write("maestro.config.yaml", json.dumps({"repos": {"app": {"commands": commands}}}))


def test_the_runner_gives_each_result_and_stops_where_it_is_told(tmp_path):
    commands = {"a": "echo $WORD; echo oops >&2; exit 2", "b": ["touch", "a b"], "c": "sleep 30", "d": "true"}
    options = {"folder": str(tmp_path), "logs": str(tmp_path / "logs"), "env": {"WORD": "hello"}, "timeout": 0.5}
    a, b, c = run_commands(commands, stop_after=["c"], **options)
    assert (a["failure"], a["tail"], b["failure"]) == ("exited with 2", ["hello", "oops"], None)
    assert "timed out" in c["failure"] and (tmp_path / "a b").exists()
    assert len(run_commands(commands, **options)) == 1 and not Path(b["log"]).exists()
    for unfit in ({"../x": "true"}, {"a": " "}, {"a": []}, {"a": 3}):
        with pytest.raises(Usage):
            run_commands(unfit, **options)


def test_a_second_run_never_overlaps_what_a_killed_one_left(tmp_path):
    slow = "trap 'sleep 0.3; echo first >> order; exit' TERM; kill -9 $CALLER; sleep 30 & wait"
    program = (
        "import os; from maestroctl.features.worktrees.commands import run_commands; "
        f"run_commands({{'a': {slow!r}}}, {str(tmp_path)!r}, {str(tmp_path)!r}, env={{'CALLER': str(os.getpid())}})"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=CHECKOUT).returncode == -9
    run_commands({"a": "echo second >> order"}, str(tmp_path), str(tmp_path))
    assert (tmp_path / "order").read_text().split() == ["first", "second"]


def test_in_a_checkout_the_commands_run_in_order_and_nothing_is_undone(project):
    configure(project, test="echo test >> a.txt", lint="echo lint >> a.txt; echo bad; false", build=True, e2e="false")
    failed = project.raw("worktree", "check")
    assert failed.code == 1 and "in app, `lint` exited with 1" in failed.stderr and "bad\n" in failed.stderr
    assert (project.root / "a.txt").read_text().split() == ["one", "lint", "test"]
    assert project.call("worktree", "check", "build")["commands"] == {"build": "true"}
    given = {"a": "test -f $MAESTRO_REPO_APP/built", "build": "test -f ready && touch built", "setup": "touch ready"}
    assert project.call("worktree", "check", "--commands", json.dumps(given))["ok"]


@pytest.mark.parametrize(
    ("commands", "names"), [({}, []), ({"test": "true"}, ["tset"]), ({"build": "true", "tests": "false"}, [])]
)
def test_a_check_of_nothing_does_not_pass(project, commands, names):
    configure(project, **commands)
    assert not project.call("worktree", "check", *names, code=3)["ok"]


def test_in_a_worktree_only_a_clean_commit_passes(project):
    configure(project, setup="echo >> $OUT; touch made", test="test -f made && touch litter")
    count = project.root.parent / "setups"
    folder = project.start(PLAIN, "--exec", OUT=str(count))["cwd"]
    here = {"cwd": folder, "OUT": str(count)}
    project.write(f"{folder}/a.txt", "two\n")
    project.write(f"{folder}/__pycache__/a.pyc", "")
    assert "only a commit can be checked" in project.raw("worktree", "check", **here).stderr
    assert project.call("worktree", "show", folder)["uncommitted"] == ["a.txt"]
    (project.root / folder / "__pycache__/a.pyc").unlink()
    head = project.call("worktree", "commit", "--message", "Two", "--require-new", **here)["commit"]
    assert project.call("worktree", "check", **here)["commit"] == head != tip(project, "main")
    assert not (project.root / folder / "litter").exists()
    spoiled = project.raw("worktree", "check", "--commands", '{"format": "echo 3 > a.txt"}', **here)
    assert spoiled.code == 1 and "change tracked files" in spoiled.stderr
    shown = project.call("worktree", "show", **here)
    assert (shown["commit"], shown["uncommitted"], shown["slug"]) == (head, [], "s")


@pytest.mark.parametrize(
    "edit", ["git rm -q --cached .gitignore", ": > .gitignore", "echo 2 > .maestro/runs/old/notes"]
)
def test_an_edit_that_a_command_makes_is_undone_before_its_litter_goes(project, edit):
    project.write(".gitignore", "kept\n")
    project.write(".maestro/runs/old/notes", "1\n")
    project.git("add", ".gitignore", ".maestro/runs/old/notes")
    project.git("commit", "-m", "More")
    folder = project.start(PLAIN)["cwd"]
    spoiled = project.raw(
        "worktree", "check", "--commands", json.dumps({"a": f"touch kept litter; {edit}"}), cwd=folder
    )
    assert spoiled.code == 1 and "change tracked files" in spoiled.stderr
    assert project.git("-C", folder, "status", "--short", "--ignored") == "!! kept\n"


def test_a_loose_cache_file_is_nobodys_work(project):
    folder = project.start(PLAIN)["cwd"]
    project.write(f"{folder}/.DS_Store", "")
    assert project.call("worktree", "commit", "--message", "None", cwd=folder)["commit"] == tip(project, "main")
    project.write(f"{folder}/.a.txt.swp", "not saved yet")
    refused = project.raw("worktree", "check", "--commands", '{"build": "true"}', cwd=folder)
    assert refused.code == 1 and refused.stderr.startswith(".a.txt.swp\n")


def test_work_that_is_hidden_from_git_is_not_checked(project):
    folder = project.start("nodes: [{id: a, instruction: x, isolate: worktree, writes: false}]")["cwd"]
    project.git("-C", folder, "update-index", "--assume-unchanged", "a.txt")
    for path, text in {f"{folder}/a.txt": "two\n", f"{folder}/b.txt": "", ".git/info/exclude": "b.txt\n"}.items():
        project.write(path, text)
    refused = project.raw("worktree", "check", "--commands", '{"build": "true"}', cwd=folder)
    assert refused.code == 1 and refused.stderr.startswith("a.txt\nb.txt\n")


def test_the_results_of_a_failed_check_can_be_kept_and_looked_up_by_file(project, tmp_path):
    for file, body in (("test_a.py", "pass"), ("test_b.py", "self.fail()")):
        project.write(file, f"import unittest\nclass T(unittest.TestCase):\n def test_it(self): {body}\n")
    configure(project, test=f"{sys.executable} -B -m unittest")
    assert project.raw("worktree", "check", "--reports", tmp_path / "kept").code == 1
    files = (None, "test_a.py", "test_c.py")
    endings = [endings_of(str(tmp_path / "kept/test.json"), "test_it", file) for file in files]
    assert endings == [["failed", "passed"], ["passed"], []]


def test_commit_adds_no_new_file_and_works_in_no_checkout(project):
    folder = project.start(PLAIN)["cwd"]
    words = ["worktree", "commit", "--message", "Work", "--require-new"]
    assert project.call(*words, code=3)["error"]["code"] == "no_worktree"
    assert "has no new commit" in project.raw(*words, cwd=folder).stderr
    project.write(f"{folder}/.env", "KEY=1")
    assert "these new files are not committed" in project.raw(*words, cwd=folder).stderr
    head = commit(project, folder)
    assert project.call(*words, cwd=folder)["commit"] == head
    assert project.call(*words, "--since", "nope", cwd=folder, code=3)["error"]["code"] == "no_commit"


def test_as_checks_they_send_an_agent_back_until_its_commit_passes(project):
    configure(project, build=True, test="grep two a.txt || { echo no two here; false; }")
    checks = [
        {"run": ["maestroctl", "worktree", "commit", "--message", "Work", "--require-new"]},
        {"run": ["maestroctl", "worktree", "check", "--commands", "${config.repos.app.commands}"]},
    ]
    node = {"id": "a", "instruction": "x", "isolate": "worktree", "check": checks}
    folder = project.start(json.dumps({"nodes": [node]}), "--exec")["cwd"]
    assert "has no new commit" in project.complete("a", "--exec")["prompt"]
    project.write(f"{folder}/a.txt", "three\n")
    assert "no two here" in project.complete("a", "--exec")["prompt"]
    project.write(f"{folder}/a.txt", "two\n")
    assert project.complete("a", "--exec")["action"] == "done"
    outputs = project.status()["steps"]["a"]["outputs"]
    assert outputs["commit"] == tip(project, outputs["branch"])


def test_with_no_config_the_commands_are_those_of_the_base_whatever_a_worker_edits(project):
    project.write("Makefile", "lint:\n\t@false\nbuild:\n\t@true\nsetup:\n\tpip install x\n")
    project.git("add", "Makefile")
    project.git("commit", "-m", "Make")
    folder = project.start(PLAIN)["cwd"]
    for place in (folder, "."):
        project.write(f"{place}/Makefile", "build:\n\t@true\n")
        project.git("-C", place, "commit", "-am", "Drop the linter")
    told = project.call("commands", cwd=folder)
    assert (told["source"], told["commands"]) == ("detected", {"build": "make build", "lint": "make lint"})
    assert "`lint` exited with 2" in project.raw("worktree", "check", cwd=folder).stderr
    assert project.call("commands")["commands"] == {"build": "make build"}
    configure(project, lint="")
    assert project.call("worktree", "check", cwd=folder)["source"] == "detected"
    configure(project, test="true")
    assert project.call("commands", cwd=folder)["commands"] == {"test": "true"}


def test_a_detected_setup_is_for_worktrees_and_never_for_the_persons_checkout(project):
    project.write("api/requirements.txt", "pytest\n")
    project.write("api/test_a.py", "")
    project.git("add", "api")
    project.git("commit", "-m", "Api")
    assert "python3 -m venv .venv" in json.dumps(project.start(PLAIN))
    here = project.call("commands", "--here")["commands"]
    assert "setup" not in here and here["test"] == "(cd api && python3 -m pytest)"
    project.write("api/venv/bin/python", "")
    assert project.call("commands", "test", "--here")["commands"] == {"test": "(cd api && venv/bin/python -m pytest)"}
    lack = project.call("commands", "lint", code=3)["error"]
    assert lack["code"] == "no_commands" and "detect-stack --write` first" in lack["hint"]
    configure(project, test="true")
    lack = project.call("commands", "lint", code=3)["error"]
    assert "detect" not in lack["message"] + lack["hint"]


BUILD = """
    echo "[INFO] Running $1"
    mkdir -p target/surefire-reports
    echo "<testsuite><testcase classname='C' name='$1'/></testsuite>" > target/surefire-reports/TEST-$1.xml
    for _ in 1 2 3 4 5 6 7 8; do [ "$(ls target/surefire-reports | wc -l)" -lt 2 ] && sleep 0.1; done; true
"""
COUNT = f"""
    import json, sys
    sys.path.insert(0, {str(CHECKOUT)!r})
    from maestroctl.features.worktrees.commands import run_commands
    own = sys.argv[1]
    [result] = run_commands({{"test": ["sh", "build.sh", own]}}, ".", f".maestro/local/{{own}}", tests=["test"])
    print(json.dumps({{"passed": result["tests"]["tests_passed"]}}))
"""


def test_commands_of_scripts_side_by_side_are_not_given_each_others_reports(repo):
    for name, text in {"pom.xml": "<project/>", "build.sh": BUILD, "count.py": COUNT}.items():
        repo.write(name, text)
    script = {"id": "t", "type": "script", "run": [sys.executable, "count.py", "${item}"], "outputs": ["passed"]}
    repo.start(json.dumps({"nodes": [{"id": "p", "type": "parallel", "for_each": ["a", "b"], "steps": [script]}]}))
    assert repo.verb("next", "--exec")["action"] == "done"
    assert [repo.status()["steps"][f"p[{item}]/t"]["outputs"]["passed"] for item in "ab"] == [1, 1]
