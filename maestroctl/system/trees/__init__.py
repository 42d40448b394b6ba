"""Name the code in a folder by one hash, and compare two such hashes. Start at `TreeStore`.

A tree is git's tree of the whole repository's working files, new ones included, less what runs write under
`.maestro/`. A commit of the same code gives the same tree in any clone. The person's index and `.git` are only read.
"""

from __future__ import annotations

import os
import time
from collections import namedtuple

from maestroctl.errors import Setup
from maestroctl.system.git_runner import GitFailed
from maestroctl.system.project import LOCAL, Project
from maestroctl.system.trees import selection, taking
from maestroctl.system.trees.repository import Repository, is_checkout, top_level
from maestroctl.system.trees.taking import GONE, SUBMODULE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

KEPT_DAYS = 30  # a store that has not been used for so long is removed when another is made


class Code(namedtuple("Code", "tree commit")):
    tree: str
    commit: str | None  # HEAD, if there is one


class Change(namedtuple("Change", "path old new")):
    """A file that differs. Each side is its mode and hash as one text, or None where there is no such file."""

    path: str  # from the folder that was asked about, so with `../` for the rest of its repository
    old: str | None
    new: str | None


class UnknownTree(Setup):
    """A tree's contents are not here: it was taken in another clone, or its store has been removed."""

    def __init__(self) -> None:
        message = "this clone does not have the code as it then was"
        super().__init__("unknown_tree", message, "Only the checkout in which the step ran has it.")


