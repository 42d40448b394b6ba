"""`pack new`, `add`, `list`, `update` and `remove`, as a team uses them."""

import json
import os
import re
import shutil
import tempfile

import pytest
from shared_packs import HOME, PACK, ROLE, SKILL, Origin, listed, pack, page, read, snapshot

from harness import CHECKOUT, at, clone_of
from maestroctl.features.sharing import sources
from maestroctl.system.project import Project
from mishaps import SEEDS, kill, some, steps_of
from terminals import Terminal

GREET = "commands/greet.sh"
SECOND = {GREET: PACK[GREET].replace("1", "2"), "skills/note-style/SKILL.md": page("note-style", "v2")}


@pytest.mark.parametrize("name", ["release-notes", "null"])
def test_a_new_pack_passes_its_test_and_runs(project, name):
    assert pack(project, "new", name, "--into", "../made")["folder"] == str(project.root.parent / "made")
    assert project.call("test", "../made/workflows", "--require-coverage", "--json")["ok"]
    assert pack(project, "add", "../made")["packs"][0]["commit"] is None
    assert project.call("validate")["files"] == 1 and "2 passed" in project.raw("test").stdout
    assert project.call(name, "count") == {"count": 2}
    assert project.verb("init", "--workflow", name, "--exec")["action"] == "done"


def test_new_takes_no_name_and_no_folder_that_is_in_use(project):
    pack(project, "new", "mine")
    before = snapshot(project)
    assert "mine/pack.yaml" in before
    for name, code in (("mine", 3), ("fix", 3), ("status", 2), ("pack", 2), ("../up", 2), ("Big", 2)):
        pack(project, "new", name, code=code)
    assert snapshot(project) == before


def test_a_pack_in_plain_shell_is_added_by_url_and_runs_in_a_clone_with_no_source(project, origin, tmp_path):
    added = pack(project, "add", origin.url)["packs"][0]
    assert [each["run"] for each in added["runs"]] == [f"sh {GREET}", "maestroctl notes greet all", "test -s NOTES.md"]
    lock = json.loads(read(project, f"{HOME}.lock"))
    assert (lock["source"], lock["commit"]) == (origin.url, origin.git("rev-parse", "HEAD").strip())
    assert "disallowedTools" in read(project, ROLE)
    project.git("add", "--all")
    project.git("commit", "-m", "Add the pack")
    shutil.rmtree(origin.root)
    clone = clone_of(project, tmp_path / "clone", "-c", "core.autocrlf=true")
    assert listed(clone)["notes"].items() >= {"matches": True, "changed": [], "hash": lock["hash"]}.items()
    assert clone.call("notes", "greet", "a b") == {"version": 1, "given": {"who": "a b"}}
    prompt = at(clone.verb("init", "--workflow", "announce", "--exec"), "write")["prompt"]
    assert "version 1" in prompt and SKILL in prompt


def test_the_manuals_shell_pack_is_added_by_url_and_runs(project, tmp_path):
    manual = (CHECKOUT / "docs/packs.md").read_text(encoding="utf-8")
    origin = Origin(tmp_path / "notes")
    origin.publish(dict(re.findall(rf"(?s)`{HOME}/(\S+)`:\n\n```\w+\n(.*?)```", manual)))
    pack(project, "add", origin.url)
    project.verb("init", "--workflow", "release-notes")
    project.write("NOTES.md", "Faster.\nSmaller.\n")
    assert "has 2 lines" in project.raw("notes", "check", "NOTES.md", "--most", "1").stderr
    origin.publish({"commands/check.sh": "echo {}"})
    assert pack(project, "update")["rebase"] == ["s"]
    project.verb("rebase")
    assert project.complete("write", "--exec")["action"] == "done"


def test_with_no_host_a_run_still_finds_the_skill(repo, origin):
    pack(repo, "add", origin.url)
    assert ".agents/skills/note-style/SKILL.md" in repo.verb("init", "--workflow", "announce", "--exec")["prompt"]


