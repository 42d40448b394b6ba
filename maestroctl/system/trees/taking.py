"""Make git's tree of a repository's working files, or of a commit, less the files that runs write.

The tree must be the one that `git add --all` and a commit would give. So git says what differs from a copy of the
person's index, hashes those files in a small index of their own, and writes the tree from the two. Both indexes are
kept for their file times, which spare reading what has not changed.
"""

from __future__ import annotations

import os
import re
from collections import namedtuple
from contextlib import suppress

from maestroctl.system import files, lock
from maestroctl.system.git_runner import GitFailed
from maestroctl.system.trees import selection
from maestroctl.system.trees.repository import Repository, is_checkout, name_for, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable, TypeVar

    Result = TypeVar("Result")

SUBMODULE, GONE = "160000", "000000"  # modes


def without_run_state(repository: Repository, tree: str) -> str:
    """The code in git's own tree of a commit."""
    folders = [
        path.split(b"/") for path in _possible_run_state(repository, tree) if selection.is_run_state(path + b"/")
    ]
    return (_without(repository, tree, folders) or repository.line("mktree")) if folders else tree


def _possible_run_state(repository: Repository, tree: str) -> list[bytes]:
    """The folders of a commit's tree that lie in a `.maestro/`, or at least those that hold run state.

    A tree that was taken has no such folder. So git need only open the folders that differ from the last one taken.
    """
    taken = _Workbench(repository).last()[0].decode()
    if taken == tree:
        return []
    if taken:
        with suppress(GitFailed):  # the store may have been damaged
            fields = split(repository.git("diff-tree", "-r", "-t", "-z", "--no-renames", taken, tree))
            return [path for details, path in zip(fields[::2], fields[1::2]) if details.split()[1] == b"040000"]
    rows = _rows_with(repository.git("ls-tree", "-r", "-d", "-z", tree), b".maestro/")
    return [row.partition(b"\t")[2] for row in rows if row.startswith(b"040000")]


def _without(repository: Repository, tree: str, folders: list[list[bytes]]) -> str | None:
    """A tree less these folders, each given as the parts of its path. None if nothing is left, as git keeps no such."""
    rows = []
    for row in split(repository.git("ls-tree", "-z", tree)):
        details, _, name = row.partition(b"\t")
        inside = [parts[1:] for parts in folders if parts[0] == name]
        if not inside:
            rows.append(row + b"\0")
        elif all(inside) and (rest := _without(repository, details.split()[2].decode(), inside)):
            rows.append(f"040000 tree {rest}\t".encode() + name + b"\0")
    return repository.git("mktree", "-z", "--missing", stdin=b"".join(rows)).decode().strip() if rows else None


def of_working_files(repository: Repository, head: str | None) -> tuple[str, bool]:
    """Their tree, and what `is_committed` would say."""

    def take(bench: _Workbench) -> tuple[str, bool]:
        found = bench.look()
        return bench.tree_of(found, head), found.is_committed

    return _at_the_workbench(repository, take)


def is_committed(repository: Repository) -> bool:
    """Whether the index and the working files are surely just HEAD. It stores no file, so it suits a look at litter."""
    return _at_the_workbench(repository, _Workbench.look).is_committed


def _at_the_workbench(repository: Repository, work: Callable[[_Workbench], Result]) -> Result:
    with _Workbench(repository) as bench:
        try:
            return work(bench)
        except GitFailed:  # a file may have changed while git read it, or a power cut has damaged the store
            bench.clear()
            return work(bench)


class _Found(namedtuple("_Found", "special status new nested is_committed")):
    """What one look at the working files shows."""

    special: list[_Entry]  # the index's submodules and its run state
    status: list[bytes]  # git's rows for the tracked files, where HEAD, the index and the file are not all the same
    new: list[bytes]  # untracked files
    nested: list[bytes]  # untracked repositories
    is_committed: bool


class _Entry(namedtuple("_Entry", "mode hash path")):
    """A row of an index."""

    mode: str
    hash: str
    path: bytes

    @classmethod
    def read(cls, row: bytes) -> _Entry:
        details, _, path = row.partition(b"\t")
        mode, hashed = details.decode().split()[:2]
        return cls(mode, hashed, path)

    def removed(self) -> _Entry:
        return self._replace(mode=GONE)


