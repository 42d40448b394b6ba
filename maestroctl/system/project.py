"""The project's root, and where things lie in it."""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.system import files

UMBRELLA = "codebase"  # holds the repositories of a workspace
WORKFLOWS = ".maestro/workflows"
TRACKED_RUNS = ".maestro/runs"
LOCAL = ".maestro/local"
LOCAL_RUNS = ".maestro/local/runs"
SKILL_HOMES = (".agents/skills", ".claude/skills", ".codex/skills", ".cursor/skills", ".opencode/skills")
_MARKS = ("runs", "workflows", "engine", "local")  # other tools have a `.maestro/` too


class Project:
    def __init__(self, root: str) -> None:
        self.root = root

    @classmethod
    def find(cls, root: str | None) -> Project:
        """The given folder, else the nearest that Maestro has been used in, else git's top level, else this one.

        A worktree that the engine made has a copy of `.maestro/`, which does not count. One that a person has made
        inside the project is a project of its own.
        """
        if root is not None:
            if not os.path.isdir(root):
                raise Setup("bad_root", f"--root {root} is not a folder", "Give the project's top folder.")
            return cls(os.path.realpath(root))
        folders = _upward(os.getcwd().rpartition(f"/{LOCAL}/worktrees/")[0] or os.getcwd())
        used = (f for f in folders if any(os.path.isdir(os.path.join(f, ".maestro", mark)) for mark in _MARKS))
        found = next(used, None) or cls(folders[0]).repository()
        return cls(next((f for f in folders[: folders.index(found)] if _is_worktree_of(f, found)), found))

    def repository(self) -> str:
        """Git's top level, which may lie above the root. Outside git, the root."""
        return next((f for f in _upward(self.root) if os.path.exists(os.path.join(f, ".git"))), self.root)

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def relative(self, path: str) -> str:
        """An absolute path, from the root. Links are followed only where that leads it into the root."""
        plain = os.path.relpath(path, self.root)
        if plain.split("/")[0] != "..":
            return plain
        folder, name = os.path.split(os.path.normpath(path))
        return os.path.relpath(os.path.join(os.path.realpath(folder), name), self.root)

    def skill_file(self, name: str) -> str | None:
        places = (f"{home}/{name}/SKILL.md" for home in SKILL_HOMES if "/" not in name)
        return next((file for file in places if os.path.isfile(self.path(file))), None)

    def local_for_writing(self, *parts: str) -> str:
        """A path under `.maestro/local/`, with its folders made. Git is told to ignore all that before it exists."""
        ignore = self.path(LOCAL, ".gitignore")
        if not (os.path.exists(ignore) and os.path.getsize(ignore)):
            files.make_durably(self.path(LOCAL))
            files.write_whole(ignore, b"*\n")
        path = self.path(LOCAL, *parts)
        if not os.path.isdir(os.path.dirname(path)):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        return path


def _is_worktree_of(folder: str, checkout: str) -> bool:
    if not os.path.isfile(f"{folder}/.git"):
        return False
    with open(f"{folder}/.git", "rb") as file:
        link = os.fsdecode(file.readline().strip()[len("gitdir: ") :])
    return os.path.dirname(os.path.realpath(os.path.join(folder, link))) == os.path.join(checkout, ".git", "worktrees")


def _upward(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
