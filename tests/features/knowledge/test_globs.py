"""The patterns in a node's `path` match as in `glob`, and the tree is listed once for them all."""

import glob
import os
import random

from maestroctl.features.knowledge.globs import Finder

NAMES = ("a", "ab", "b.py", "c.py", ".d", "[id]")
PARTS = (*NAMES, "**", "**", "*", "*.py", "a*", "?", "[ab]", "[!a]*", ".*", "[ab]*[by]", "*x*", "[")


def test_patterns_match_as_in_glob(repo):
    chance, finder, found = random.Random(1), Finder(), set()
    for _ in range(25):
        repo.write("/".join(["top", *chance.choices(("a", "ab", ".d", "[id]"), k=chance.randrange(4)), "b.py"]), "")
    top = str(repo.root / "top")
    for _ in range(1500):
        pattern = "/".join(chance.choices(PARTS, k=chance.randint(1, 4))) + chance.choice(("", "", "/"))
        expected = any(map(os.path.exists, glob.iglob(f"{glob.escape(top)}/{pattern}", recursive=True)))
        assert finder.finds(top, pattern) == expected, pattern
        found.add(expected)
    assert found == {True, False}


def test_each_folder_is_listed_once(repo, monkeypatch):
    for number in range(10):
        repo.write(f"top/p{number}/file.py", "")
    (repo.root / "top/p0/circle").symlink_to("..")
    listed, scandir, finder = [], os.scandir, Finder()
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert not any(finder.finds(str(repo.root / "top"), f"**/gone{number}*.py") for number in range(50))
    assert len(listed) == 11
