"""What `pack add` refuses. Each refusal names its cause, and changes nothing."""

import os
import subprocess

import pytest
from shared_packs import HOME, SKILL, listed, pack, page, snapshot

from maestroctl.system.project.workers import STARTED_BY

FLOW = "nodes: [{id: a, instruction: x}]"


def refusal(project, *words, **env):
    before = snapshot(project)
    outcome = project.raw("pack", *words, **env)
    assert outcome.code and snapshot(project) == before, outcome
    return outcome.stderr


def test_with_nobody_there_it_shows_what_would_run_and_refuses(project, origin):
    said = refusal(project, "add", origin.url)
    assert "sh commands/greet.sh" in said and "test -s NOTES.md" in said and "--yes" in said
    assert "for a person" in refusal(project, "add", origin.url, "--yes", **{STARTED_BY: f"{project.root}\n"})


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("pack.yaml", None, "no pack.yaml"),
        ("pack.yaml", "name: status", "a verb of the engine"),
        ("pack.yaml", "name: ../../up", "pack.yaml:1:7"),
        ("pack.yaml", "{name: notes, requires: {maestro: '>=99'}}", "needs maestroctl >=99"),
        ("workflows/w.yaml", "nodes: [{id: a, instruction: x, next: b}]", "workflows/w.yaml:1:39"),
        ("workflows/fix.yml", FLOW, "`fix` is already in the engine"),
        ("workflows/mine.yaml", FLOW, ".maestro/workflows/mine.yml"),
        ("skills/maestro/SKILL.md", page("maestro"), "`maestro` is already in the engine"),
        ("skills/mine/SKILL.md", page("mine"), ".agents/skills/mine"),
        ("skills/other/SKILL.md", page("maestro"), "name: other"),
        ("skills/other/SKILL.md", "---\nname: [", "no closing"),
        ("roles/general-purpose.md", page("general-purpose"), "built into claude-code"),
        ("roles/mine.md", page("mine"), ".codex/agents/mine.toml"),
        ("roles/other.md", page("../../up"), "name: other"),
        ("roles/a: b.md", page("'a: b'"), "lower-case"),
        ("a\nb", "", "no name for"),
        ("pack.yaml.upstream", "", "no name for"),
    ],
)
def test_a_faulty_pack(project, origin, path, text, cause):
    for own in (".maestro/workflows/mine.yml", ".agents/skills/mine/SKILL.md", ".codex/agents/mine.toml"):
        project.write(own, "mine")
    origin.publish({path: text})
    assert cause in refusal(project, "add", origin.url, "--yes")


def test_a_link(project, origin):
    os.symlink(project.root / "CLAUDE.md", origin.root / "commands/link")
    assert "commands/link is a link" in refusal(project, "add", origin.root, "--yes")
    origin.publish({})
    assert "commands/link is a link" in refusal(project, "add", origin.url, "--yes")


@pytest.mark.parametrize(("name", "cause"), [("..", "leads out"), ("Commands", "one file on macOS")])
def test_a_name_that_no_checkout_could_have(project, origin, name, cause):
    rows = origin.git("ls-tree", "HEAD") + f"040000 tree {origin.git('rev-parse', 'HEAD:commands').strip()}\t{name}\n"
    tree = subprocess.run(["git", "mktree"], cwd=origin.root, input=rows, capture_output=True, text=True).stdout
    origin.git("branch", "odd", origin.git("commit-tree", tree.strip(), "-m", "Odd").strip())
    assert cause in refusal(project, "add", f"{origin.url}@odd", "--yes")


def test_a_source_and_a_ref_are_never_options(project, origin):
    option = "--upload-pack=echo>ran;:x"
    assert "no git URL" in refusal(project, "add", "--yes", f"--source={option}")
    assert "no branch, tag or commit" in refusal(project, "add", f"{origin.url}@{option}", "--yes")
    assert "neither a folder" in refusal(project, "add", "nowhere", "--yes")
    assert "git clone" in refusal(project, "add", f"{origin.url}-not", "--yes")


def test_the_projects_own_pack_is_neither_replaced_nor_removed(project, origin):
    project.write(f"{HOME}/pack.yaml", "name: notes")
    assert "is your own" in refusal(project, "add", origin.url, "--yes")
    for words in (["remove", "notes"], ["update", "notes"], ["remove", ".."]):
        assert "has added no pack" in refusal(project, *words)


def test_another_packs_first_word(project, origin):
    project.write(".maestro/packs/notes-x/pack.yaml", "name: notes-x")
    origin.publish({"pack.yaml": "{name: notes, prefixes: {notes-x: {description: x, commands: {}}}}"})
    assert "belong to the pack `notes-x`" in refusal(project, "add", origin.url, "--yes")


def test_an_update_to_another_pack_or_with_a_damaged_lock(project, origin):
    pack(project, "add", origin.url)
    origin.publish({"pack.yaml": "name: other"})
    assert "must be `notes`" in refusal(project, "update", "--yes")
    project.write(f"{HOME}.lock", "<<<<<<< ours\n")
    assert "notes.lock" in refusal(project, "update", "--yes") and "notes.lock" in listed(project)["notes"]["error"]
    pack(project, "remove", "notes")
    assert SKILL not in snapshot(project)
