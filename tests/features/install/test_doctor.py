"""Each finding of `doctor`, and that its cure cures."""

import json
import os
import re
import shlex

import pytest
from scene import MANIFEST, flow, real_engine, role, skill


@pytest.fixture
def project(scene, programs):
    for name in ("claude", "codex"):
        (programs / name).write_text(f"#!/bin/sh\n: > '{scene.root}/a host was started'\n")
        (programs / name).chmod(0o755)
    scene.install("--hooks", "--mcp")
    return scene


def findings(project, code):
    """All but those that are fine."""
    return [each for each in project.call("doctor", "--json", code=code)["findings"] if each["level"] != "ok"]


def only(project, check, level):
    (finding,) = findings(project, code=int(level == "problem"))
    assert (finding["check"], finding["level"]) == (check, level) and finding["cure"]
    return f"{finding['message']} {finding['cure']}"


def remove(path):
    return lambda project: (project.root / path).unlink()


def edit(path, old, new):
    return lambda project: project.write(path, project.read(path).replace(old, new).encode())


def test_a_sound_install_passes_every_check_and_nothing_is_changed_or_started(project):
    before = project.files()
    report = project.call("doctor", "--json")
    checks = ["python", "git", "hosts", "hosts", "files", "settings", "workflows", "skills"]
    assert [(each["check"], each["level"]) for each in report["findings"]] == [(check, "ok") for check in checks]
    assert project.raw("doctor").stdout.endswith("\nok: 0 problems, 0 warnings\n") and project.files() == before


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (remove(".claude/skills/maestro/SKILL.md"), "Missing: .claude/skills/maestro/SKILL.md"),
        (remove("maestro"), "Missing: maestro"),
        (remove(".maestro/engine/install.sh"), "Missing: .maestro/engine/install.sh"),
        (remove(".maestro/engine/maestroctl.py"), "Missing: .maestro/engine/maestroctl.py"),
        (remove(MANIFEST), "is missing"),
        (edit(".maestro/engine/stop_hook.py", "import os", ""), "has been changed"),
        (edit(".maestro/engine/maestroctl.py", "import os", ""), "has been changed"),
        (edit("maestro", "\n", "\r\n"), "CRLF"),
        (edit(".maestro/engine/install.sh", "\n", "\r\n"), "CRLF"),
        (lambda project: (project.root / "maestro").chmod(0o644), "not executable"),
        (edit(MANIFEST, '"hooks": true', '"hooks": true, "unfinished": "install"'), "cut off"),
        (edit(".claude/settings.json", "stop_hook.py", "other.py"), "hooks.Stop is missing"),
        (remove(".codex/config.toml"), "mcp_servers.maestro is missing"),
        (lambda p: p.write(".maestro/workflows/x.yaml", flow(agent="go-reviewer")), "--pack sdlc --stack go`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_command_of_a_cure_cures(project, spoil, words):
    real_engine(project.source)
    project.install()
    spoil(project)
    said = " ".join(f"{each['message']} {each['cure']}" for each in findings(project, code=1))
    assert words in said
    assert project.shell(re.findall("Run `([^`]*)`", said)[0]).code == 0
    assert findings(project, code=0) == []


@pytest.mark.parametrize(
    ("path", "text", "check", "level", "words"),
    [
        (".gitignore", ".codex\n", "git", "warning", ".gitignore:1:.codex"),
        (".maestro/engine/maestroctl.archive", "[", "files", "problem", "git restore"),
        (MANIFEST, "{", "files", "problem", "cannot be read"),
        (".codex/hooks.json", "{", "settings", "problem", ".codex/hooks.json cannot be read"),
        (".claude/settings.local.json", '{"disableAllHooks": true}', "settings", "problem", "turns all hooks off"),
        (".mcp.json", '{"mcpServers": {"maestro": {}}}', "settings", "warning", "is not ours"),
        (".codex/skills/maestro/SKILL.md", "", "hosts", "problem", "may take it for the lead's"),
        (".maestro/workflows/x.yaml", flow(nxet="a"), "workflows", "problem", "`./maestro validate`"),
        (".maestro/workflows/x.yaml", flow(skill="absent"), "skills", "problem", ".agents/skills/absent/SKILL.md"),
        (".maestro/workflows/x.yaml", flow(agent="reveiwer"), "skills", "problem", "did you mean `reviewer`"),
        ("maestro.config.yaml", "defaults: {agent: boss}", "skills", "problem", "The role `boss`"),
        (
            ".maestro/workflows/x.yaml",
            "nodes: [{id: a, type: interview, sections: [{id: q}]}]",
            *("skills", "problem", "The role `discussant`"),
        ),
    ],
)
def test_a_finding(project, path, text, check, level, words):
    project.write(path, text)
    assert words in only(project, check, level)


def test_edits_are_fine_until_there_is_something_to_merge(project):
    project.write(".claude/agents/reviewer.md", role("reviewer", "mine"))
    edit(".claude/settings.json", '"type"', '"timeout": 5, "type"')(project)
    assert findings(project, code=0) == []
    project.ship("skills/roles/reviewer.md", role("reviewer", "v2"))
    project.install()
    assert "reviewer.md.upstream" in only(project, "files", "warning")


def test_a_halted_run(project):
    project.call("init", "--slug", "s", "--workflow", "fix")
    project.write(".maestro/workflows/fix.yaml", flow("mine"))
    assert "`./maestro rebase --slug s`" in only(project, "workflows", "warning")


def test_each_host_must_find_a_skill_or_role_where_it_looks(project, tmp_path):
    project.write(".maestro/workflows/x.yaml", flow(skill="mine", agent="critic"))
    project.write(".claude/agents/team/any-name.md", role("critic"))
    project.write(".codex/agents/critic.toml", "name = 'critic'")
    project.write(".codex/skills/team/mine/SKILL.md", skill("mine"))
    project.write(".claude/skills/team/mine/SKILL.md", skill("mine"))
    assert "is not installed for claude-code." in only(project, "skills", "problem")
    project.write(tmp_path / "home/.claude/skills/mine/SKILL.md", skill("mine"))
    assert "only in your home folder" in only(project, "skills", "warning")


def test_names_that_cannot_be_known_are_said_to_be_unchecked(project):
    project.write(".maestro/workflows/x.yaml", flow(skill="plugin:x", agent="${inputs.slug}"))
    assert "Not checked: ${inputs.slug}, plugin:x." in project.raw("doctor").stdout


def test_hosts_that_are_missing_or_not_set_up(project, programs):
    (programs / "codex").rename(programs / "opencode")
    said = [each["cure"] for each in findings(project, code=0)]
    assert "`./maestro uninstall codex`" in said[0] and "`./maestro install opencode`" in said[1]


def test_no_host(scene):
    scene.install()
    assert "No host is set up" in only(scene, "hosts", "problem")


@pytest.mark.parametrize(("script", "words"), [(None, "no python3"), ("echo 3.6.9; exit 1", "3.6.9, which is too old")])
def test_a_python3_that_will_not_do(project, programs, script, words):
    (programs / "python3").unlink()
    if script:
        (programs / "python3").write_text(f"#!/bin/sh\n{script}\n")
        (programs / "python3").chmod(0o755)
    assert words in only(project, "python", "problem")


def test_no_repository_and_no_git(project, programs):
    (project.root / ".git").rename(project.root / "was git")
    assert "git init" in only(project, "git", "warning")
    (programs / "git").unlink()
    assert "not on PATH" in only(project, "git", "problem")


def test_another_version(project):
    project.write(MANIFEST, json.dumps({**json.loads(project.read(MANIFEST)), "version": "0.0.1"}))
    assert "has Maestro 0.0.1" in only(project, "files", "warning")


def test_nothing_installed_or_a_classic_install(scene):
    assert "not installed here" in only(scene, "files", "problem")
    scene.write(".maestro/engine/maestroctl.py", "")
    assert "a classic install" in only(scene, "files", "problem")
    assert scene.raw("doctor").code == 1


def test_a_stock_workflow_that_gave_way_to_the_users_is_not_missing(project):
    (project.root / ".maestro/workflows/fix.yaml").unlink()
    project.write(".maestro/workflows/fix.yml", flow("mine"))
    project.install()
    assert findings(project, code=0) == []


def test_a_read_only_git_folder(project, monkeypatch):
    monkeypatch.setattr(
        os, "access", lambda path, mode, real=os.access: real(path, mode) and not str(path).endswith(".git")
    )
    assert shlex.join(["--add-dir", f"{project.root}/.git"]) in only(project, "git", "problem")
