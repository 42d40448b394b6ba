"""What an install commits, what a clash holds back, and the upgrade from an engine that is a folder."""

import posixpath
import re

import pytest
from scene import as_format_1, changes

from harness import CHECKOUT
from maestroctl.features.install import hosts, manual

FOLDER = ".maestro/engine/maestroctl"


@pytest.mark.parametrize(
    ("flags", "most"), [(["claude-code", "--pack", "all"], 150), ([*hosts.HOSTS, "--hooks", "--mcp"], 160)]
)
def test_an_install_commits_few_files_and_marks_those_that_nobody_edits(repo, flags, most):
    repo.git("init")
    repo.write("go.mod", "module m\n")
    assert repo.call("install", *flags, "--json")["stacks"] == ["go"]
    repo.git("add", ".", ":!go.mod")
    committed = repo.git("ls-files").split()
    assert len(committed) <= most
    marks = repo.git("check-attr", "linguist-generated", "--", *committed).splitlines()
    shown = {posixpath.dirname(line.split(":")[0]) for line in marks if not line.endswith(": set")}
    assert {folder for folder in shown if folder.startswith(".maestro/")} == {".maestro/workflows"}
    assert (repo.root / ".maestro/docs/workflows.md").is_file()
    pages = repo.root.glob(".maestro/docs/*.md") if (CHECKOUT / "packs").exists() else ()  # some links lead to theirs
    for page in pages:
        for file in re.findall(r"\]\(([\w-]+\.(?:md|png))[#)]", page.read_text(encoding="utf-8")):
            assert (page.parent / file).is_file(), page


def test_links_in_the_manual_lead_to_the_bound_pages():
    docs = {
        "workflows.md": b"[1](a.md#the-end) [2](#keys) [3](a.md)\n",
        "a.md": b"[4](#the-end) [5](workflows.md#keys) [6](own.md)\n```\n# code [7](a.md)\n```\n## The `end`\n",
        "own.md": b"",
    }
    laid = {name: data.decode() for name, data in manual.files(docs, ["own"]).items()}
    assert laid.keys() == {"workflows.md", "own.md", "manual.md"}
    assert laid["workflows.md"] == "[1](manual.md#a.md-the-end) [2](#keys) [3](manual.md#a.md)\n"
    assert "[4](#a.md-the-end) [5](workflows.md#keys) [6](#own.md)\n```\n# code [7](a.md)\n" in laid["manual.md"]
    assert manual.files(docs, [])["manual.md"].decode() == laid["manual.md"]
    assert re.findall('<a id="(.*?)">', laid["manual.md"]) == ["a.md", "a.md-the-end", "own.md"]


def test_the_archive_has_the_packs_without_their_tests(scene):
    scene.ship("packs/p/pack.yaml", "name: p\nversion: 1.0.0\ndescription: A pack.\n")
    for path in ("commands/tests/x.py", "tests/test_x.py"):
        scene.ship(f"packs/p/{path}", "")
    scene.install()
    names = [name.partition("/packs/p/")[2] for name in scene.engine() if "/packs/p/" in name]
    assert names == ["commands/tests/x.py", "pack.yaml"]


@pytest.mark.parametrize("edited", [False, True])
def test_an_upgrade_removes_the_engines_folder_and_the_stacks_that_nobody_chose(scene, edited):
    scene.write("go.mod", "module m\n")
    scene.install("claude-code")
    as_format_1(scene)
    (scene.root / "go.mod").unlink()
    assert scene.call("doctor", "--json")["ok"]
    if edited:
        scene.write(f"{FOLDER}/__init__.py", "patched")
    report = scene.install()
    assert (changes(report)[f"{FOLDER}/"], report["stacks"]) == ("removed", [])
    assert report["backed_up"] == ([FOLDER] if edited else [])
    assert not (scene.root / FOLDER).exists() and scene.call("doctor", "--json")["ok"]