@pytest.mark.parametrize(
    ("typed", "place", "ref"),
    [
        ("git@host:team/pack.git", "git@host:team/pack.git", ""),
        ("git@host:pack@feature/x", "git@host:pack", "feature/x"),
        ("ssh://git@host:22/pack@notes@1.0", "ssh://git@host:22/pack", "notes@1.0"),
        ("https://me:secret@host/@team/pack@v1", "https://host/@team/pack", "v1"),
        ("https://host/pack/@v1", "https://host/pack/", "v1"),
        ("ssh://me:secret@host/pack", "ssh://me@host/pack", ""),
        ("a@b", "./a@b", ""),
        ("a@b/@v1", "./a@b", "v1"),
    ],
)
def test_a_source_is_split_from_its_ref_and_shows_no_password(tmp_path, monkeypatch, typed, place, ref):
    (tmp_path / "a@b").mkdir()
    monkeypatch.chdir(tmp_path)
    source = sources.parse(Project(os.getcwd()), typed)
    assert (source.public_place, source.ref) == (place, ref)


def test_a_folder_is_taken_as_it_is_and_has_a_commit_only_if_it_is_that(project, origin):
    commit = origin.publish({".gitignore": "secret.txt\n"})
    origin.write("secret.txt", "x")
    origin.write("commands/tool", b"\x7fELF\0")
    (origin.root / "commands/tool").chmod(0o755)
    assert pack(project, "add", origin.root)["packs"][0]["commit"] is None
    assert os.access(project.root / HOME / "commands/tool", os.X_OK) and not read(project, f"{HOME}/secret.txt")
    (origin.root / "commands/tool").unlink()
    assert pack(project, "update")["packs"][0]["commit"] == commit


def test_only_update_moves_a_lock_and_it_follows_the_ref(project, origin):
    first = origin.publish({})
    origin.git("tag", "-a", "v1", "-m", "v1")
    second = origin.publish(SECOND)
    pack(project, "add", f"{origin.url}@v1")
    before = snapshot(project)
    assert project.call("pack", "update", "--json")["packs"][0]["changes"] == []  # nothing is new, so it asks nobody
    assert pack(project, "add", f"{origin.url}@v1")["packs"][0]["changes"] == []
    assert pack(project, "add", origin.url, code=3)["error"]["code"] == "already_added"
    assert project.call("pack", "update", "notes@", code=4)["error"]["code"] == "not_confirmed"
    assert pack(project, "update", "notes@", "--dry-run")["packs"][0]["news"] == list(SECOND)
    assert snapshot(project) == before
    for ref, commit, version in (("", second, 2), (first[:8], first, 1)):
        pack(project, "update", f"notes@{ref}")
        assert listed(project)["notes"].items() >= {"commit": commit, "ref": ref or None, "matches": True}.items()
        assert project.call("notes", "greet", "x")["version"] == version and f"v{version}" in read(project, SKILL)


def test_update_and_remove_keep_edits(project, origin):
    origin.publish({"old.txt": "x"})
    before = snapshot(project)
    pack(project, "add", origin.url)
    edits = {f"{HOME}/{GREET}": "echo mine\n", SKILL: "mine\n", f"{HOME}/extra.txt": "mine\n"}
    for path, text in edits.items():
        project.write(path, text)
    project.write(f"{HOME}/roles/scribe.md", page("scribe", "mine"))
    origin.publish({**SECOND, "old.txt": None, "roles/scribe.md": page("scribe", "v2")})
    pack(project, "update")
    assert {path: read(project, path) for path in edits} == edits and "mine" in read(project, ROLE)
    assert read(project, f"{HOME}/{GREET}.upstream") == SECOND[GREET] and "v2" in read(project, f"{SKILL}.upstream")
    edits[f"{HOME}/roles/scribe.md"] = page("scribe", "mine")
    assert listed(project)["notes"].items() >= {"matches": False, "changed": sorted(edits)}.items()
    project.write(f"{HOME}/pack.yaml", "name: notes # mine\n")
    backup = pack(project, "remove", "notes")["packs"][0]["backup"]
    assert read(project, f"{backup}/{HOME}/pack.yaml") == "name: notes # mine\n"
    assert {path for path in snapshot(project) if "/local/" not in path} == {*before, *edits}
    assert pack(project, "list").items() >= {"packs": [], "own": []}.items()