class _Workbench:
    """One checkout's indexes in the store, which one process uses at a time."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self.git = repository, repository.git
        self.home = f"{repository.store}/checkout-{name_for(repository.top)}"
        self.tracked = f"{self.home}/tracked"  # the person's index, with fresh file times
        self.draft = f"{self.home}/draft"  # becomes the tree

    def __enter__(self) -> _Workbench:
        os.makedirs(self.home, exist_ok=True)
        self.lock = lock.wait_for(f"{self.home}/busy", f"another process is reading the code in {self.repository.top}")
        self._remove(name for name in os.listdir(self.home) if name == "draft" or name.endswith(".lock"))
        return self

    def __exit__(self, *_: object) -> None:
        self._remove(["draft"])
        self.lock.release()

    def clear(self) -> None:
        """Forget all that is only kept for speed, and the objects that never reached the disk."""
        self._remove(name for name in os.listdir(self.home) if name != "busy")
        for folder, _, names in os.walk(f"{self.repository.store}/objects"):
            for path in (f"{folder}/{name}" for name in names if not name.startswith("tmp")):
                if not os.path.getsize(path):
                    os.unlink(path)

    def _remove(self, names: Iterable[str]) -> None:
        for path in filter(os.path.exists, [f"{self.home}/{name}" for name in names]):
            os.unlink(path)

    def look(self) -> _Found:
        """Git is let take its lock on our index, so that it saves the file times."""
        special = self._follow_the_persons_index()
        has_submodules = any(entry.mode == SUBMODULE for entry in special)
        unseen = "all" if has_submodules else "dirty"  # `all` would hide even that the last one has left the index
        asked = ("status", "--porcelain=2", "-z", "--no-renames", "--untracked-files=no")
        said = self.git(*asked, f"--ignore-submodules={unseen}", index=self.tracked, GIT_OPTIONAL_LOCKS="1")
        status = [row for row in split(said) if not row.startswith(b"#")]
        new, nested = selection.untracked(self.repository, self.tracked)
        is_committed = self.repository.is_real and not (status or new or nested or has_submodules)
        return _Found(special, status, new, nested, is_committed)

    def tree_of(self, found: _Found, head: str | None) -> str:
        changed = _changed_files(found.status)
        submodules = [entry for entry in found.special if not selection.is_run_state(entry.path)]
        staying = set(filter(self._stays, submodules))
        gone = [entry for entry in found.special if entry not in staying]
        were_submodules = (entry.path for entry in submodules if entry not in staying)
        new = [*found.new, *(path for path in were_submodules if os.path.lexists(self.repository.path(path)))]
        hashed = self._hash([entry for entry, is_there in changed.items() if is_there], new)
        repositories = [entry.path for entry in submodules] + found.nested
        entries = [entry.removed() for entry in (*gone, *changed)]
        entries += hashed + [self._entry_of(path) for path in repositories if self._is_checked_out(path)]
        return self._tree_with(_listing(entries), head, is_heads=found.is_committed and not entries)

    def _follow_the_persons_index(self) -> list[_Entry]:
        """Copy it if it has changed, less the marks that hide edits. Returns its submodules and its run state."""
        original, note = f"{self.repository.own}/index", f"{self.home}/copied"
        stamp = repr(files.stat_of(original)).encode()
        noted, _, special = (files.read_bytes(note) or b"").partition(b"\0")
        if noted != stamp:
            self._remove(["copied", "tracked", "last"])
            _copy_with_its_time(original, self.tracked)
            listing = b"\0" + self.git("ls-files", "-v", "--stage", "-z", index=self.tracked)
            rows = [row[2:] for row in _rows_with(listing, b" 160000 ", b".maestro/")]
            entries = {_Entry.read(row) for row in rows if row.startswith(b"160000") or selection.is_run_state(row)}
            left_out = self._unmark(listing)
            special = _listing(sorted(each for each in entries if each.mode != SUBMODULE or each.path not in left_out))
            files.write_whole(note, stamp + b"\0" + special)
        return [_Entry.read(row) for row in split(special)]

    def _unmark(self, listing: bytes) -> set[bytes]:
        """Have git look at every file again, but for those that a sparse checkout leaves out. Returns those."""
        self._update(self.tracked, "--no-assume-unchanged", re.findall(rb"\0[hs] [^\t]*\t([^\0]*)", listing))
        skipped = re.findall(rb"\0[Ss] [^\t]*\t([^\0]*)", listing)
        asked = ("config", "--bool", "--default=no", "core.sparseCheckout")
        is_sparse = bool(skipped) and self.repository.line(*asked) == "true"
        left_out = {path for path in skipped if is_sparse and not os.path.lexists(self.repository.path(path))}
        self._update(self.tracked, "--no-skip-worktree", [path for path in skipped if path not in left_out])
        return left_out

    def _hash(self, edited: list[_Entry], new: list[bytes]) -> list[_Entry]:
        """What `git add` would make of these files. A new one is read only if it has changed since the last time."""
        paths = [entry.path for entry in edited] + new
        if not paths:
            return []
        attributes = [files.stat_of(self.repository.path(path)) for path in paths if path.endswith(b".gitattributes")]
        name = f"hashed-{name_for(repr(attributes))}"  # other attributes may give the same file another hash
        self._remove(each for each in os.listdir(self.home) if each.startswith("hashed-") and each != name)
        index, wanted = f"{self.home}/{name}", set(paths)
        self._enter(index, _listing(edited))
        self._update(index, "--add", paths, "--remove", "--replace")
        entries = [_Entry.read(row) for row in split(self.git("ls-files", "--stage", "-z", index=index))]
        self._enter(index, _listing(entry.removed() for entry in entries if entry.path not in wanted))
        return [entry for entry in entries if entry.path in wanted]

    def _stays(self, submodule: _Entry) -> bool:
        """Whether its folder is there, be it empty."""
        folder = self.repository.path(submodule.path)
        return os.path.isdir(folder) and not os.path.islink(folder)

    def _is_checked_out(self, path: bytes) -> bool:
        return is_checkout(self.repository.path(path)) and not os.path.islink(self.repository.path(path))

    def _entry_of(self, repository: bytes) -> _Entry:
        """Its commit, as git would record. While its files differ from that, their tree takes the commit's place."""
        inner = Repository(self.repository.path(repository), self.repository.store, [])
        head, committed = inner.read_commit("HEAD") or (None, "")
        tree, _ = of_working_files(inner, head)
        return _Entry(SUBMODULE, head if head and without_run_state(inner, committed) == tree else tree, repository)

    def last(self) -> tuple[bytes, bytes]:
        """The tree that was last taken, and the entries that it has beyond the index's. Empty if that is not known."""
        tree, _, entries = (files.read_bytes(f"{self.home}/last") or b"").partition(b"\0")
        return tree, entries

    def _tree_with(self, entries: bytes, head: str | None, *, is_heads: bool) -> str:
        """The tree of the person's index with these entries put in. Most looks find the same as the last one."""
        tree, before = self.last()
        if not tree or before != entries:
            _copy_with_its_time(self.tracked, self.draft)
            self._enter(self.draft, entries)
            tree = self.git("write-tree", "--missing-ok", index=self.draft).strip()
            if not is_heads:
                self._keep(tree.decode(), head)
            files.write_whole(f"{self.home}/last", tree + b"\0" + entries)
        return tree.decode()

    def _keep(self, tree: str, head: str | None) -> None:
        """Copy into the store what the tree has from the repository and no commit holds, since `git gc` drops that."""
        before = head or self.repository.line("mktree")
        rows = [row.split() for row in split(self.git("diff-tree", "-r", "-t", "-z", before, tree))[::2]]
        objects = {tree, *(row[3].decode() for row in rows if row[4] != b"D" and row[1] != SUBMODULE.encode())}
        stored = f"{self.repository.store}/objects"
        if borrowed := [each for each in objects if not os.path.exists(f"{stored}/{each[:2]}/{each[2:]}")]:
            wanted = "\n".join([*borrowed, ""]).encode()
            pack = self.git("pack-objects", "--stdout", "--quiet", "--window=0", stdin=wanted)
            self.git("unpack-objects", "-q", stdin=pack, GIT_ALTERNATE_OBJECT_DIRECTORIES="")

    def _update(self, index: str, action: str, paths: list[bytes], *flags: str) -> None:
        if paths:
            self.git("update-index", action, *flags, "-z", "--stdin", index=index, stdin=b"\0".join([*paths, b""]))

    def _enter(self, index: str, entries: bytes) -> None:
        if entries:
            self.git("update-index", "--replace", "-z", "--index-info", index=index, stdin=entries)


