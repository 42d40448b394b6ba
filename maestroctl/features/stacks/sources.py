"""Where a repository's files are read from. A path is from the folder that is being looked at."""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from typing import Iterable, Protocol

from maestroctl.system import git, git_runner

_PROGRAM, _LINK, _SUBMODULE = "100755", "120000", "160000"


class Source(Protocol):
    def listing(self, folder: str) -> tuple[Iterable[str], Iterable[str]]:
        """The names of its files, and of its folders. A link to a folder, a submodule or an environment is neither."""

    def read(self, path: str, most: int) -> bytes: ...

    def is_executable(self, path: str) -> bool: ...


class OnDisk:
    """The working files that git does not ignore."""

    def __init__(self, location: str) -> None:
        self.location = location
        self.ignored = git.ignored(location)

    def listing(self, folder: str) -> tuple[Iterable[str], Iterable[str]]:
        found = os.scandir(os.path.join(self.location, folder))
        entries = [each for each in found if posixpath.normpath(f"{folder}/{each.name}") not in self.ignored]
        folders = (each for each in entries if each.is_dir(follow_symlinks=False))
        own = (each for each in folders if not any(os.path.exists(f"{each.path}/{m}") for m in (".git", "pyvenv.cfg")))
        return [each.name for each in entries if os.path.isfile(each.path)], [each.name for each in own]

    def read(self, path: str, most: int) -> bytes:
        with open(os.path.join(self.location, path), "rb") as file:
            return file.read(most)

    def is_executable(self, path: str) -> bool:
        return os.access(os.path.join(self.location, path), os.X_OK)


class Committed:
    """The files of a commit."""

    def __init__(self, location: str, commit: str) -> None:
        self.location = location
        self.entries: dict[str, tuple[str, str]] = {}  # each file's mode and hash
        self.files: dict[str, list[str]] = defaultdict(list)
        self.folders: dict[str, list[str]] = defaultdict(list)
        self.contents: dict[str, bytes] = {}
        for row in git.paths(location, "ls-tree", "-r", "-t", "-z", commit):
            details, _, path = row.partition("\t")
            mode, kind, hashed = details.split()
            folder, name = posixpath.split(path)
            if name and mode != _SUBMODULE:
                self.entries[path] = mode, hashed
                (self.folders if kind == "tree" else self.files)[folder or "."].append(name)

    def listing(self, folder: str) -> tuple[Iterable[str], Iterable[str]]:
        return self.files[folder], [name for name in self.folders[folder] if not self._is_environment(folder, name)]

    def _is_environment(self, folder: str, name: str) -> bool:
        return posixpath.normpath(f"{folder}/{name}/pyvenv.cfg") in self.entries

    def read(self, path: str, most: int) -> bytes:
        if self.entries[path][0] == _LINK:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(self._blob(path))))
            if posixpath.basename(path) not in self.files[posixpath.dirname(path) or "."]:
                raise ValueError("it is a link to a file that is not committed")
        return self._blob(path)[:most]

    def _blob(self, path: str) -> bytes:
        if path not in self.contents:
            self.contents[path] = git_runner.run(self.location, "cat-file", "blob", self.entries[path][1])
        return self.contents[path]

    def is_executable(self, path: str) -> bool:
        return self.entries[path][0] == _PROGRAM