def test_install_gives_a_new_host_the_skills_and_roles_and_moves_no_lock(project, origin):
    origin.publish({"docs/workflows.md": "theirs", "pack.yaml": "{name: notes, default: true}"})
    origin.publish({"workflows/announce.yaml": "nodes: [{id: a, instruction: x, agent: scribe}]"})
    pack(project, "add", origin.url)
    lock = read(project, f"{HOME}.lock")
    origin.publish(SECOND)
    report = project.call("install", "claude-code", "codex", "--pack", "all,notes", "--json")
    assert {"path": ".codex/agents/scribe.toml", "did": "added"} in report["changes"]
    assert "v1" in read(project, ".agents/skills/note-style/SKILL.md") and "notes" not in report["packs"]
    assert read(project, ".maestro/docs/workflows.md") != "theirs"
    project.call("uninstall", "codex", "--json")
    assert not read(project, ".codex/agents/scribe.toml") and read(project, ROLE)
    assert read(project, f"{HOME}.lock") == lock and listed(project)["notes"]["matches"]
    pack(project, "remove", "notes")
    assert not read(project, ROLE) and read(project, ".claude/skills/maestro/SKILL.md")


def test_a_pack_may_require_and_call_another(project, origin, tmp_path):
    other = Origin(tmp_path / "other")
    calling = "nodes: [{id: a, type: subworkflow, workflow: announce}]"
    other.publish({"pack.yaml": "{name: more, requires: {packs: [notes]}}", "workflows/outer.yaml": calling})
    assert pack(project, "add", other.url, code=3)["error"]["code"] == "missing_pack"
    pack(project, "add", origin.url)
    pack(project, "add", other.url)
    assert pack(project, "remove", "notes", code=4)["error"]["code"] == "pack_required"
    origin.publish(SECOND)
    other.publish({"roles/scribe.md": page("scribe")})
    before = snapshot(project)
    assert "the pack `notes`" in pack(project, "update", code=3)["error"]["message"]
    assert snapshot(project) == before


@pytest.mark.parametrize(("answer", "code"), [("yes\n", 0), ("no\n", 4), ("\x04", 4)])
def test_a_person_is_shown_what_would_run_and_asked(project, origin, answer, code):
    origin.publish({"workflows/w.yaml": 'nodes: [{id: a, type: script, run: "echo \\e[2Khidden"}]'})
    terminal = Terminal(project, "pack", "add", origin.url)
    try:
        terminal.answer("echo \\x1b[2Khidden", answer)
        assert terminal.child.wait(60) == code and bool(listed(project)) == (code == 0)
    finally:
        terminal.close()


@pytest.mark.parametrize("verb", ["add", "update", "remove"])
def test_a_kill_leaves_no_half_of_a_pack_and_the_same_command_finishes(project, origin, verb, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(project.root.parent))  # a killed call leaves its scratch folder
    if verb != "add":
        pack(project, "add", origin.url)
    old = {path: data for path, data in snapshot(project).items() if path.startswith(f"{HOME}/")}
    origin.publish({**SECOND, "more.txt": "x"})
    words = ["pack", verb, *{"add": [origin.url, "--yes"], "update": ["--yes"], "remove": ["notes"]}[verb]]
    start = shutil.copytree(project.root, project.root.with_name("start"))
    steps, finished = steps_of(project, words), snapshot(project)
    new = {path: data for path, data in finished.items() if path.startswith(f"{HOME}/")}
    for step in some(range(0 if SEEDS else steps // 3, steps), 3, verb):
        shutil.rmtree(project.root)
        shutil.copytree(start, project.root)
        kill(project, words, step)
        assert {path: data for path, data in snapshot(project).items() if path.startswith(f"{HOME}/")} in (old, new, {})
        if snapshot(project) != finished:
            assert project.raw(*words).code == 0 and snapshot(project) == finished, step


def test_a_pack_that_is_written_into_the_project_needs_no_add(project):
    pack(project, "new", "own", "--into", ".maestro/packs/other", code=2)
    assert pack(project, "new", "own", "--into", ".maestro/packs/own")["next"][-1].endswith(" install")


def test_the_way_back_from_a_removal_is_as_its_notes_say(project, origin):
    pack(project, "add", origin.url)
    project.verb("init", "--workflow", "announce", "--exec")
    project.write(SKILL, "mine\n")
    said = project.raw("pack", "remove", "notes").stdout
    assert said.count("Notes") == 1 and "You edited it" in said and "add the pack again" in said
    assert "move it away, add the pack" in pack(project, "add", origin.url, code=3)["error"]["hint"]
    folder, aside = (project.root / SKILL).parent, project.root / "aside"
    folder.rename(aside)
    assert pack(project, "add", origin.url)["rebase"] == []
    shutil.copytree(aside, folder, dirs_exist_ok=True)
    pack(project, "update")
    assert read(project, SKILL) == "mine\n"
    at(project.verb("next"), "write")
