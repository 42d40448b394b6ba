"""The project's root, and where things lie in it."""

from __future__ import annotations

import os

from maestroctl.core.workflow.model import CONFIG_FILE, MAX_FILE_BYTES
from maestroctl.errors import Setup
from maestroctl.record import cached_property
from maestroctl.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

UMBRELLA = "codebase"  # holds the repositories of a workspace
WORKFLOWS = ".maestro/workflows"
TRACKED_RUNS = ".maestro/runs"
LEDGER = "state.yaml"  # in a run's folder
LOCAL = ".maestro/local"
LOCAL_RUNS = ".maestro/local/runs"
PRIVATE = ".maestro/local/private"  # stands in for the folder under `.git`, where that cannot be written
ROLE_FILES = (".claude/agents/{}.md", ".cursor/agents/{}.md", ".opencode/agents/{}.md", ".codex/agents/{}.toml")
SKILL_HOMES = (".agents/skills", ".claude/skills", ".codex/skills", ".cursor/skills", ".opencode/skills")
_MARKS = ("runs", "workflows", "engine", "local", "packs")  # other tools have a `.maestro/` too


class Project:
    def __init__(self, root: str) -> None:
        self.root = root
        self.listener: Callable[[str], None] = lambda notice: None  # is told each notice as it comes
        self.notices: list[str] = []  # what the call has mended or noticed on its way. The reply passes them on.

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
        found = next((f for f in folders if cls(f).is_used()), None) or cls(folders[0]).repository()
        return cls(next((f for f in folders[: folders.index(found)] if _is_worktree_of(f, found)), found))

    def is_used(self) -> bool:
        """Whether Maestro has been used here, even if `git clean` has since removed `.maestro/`."""
        marks = (self.path(".maestro", mark) for mark in _MARKS)
        return any(map(os.path.isdir, marks)) or bool(self.git_home and os.path.isdir(f"{self.git_home}/runs"))

    def notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
            self.listener(notice)

    def may_notify(self) -> bool:
        """Whether the config may have `notify`. It is asked at each write, so it does without the YAML reader."""
        try:
            with open(self.path(CONFIG_FILE), "rb", buffering=0) as config:
                return b"notify" in config.read(min(os.fstat(config.fileno()).st_size, MAX_FILE_BYTES))
        except OSError:
            return False

    def repository(self) -> str:
        """Git's top level, which may lie above the root. Outside git, the root."""
        return next((f for f in _upward(self.root) if os.path.exists(os.path.join(f, ".git"))), self.root)

    def path(self, *parts: str) -> str:
        plain = "/".join((self.root, *parts))  # in a tenth of the time
        return os.path.join(self.root, *parts) if "//" in plain else plain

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

    def role_file(self, name: str) -> str | None:
        places = (pattern.format(name) for pattern in ROLE_FILES if "/" not in name)
        return next((file for file in places if os.path.isfile(self.path(file))), None)

    def local_for_writing(self, *parts: str) -> str:
        """A path under `.maestro/local/`, with its folders made. Git is told to ignore all that before it exists."""
        ignore = f"{self.root}/{LOCAL}/.gitignore"
        if not files.size_of(ignore):
            files.make_durably(self.path(LOCAL))
            files.write_whole(ignore, b"*\n")
        path = self.path(LOCAL, *parts)
        if not files.has_folder(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    @cached_property
    def git_home(self) -> str | None:
        """The project's folder under this checkout's `.git`, which no git command changes. It may not exist yet.

        Git would read `.git/maestro/x` as the branch `maestro/x`, so the name is another.
        """
        top = self.repository()
        own = linked_git_folder(top) or os.path.join(top, ".git")
        if not os.path.isfile(f"{own}/HEAD"):
            return None
        return f"{own}/maestroctl/root" + self.root[len(top.rstrip("/")) :].rstrip("/").replace("/", "/in/")

    def private_paths(self, *parts: str) -> list[str]:
        """Each place where a private file may be: one that must outlast `git clean`, `stash`, `reset` and `checkout`.

        There are two, since a sandbox may keep one call from writing under `.git`, and not the next.
        """
        return ["/".join((home, *parts)) for home in (self.git_home, f"{self.root}/{PRIVATE}") if home]

    def private_for_writing(self, *parts: str) -> str:
        """The first of those places that this process can write in, with its folders made."""
        path = "/".join((self._private_home, *parts))
        if not files.has_folder(path):
            if self._private_home != self.git_home:
                self._make_private_folder()
            files.make_durably(os.path.dirname(path))
        return path

    @cached_property
    def _private_home(self) -> str:
        """Some sandboxes refuse only the write itself, so one is tried. A full disk is no reason to go elsewhere."""
        if self.git_home:
            try:
                files.make_durably(self.git_home)
                os.close(os.open(f"{self.git_home}/writable", os.O_WRONLY | os.O_CREAT, 0o666))
                return self.git_home
            except OSError as error:
                import errno

                if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
                    raise
        return self.path(PRIVATE)

    def _make_private_folder(self) -> None:
        """`git clean` and `git stash` leave alone what looks like a repository."""
        self.local_for_writing("private")
        if self.git_home and not os.path.exists(self.path(PRIVATE, ".git/HEAD")):
            for name in ("objects", "refs"):
                files.make_durably(self.path(PRIVATE, ".git", name))
            files.write_whole(self.path(PRIVATE, ".git/HEAD"), b"ref: refs/heads/none\n")


def linked_git_folder(checkout: str) -> str | None:
    """Where `.git` leads if it is a file, as in a linked worktree or a submodule."""
    if not os.path.isfile(f"{checkout}/.git"):
        return None
    with open(f"{checkout}/.git", "rb") as file:
        return os.path.realpath(os.path.join(checkout, os.fsdecode(file.readline().strip()[len("gitdir: ") :])))


def _is_worktree_of(folder: str, checkout: str) -> bool:
    return os.path.dirname(linked_git_folder(folder) or "") == os.path.join(checkout, ".git", "worktrees")


def _upward(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