def _changed_files(status: list[bytes]) -> dict[_Entry, bool]:
    """The index's entry for each file that is edited, deleted or in conflict, with whether the file is there."""
    changed = {}
    for row in status:
        if row.startswith(b"u"):  # in a conflict, git takes the mode and the line ends from our side
            *_, mode, _, now, _, hashed, _, path = row.split(b" ", 10)
        elif row.startswith(b"1") and row[3:4] != b".":
            *_, mode, now, _, hashed, path = row.split(b" ", 8)
        else:
            continue
        if not selection.is_run_state(path):
            changed[_Entry(mode.decode(), hashed.decode(), path)] = now.decode() != GONE
    return changed


def _copy_with_its_time(original: str, copy: str) -> None:
    """Git reads a file again if it is as new as the index, since it may have been edited within that second."""
    if os.path.exists(original):
        with open(original, "rb") as file:
            written = os.fstat(file.fileno()).st_mtime_ns
            files.write_whole(copy, file.read())
        os.utime(copy, ns=(written, written))


def _listing(entries: Iterable[_Entry]) -> bytes:
    return b"".join(f"{entry.mode} {entry.hash}\t".encode() + entry.path + b"\0" for entry in entries)


def _rows_with(listing: bytes, *texts: bytes) -> list[bytes]:
    """Most listings have none, and need not be split."""
    return [row for text in texts if text in listing for row in split(listing) if text in row]
