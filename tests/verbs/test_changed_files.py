"""`validate` when a tool, and not a person, names the files: `--changed`, and the real pre-commit."""

import json
import subprocess
import sys

import pytest

from oracles import build_tools

HOME = ".maestro/workflows"
GOOD = "nodes: [{id: a, instruction: Work}]"
BAD = "nodes: [{id: a, instruction: Work, next: b}]"
NEEDY = "inputs: {topic: {required: true}}\nnodes: [{id: a, instruction: 'Work on ${inputs.topic}'}]"
CALLER = "nodes: [{id: a, type: subworkflow, workflow: lib/child.yaml, label: '${config.name}'}]"


@pytest.fixture
def project(repo):
    """A sound caller and its child are committed, among other YAML files. A broken draft is not."""
    repo.write(f"{HOME}/caller.yaml", CALLER)
    repo.write(f"{HOME}/caller.test.yaml", "workflow: caller.yaml\ncases: [{name: ends, expect: {status: done}}]")
    repo.write("lib/child.yaml", GOOD)
    repo.write("maestro.config.yaml", "name: x")
    repo.write("compose.yaml", "services: {}")
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "--no-verify", "--message", "Start")
    repo.write(f"{HOME}/draft.yaml", BAD)
    return repo


def reported(repo, *args):
    """How many workflows were checked, and the file and rule of each finding."""
    report = repo.raw("validate", "--format", "json", *args).json
    return report["files"], [(finding["file"].split("/")[-1], finding["rule"]) for finding in report["findings"]]


def test_a_named_test_file_is_passed_over(project):
    assert reported(project, f"{HOME}/caller.test.yaml", f"{HOME}/caller.yaml") == (1, [])
    assert project.call("validate", f"{HOME}/caller.test.yaml")["files"] == 0
    assert reported(project, "absent.test.yaml") == (0, [("absent.test.yaml", "file")])


def test_the_named_config_stands_for_the_projects_workflows(project):
    assert reported(project, "maestro.config.yaml") == (2, [("draft.yaml", "unknown-target")])


@pytest.mark.parametrize("files", [[], ["compose.yaml"], [f"{HOME}/caller.test.yaml"], ["gone.yaml"], [".git/HEAD"]])
def test_a_change_that_no_workflow_reads_checks_nothing(project, files):
    assert reported(project, "--changed", *files) == (0, [])


def test_a_changed_workflow_is_checked(project):
    assert reported(project, "--changed", f"{HOME}/draft.yaml") == (1, [("draft.yaml", "unknown-target")])


@pytest.mark.parametrize(
    ("text", "finding"),
    [(NEEDY, ("caller.yaml", "subworkflow-input")), (b" " * (2**23 + 1), ("child.yaml", "file"))],
    ids=["new input", "too large to read"],
)
def test_a_changed_subworkflow_is_checked_through_its_callers(project, text, finding):
    project.write("lib/child.yaml", text)
    assert reported(project, "--changed", "lib/child.yaml") == (1, [finding])


def test_a_changed_config_is_checked_through_every_workflow(project):
    project.write("maestro.config.yaml", "other: x")
    assert ("caller.yaml", "unknown-config") in reported(project, "--changed", "maestro.config.yaml")[1]


def test_a_staged_move_counts_as_a_change(project):
    project.git("mv", "lib/child.yaml", "lib/moved.yaml")
    assert reported(project, "--changed", "lib/moved.yaml") == (1, [("caller.yaml", "subworkflow")])


def test_a_change_is_seen_through_a_link(project):
    project.write("lib/real.yaml", BAD)
    (project.root / HOME / "link.yaml").symlink_to("../../lib/real.yaml")
    assert reported(project, "--changed", "lib/real.yaml") == (1, [("link.yaml", "unknown-target")])


def test_a_folder_says_where_the_workflows_are(project):
    project.write("flows/w.yaml", BAD)
    assert reported(project, "--changed", "flows", "flows/w.yaml") == (1, [("w.yaml", "unknown-target")])
    assert reported(project, "--changed", "flwos", "flows/w.yaml") == (0, [("flwos", "file")])


@pytest.mark.parametrize("flags", [[], ["--changed", "w.yaml"]])
def test_a_project_without_workflows_is_no_pass(repo, flags):
    (repo.root / HOME).rmdir()
    assert HOME in repo.call("validate", *flags, code=3)["error"]["message"]


@pytest.fixture
def hooked(project, source, tmp_path_factory, monkeypatch):
    """Installs a hook from this project's repository. Gives a function that commits, and returns any complaint."""
    pytest.importorskip("pre_commit")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.getbasetemp() / "pre-commit"))
    monkeypatch.setenv("PYTHONPATH", build_tools())
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads this one backwards
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.invalid")

    def commit():
        outcome = project.shell("git -c commit.gpgsign=false commit --all --message Change")
        assert "Maestro" in outcome.stderr and ("Failed" in outcome.stderr) == bool(outcome.code), outcome
        return outcome.stderr if outcome.code else ""

    def install(**hook):
        revision = project.git("-C", source, "rev-parse", "HEAD").strip()
        config = {"repos": [{"repo": str(source), "rev": revision, "hooks": [hook]}]}
        project.write(".pre-commit-config.yaml", json.dumps(config))
        project.git("add", ".pre-commit-config.yaml")
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project.root, check=True)
        return commit

    return install


def test_the_validate_hook(project, hooked):
    commit = hooked(id="maestro-validate")
    project.write(f"{HOME}/caller.test.yaml", "cases: []")
    assert commit() == ""
    project.git("add", f"{HOME}/draft.yaml")
    assert f"{HOME}/draft.yaml:1:42: error: " in commit()
    project.write(f"{HOME}/draft.yaml", GOOD)
    assert commit() == ""
    project.write("lib/child.yaml", NEEDY)
    assert "needs the input `topic`" in commit()
    (project.root / "lib/child.yaml").unlink()
    assert "there is no workflow `lib/child.yaml`" in commit()


def test_the_validate_hook_takes_arguments(project, hooked):
    commit = hooked(id="maestro-validate", args=["--strict", HOME])
    (project.root / HOME / "draft.yaml").unlink()
    project.write("maestro.config.yaml", "name: y")
    assert commit() == ""
    project.write("maestro.config.yaml", "other: y")
    assert "[unknown-config]" in commit()


def test_the_test_hook(project, hooked):
    commit = hooked(id="maestro-test")
    project.write(f"{HOME}/draft.yaml", GOOD)
    project.write(f"{HOME}/draft.test.yaml", "workflow: draft.yaml\ncases: [{name: ends, expect: {status: failed}}]")
    project.git("add", HOME)
    assert "FAILED ends" in commit()
    project.write(f"{HOME}/draft.test.yaml", "workflow: draft.yaml\ncases: [{name: ends}]")
    assert commit() == ""
