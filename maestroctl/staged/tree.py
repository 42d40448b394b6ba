"""The working tree as git names it, and a commit of exactly that. Nothing here changes a file of the project."""

from __future__ import annotations

import os
import posixpath
import shutil
import subprocess
from typing import TYPE_CHECKING

from maestroctl.errors import Wanting
from maestroctl.system import git

if TYPE_CHECKING:
    from maestroctl.system.project import Project


class Checkout:
    def __init__(self, project: Project, slug: str) -> None:
        """Raises Wanting unless the root is in a repository that can be committed to."""
        self.root = project.root
        self.index = project.local_for_writing("logs", slug, "staged", "index")  # has the latest candidate
        if git.commit_of(self.root, "HEAD") is None:
            raise Wanting("the project is not in a git repository that has a commit", hint="Make a first commit.")
        if folder := git.read_only_folder(self.root):
            raise Wanting(f"{folder} is read-only", hint=git.sandbox_cure(self.root))
        self.top = self._git("rev-parse", "--show-toplevel")

    def _git(self, *arguments: str, stdin: str = "", **env: str) -> str:
        argv, given = ["git", *arguments], stdin.encode()
        done = subprocess.run(argv, cwd=self.root, env={**os.environ, **env}, input=given, capture_output=True)
        if done.returncode:
            raise Wanting(f"`git {arguments[0]}` failed", done.stderr.decode(errors="replace").splitlines())
        return os.fsdecode(done.stdout).rstrip("\n")

    def _own_file(self, name: str) -> str:
        return os.path.join(self.root, self._git("rev-parse", "--git-path", name))

    def head(self) -> str:
        return self._git("rev-parse", "HEAD")

    def tree_of(self, commit: str) -> str:
        return self._git("rev-parse", f"{commit}^{{tree}}")

    def candidate(self) -> str:
        """The tree of all that is there, be it staged or not. The person's index is left as it is."""
        for stale in filter(os.path.exists, (self.index, f"{self.index}.lock")):
            os.unlink(stale)
        if os.path.exists(own := self._own_file("index")):
            shutil.copy2(own, self.index)  # with its time, by which git knows which files to read again
        self._git("add", "--all", "--", ":/", GIT_INDEX_FILE=self.index)
        return self._git("write-tree", GIT_INDEX_FILE=self.index)

    def changed(self, old: str, new: str) -> list[str]:
        """From the root. Both names of a moved file."""
        names = self._git("diff-tree", "-r", "--name-only", "--no-renames", "-z", old, new).split("\0")
        paths = (posixpath.relpath(posixpath.join(self.top, name), self.root) for name in names if name)
        return [os.fsencode(path).decode(errors="replace") for path in paths]

    def write_diff(self, old: str, new: str, file: str) -> None:
        self._git("diff-tree", "-r", "--patch-with-stat", "--find-renames", f"--output={file}", old, new)

    def hook(self, name: str) -> str | None:
        file = self._own_file(f"hooks/{name}")
        return file if os.path.isfile(file) and os.access(file, os.X_OK) else None

    def refuse_if_unready(self) -> None:
        if not git.succeeds(self.root, "var", "GIT_COMMITTER_IDENT"):
            raise Wanting("git does not know who commits", hint="Set user.name and user.email with `git config`.")
        for mark in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"):
            if os.path.exists(self._own_file(mark)):
                raise Wanting(f"git is in the middle of something ({mark})", hint="Finish it first.")

    def is_commit_of(self, tree: str, parent: str, trailer: str) -> bool:
        """Whether HEAD is the commit that `commit` would make, as after a kill just before it was recorded."""
        head = git.log(self.root, "%T %P%n%B", "-1")[0]
        return head.startswith(f"{tree} {parent}\n") and trailer in head

    def commit(self, tree: str, parent: str, message: str) -> None:
        """`git commit` would take whatever the index holds after its hooks."""
        signs = self._git("config", "--type=bool", "--default=false", "commit.gpgsign") == "true"
        commit = self._git("commit-tree", *["-S"] * signs, "-p", parent, tree, stdin=message)
        self._git("read-tree", "--reset", "-i", tree)  # only the index
        self._git("update-ref", "-m", "commit: " + message.partition("\n")[0], "HEAD", commit, parent)
