"""Git, run on a folder's repository so that all it writes goes to a store of ours."""

from __future__ import annotations

import os
import re

from maestroctl.system import files, git_layout, git_runner
from maestroctl.system.git_runner import NoRepository
from maestroctl.system.project import linked_git_folder

# Settings of the person's that would hide an edit, refuse a file, run a program or write under `.git`.
_SETTINGS = (
    *("core.fsmonitor=", "core.ignoreStat=false", "core.trustCtime=true", "core.checkStat=default"),
    *("core.untrackedCache=false", "core.splitIndex=false", "index.sparse=false", "core.safecrlf=false"),
    *("core.hooksPath=/dev/null", "core.quotePath=false", "sparse.expectFilesOutsideOfPatterns=false"),
    "core.bigFileThreshold=1000g",  # so that each object of the store is a file of its own
)


class Repository:
    """The repository that holds a folder. Where there is none, an empty one in the store stands in."""

    def __init__(self, folder: str, store: str, other_stores: list[str]) -> None:
        if not os.path.isdir(folder):
            raise NoRepository(f"reading the code in {folder}", "there is no such folder")
        self.folder = os.path.realpath(folder)
        self.store = store
        self.top = top_level(self.folder)
        self.is_real = is_checkout(self.top) and not self._is_ignored()
        if self.is_real:
            self.own = linked_git_folder(self.top) or f"{self.top}/.git"
        else:
            self.top, self.own = self.folder, f"{store}/empty.git"
            os.makedirs(f"{self.own}/refs", exist_ok=True)
            os.makedirs(f"{self.own}/objects", exist_ok=True)
            files.write_whole(f"{self.own}/HEAD", b"ref: refs/heads/none\n")
        self.common = git_layout.common_folder(self.own)
        sources = (f"{each}/objects" for each in (self.common, *other_stores))
        self._variables = {
            "GIT_OBJECT_DIRECTORY": f"{store}/objects",
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(map(_quoted, filter(os.path.isdir, sources))),
            "GIT_NO_REPLACE_OBJECTS": "1",
            **({} if self.is_real else {"GIT_DIR": self.own, "GIT_WORK_TREE": self.top}),
        }
        self._settings = [word for each in (*_SETTINGS, f"lfs.storage={store}/lfs") for word in ("-c", each)]

    def _is_ignored(self) -> bool:
        """A folder that the repository around it ignores is no part of that repository."""
        return self.folder != self.top and git_runner.ask(self.folder, "check-ignore", "--quiet", ".") is not None

    def git(self, *arguments: str, index: str = "", stdin: bytes = b"", **variables: str) -> bytes:
        """Run git at the top level. It never sees the person's index, only the one that is named."""
        env = {**self._variables, "GIT_INDEX_FILE": index or f"{self.store}/no-index", **variables}
        return git_runner.run(self.top, *self._settings, *arguments, stdin=stdin, env=env)

    def line(self, *arguments: str, index: str = "") -> str:
        return os.fsdecode(self.git(*arguments, index=index)).rstrip("\n")

    def commit_of(self, revision: str) -> str | None:
        return git_runner.commit_of(self.top, revision) if self.is_real else None

    def read_commit(self, revision: str) -> tuple[str, str] | None:
        """The commit that a revision names, and git's own tree of it. None if there is no such commit."""
        if not self.is_real or "\n" in revision or "\0" in revision:
            return None
        said = self.git("cat-file", "--batch", stdin=os.fsencode(f"{revision}^{{commit}}\n"))
        found = re.match(rb"(\w+) commit \d+\ntree (\w+)\n", said)
        return (found[1].decode(), found[2].decode()) if found else None

    def from_folder(self, path: str) -> str:
        """A path from the top level, as one from the folder."""
        return path if self.folder == self.top else os.path.relpath(f"{self.top}/{path}", self.folder)

    def path(self, listed: bytes) -> str:
        """A path that git has listed, fit to be opened."""
        return f"{self.top}/{os.fsdecode(listed)}"


def is_checkout(folder: str) -> bool:
    """A sandbox may put an empty `.git` where there is none, to keep it from being written."""
    return os.path.isfile(f"{folder}/.git") or os.path.exists(f"{folder}/.git/HEAD")


def top_level(folder: str) -> str:
    """The nearest checkout that holds the folder, or else the top of the file system."""
    while not is_checkout(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder


def split(listing: bytes) -> list[bytes]:
    return [row for row in listing.split(b"\0") if row]


def name_for(text: str) -> str:
    """A short name for a file of the store."""
    return str(files.fingerprint(os.fsencode(text)))


def _quoted(path: str) -> str:
    """For a list of git's, in which a colon would end the path."""
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'