class TreeStore:
    """One run's trees. Folders are absolute, or from the project's root.

    With `scratch`, an empty folder, all that is written goes there.
    """

    def __init__(self, project: Project, run: str, scratch: str | None = None) -> None:
        self.project = project
        self.home = project.path(LOCAL, "trees", run)
        self.scratch = scratch
        self._repositories: dict[str, Repository] = {}
        self._commits: dict[tuple[str, str], Code] = {}  # by folder and whole hash, which can never mean other code

    def begin(self, folder: str) -> str | None:
        """Note the clone's private ignore rules, so that later ones hide nothing from this run. Returns HEAD."""
        repository = self._repository(folder)
        selection.note_private_rules(repository)
        return repository.commit_of("HEAD")

    def take(self, folder: str) -> Code:
        """The code as it is now."""
        return self.look(folder)[0]

    def look(self, folder: str) -> tuple[Code, bool]:
        """What `take` and `is_committed` say, from one look."""
        repository = self._repository(folder)
        head = repository.commit_of("HEAD")
        tree, is_committed = taking.of_working_files(repository, head)
        return Code(tree, head), is_committed

    def is_committed(self, folder: str) -> bool:
        """Whether the code is surely HEAD's, with no tracked file edited, staged or in conflict, be it run state."""
        return taking.is_committed(self._repository(folder))

    def of_commit(self, folder: str, revision: str) -> Code | None:
        """The code of a commit. None if there is no such commit."""
        repository = self._repository(folder)
        if found := self._commits.get((folder, revision)):
            return found
        if (read := repository.read_commit(revision)) is None:
            return None
        commit, tree = read
        if (folder, commit) not in self._commits:
            self._commits[folder, commit] = Code(taking.without_run_state(repository, tree), commit)
        return self._commits[folder, commit]

    def changes(self, folder: str, old: str, new: str) -> list[Change]:
        """The files that differ between two trees, also inside submodules. Raises UnknownTree."""
        fields = self._diff(folder, old, new, "-z", "--no-renames").split(b"\0")
        found: list[Change] = []
        for details, name in zip(fields[::2], fields[1::2]):
            old_mode, new_mode, old_hash, new_hash, _ = details.decode()[1:].split()
            path = self._repository(folder).from_folder(os.fsdecode(name))
            sides = ((old_mode, old_hash), (new_mode, new_hash))
            change = Change(path, *(None if mode == GONE else f"{mode} {hashed}" for mode, hashed in sides))
            inner = self._inside(f"{folder}/{path}", old_hash, new_hash) if old_mode == new_mode == SUBMODULE else []
            found += [each._replace(path=f"{path}/{each.path}") for each in inner] or [change]
        return found

    def _inside(self, submodule: str, old: str, new: str) -> list[Change]:
        try:
            return self.changes(submodule, old, new) if is_checkout(self.project.path(submodule)) else []
        except UnknownTree:
            return []

    def diffstat(self, folder: str, old: str, new: str, most: int = 40) -> str:
        """A line for each of so many files, and the totals. Empty if nothing differs. Raises UnknownTree."""
        stat = self._diff(folder, old, new, "--find-renames", f"--stat=110,80,{most}", "--stat-graph-width=20")
        return stat.decode(errors="replace").rstrip("\n")

    def lines_removed(self, folder: str, old: str, new: str) -> dict[str, int | None]:
        """Each file that differs, with how many of its lines are gone: None if it is no text. Raises UnknownTree."""
        rows = (row.split(b"\t", 2) for row in self._diff(folder, old, new, "-z", "--numstat").split(b"\0") if row)
        from_folder = self._repository(folder).from_folder
        return {from_folder(os.fsdecode(path)): int(gone) if gone.isdigit() else None for _, gone, path in rows}

    def patch(self, folder: str, old: str, new: str, only: Iterable[str] = ()) -> str:
        """The difference as `git diff` shows it, in all files or only in these. Raises UnknownTree."""
        return self._diff(folder, old, new, "--find-renames", "--patch", only=only).decode(errors="replace")

    def patch_with_every_line(self, folder: str, old: str, new: str, listed: Iterable[str]) -> str:
        """`patch` of the files that it lists by these names, with all their unchanged lines. Raises UnknownTree."""
        only = map(self._repository(folder).from_folder, listed)
        return self._diff(folder, old, new, "--find-renames", "--unified=9999999", only=only).decode(errors="replace")

    def whole_patch(self, folder: str, old: str, new: str, only: Iterable[str]) -> bytes:
        """The difference in these files, binary ones too, as `git apply` takes it. Raises UnknownTree."""
        return self._diff(folder, old, new, "--no-renames", "--patch", "--binary", only=only)

    def _diff(self, folder: str, old: str, new: str, *flags: str, only: Iterable[str] = ()) -> bytes:
        repository = self._repository(folder)
        paths = (":(literal)" + os.path.relpath(f"{repository.folder}/{path}", repository.top) for path in only)
        asked = ("diff-tree", "-r", "--ignore-submodules=none", *flags, "--end-of-options", old, new, "--", *paths)
        try:
            return repository.git(*asked)
        except GitFailed as failure:
            if any(sign in failure.said for sign in ("bad object", "unable to read", "bad revision")):
                raise UnknownTree from None
            raise

    def put_back(self, folder: str, tree: str, paths: Iterable[str]) -> None:
        """Make these working files as they are in a tree, which may mean deleting them. Raises UnknownTree.

        A file is not deleted if it only seems new, because an ignore rule was dropped or `git add` has taken it in.
        What no tree holds is never removed, so a file stays changed if that is in its way.
        """
        wanted = set(paths)
        for chosen in ({path for path in wanted if os.path.basename(path) == ".gitignore"}, wanted):
            if chosen:
                changes = self.changes(folder, tree, self.take(folder).tree)
                kept = self._only_seem_new(folder, tree, [each.path for each in changes if each.old is None])
                self._undo(folder, [each for each in changes if each.path in chosen and each.path not in kept])

    def _only_seem_new(self, folder: str, tree: str, paths: list[str]) -> set[str]:
        """Inside a submodule, it has to do that its ignore rules go back first."""
        repository = self._repository(folder)
        places = {path: os.path.normpath(f"{repository.folder}/{path}") for path in paths}
        own = {
            os.fsencode(os.path.relpath(place, repository.top)): path
            for path, place in places.items()
            if len(top_level(os.path.dirname(place))) <= len(repository.top)
        }
        new = selection.really_new(repository, tree, own) if own else set()
        return {path for listed, path in own.items() if listed not in new}

    def _undo(self, folder: str, changes: list[Change]) -> None:
        base = self._repository(folder).folder
        for path in (os.path.normpath(f"{base}/{each.path}") for each in changes if each.old is None):
            if os.path.islink(path) or os.path.isfile(path):
                os.unlink(path)
                while (path := os.path.dirname(path)) != base and not os.listdir(path):
                    os.rmdir(path)
        self._check_out(
            folder, [each for each in changes if _has_room_for_a_file(os.path.normpath(f"{base}/{each.path}"))]
        )

    def copy_old_side(self, folder: str, change: Change, copy: str) -> bool:
        """Write a file's earlier version to another place. False if it had none."""
        import shutil
        import tempfile

        os.makedirs(os.path.dirname(copy), exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.home) as scratch:
            self._check_out(folder, [change], f"--prefix={scratch}/")
            written = [f"{parent}/{name}" for parent, _, names in os.walk(scratch) for name in names]
            if written:
                shutil.move(written[0], copy)  # it may be on another file system
        return bool(written)

    def _check_out(self, folder: str, changes: list[Change], *flags: str) -> None:
        import tempfile

        entries: dict[str, list[bytes]] = {}
        for change in changes:
            path = os.path.normpath(f"{self._repository(folder).folder}/{change.path}")
            if change.old and not change.old.startswith(SUBMODULE):
                top = max(top_level(os.path.dirname(path)), self._repository(folder).top, key=len)
                entries.setdefault(top, []).append(os.fsencode(f"{change.old}\t{os.path.relpath(path, top)}\0"))
        for top, rows in entries.items():
            with tempfile.TemporaryDirectory() as scratch:
                git, index = self._repository(top).git, f"{scratch}/index"
                git("update-index", "-z", "--index-info", index=index, stdin=b"".join(rows))
                git("checkout-index", "--all", "--force", *flags, index=index)

    def _repository(self, folder: str) -> Repository:
        if not self._repositories:
            self._open()
        if folder not in self._repositories:
            store, others = (self.scratch, [self.home]) if self.scratch else (self.home, [])
            self._repositories[folder] = Repository(self.project.path(folder), store, others)
        return self._repositories[folder]

    def _open(self) -> None:
        if not self.scratch and not os.path.isdir(self.home):
            _remove_unused(os.path.dirname(self.project.local_for_writing("trees", "any")))
        os.makedirs(f"{self.scratch or self.home}/objects", exist_ok=True)
        os.utime(self.scratch or self.home)


def _has_room_for_a_file(path: str) -> bool:
    """Git would delete a folder at that path, or a file or link in the place of a folder above it."""
    above = os.path.dirname(path)
    while not os.path.lexists(above):
        above = os.path.dirname(above)
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    return not is_folder and os.path.isdir(above) and os.path.realpath(above) == above


def _remove_unused(stores: str) -> None:
    import shutil

    for store in list(os.scandir(stores)):
        if time.time() - store.stat().st_mtime > KEPT_DAYS * 86400:
            shutil.rmtree(store.path, ignore_errors=True)
