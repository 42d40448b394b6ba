"""Codebase maps."""

import pytest

from harness import clone_of

MAP = "docs/codebase-map.md"


def commit(repo, *flags, folder="."):
    repo.git("-C", folder, "add", ".")
    repo.git("-C", folder, "commit", "--allow-empty", "--message", "Change", *flags)


def plan(repo, *flags):
    return [(row["status"], row["rescan"], row["changed"]) for row in repo.call("map", "plan", *flags)["repos"]]


@pytest.fixture
def mapped(repo):
    repo.git("init")
    repo.write("a.py", "one")
    commit(repo)
    assert plan(repo) == [("absent", "full", [])]
    repo.call("map", "record", code=4)
    repo.write(MAP, "The map")
    assert plan(repo) == [("stale", "full", [])]
    repo.call("map", "record")
    return repo


def test_committing_the_map_and_its_stamp_leaves_it_current_in_any_clone(mapped, tmp_path):
    commit(mapped)
    assert plan(mapped) == plan(clone_of(mapped, tmp_path / "other-name")) == [("current", "none", [])]


def test_it_lists_what_has_changed_committed_or_not(mapped):
    mapped.git("mv", "a.py", "b é.py")
    commit(mapped)
    mapped.write("new.py", "two")
    assert plan(mapped) == [("stale", "changed", ["a.py", "b é.py", "new.py"])]
    commit(mapped)
    mapped.call("map", "record")
    assert plan(mapped) == [("current", "none", [])]


def test_nothing_that_install_lays_down_or_takes_away_makes_it_stale(mapped):
    mapped.write("maestro.config.yaml", "repos: {}")
    mapped.write(".claude/skills/mine/SKILL.md", "Not Maestro's.")
    mine = [("stale", "changed", [".claude/skills/mine/SKILL.md"])]
    flags = ("claude-code", "codex", "cursor", "opencode", "--hooks", "--mcp", "--ci", "github")
    assert mapped.raw("install", *flags).code == 0
    assert plan(mapped) == mine
    commit(mapped)
    assert plan(mapped) == mine
    mapped.call("map", "record")
    assert mapped.raw("uninstall").code == 0 and not (mapped.root / "maestro").exists()
    assert plan(mapped) == [("current", "none", [])]


def test_a_rewritten_history_means_a_full_rescan(mapped):
    commit(mapped, "--amend")
    assert plan(mapped) == [("stale", "full", [])]


def test_a_shallow_history_means_a_full_rescan(mapped, tmp_path):
    commit(mapped)
    clone = clone_of(mapped, tmp_path / "shallow", "--depth", "1")
    assert plan(clone) == [("stale", "full", [])]
    clone.call("map", "record")
    assert plan(clone) == [("stale", "full", [])]


@pytest.mark.parametrize("stamp", ["<<<<<<< HEAD", "[]", '{"commit": "--help"}', '{"commit": 7}'])
def test_a_damaged_stamp_means_a_full_rescan(mapped, stamp):
    mapped.write(".maestro/index/_root.json", stamp)
    assert plan(mapped) == [("stale", "full", [])]


def test_each_repository_of_an_umbrella_has_its_own(repo):
    for name in ("api", "web"):
        repo.write(f"codebase/{name}/{MAP}", "The map")
        repo.git("-C", f"codebase/{name}", "init")
        commit(repo, folder=f"codebase/{name}")
    repo.write("codebase/notes/readme.md", "No repository")
    repo.call("map", "record", "--repo", "web")
    repo.write("codebase/web/app.js", "new")
    assert plan(repo) == [("stale", "full", []), ("stale", "changed", ["app.js"])]
    assert "`api`" in repo.call("map", "plan", "--repo", "apj", code=3)["error"]["message"]


def test_a_folder_with_no_commit_is_never_current(repo):
    repo.write(MAP, "The map")
    assert repo.call("map", "record", code=4)["error"]["code"] == "no_commit"
    assert plan(repo) == [("stale", "full", [])]


def test_a_verb_of_two_words(repo):
    assert "map record" in repo.raw("map", "--help").stdout
    assert "needs a second word" in repo.call("map", code=2)["error"]["message"]
    assert "`map plan`" in repo.call("map", "paln", code=2)["error"]["message"]
