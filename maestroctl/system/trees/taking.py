"""Make git's tree of a repository's working files, or of a commit, less the files that runs write.

The tree must be the one that `git add --all` and a commit would give. So git does the hashing, on a copy of the
person's index. Two more indexes are kept only for their file times, which spare reading what has not changed.
"""

from __future__ import annotations

import os
import re
from typing import Iterable

from maestroctl.system import caches, files, lock
from maestroctl.system.git_runner import GitFailed
from maestroctl.system.project import UMBRELLA, linked_git_folder
from maestroctl.system.trees.repository import Repository, common_folder, is_checkout

SUBMODULE = "160000"  # its mode in a tree
# Under any `.maestro/`, what runs write. Workflows, packs and the engine are code, and other tools have such a folder.
RUN_STATE = ("runs", "local", "memory", "index")
_IN_RUN_STATE = re.compile(rf"[\t/]\.maestro/(?:{'|'.join(RUN_STATE)})/".encode())
_LITTER = "maestroctl-litter"  # ignore rules for one checkout alone, in its own git folder
_NEVER_NEW = (
    *caches.NAMES,
    *(f"*{suffix}" for suffix in caches.SUFFIXES),
    *(f"**/.maestro/{name}/" for name in RUN_STATE),
    *(".*.sw[a-p]", ".#*", ".*.maestro.tmp"),  # there only while a file is open in an editor, or being written
    "**/.claude/settings.local.json",  # which that host writes, and has git ignore, when a person allows a command
)


def of_commit(repository: Repository, commit: str) -> str:
    with _Workbench(repository) as bench:
        return bench.tree_of_commit(commit)


def of_working_files(repository: Repository, head: str | None) -> str:
    with _Workbench(repository) as bench:
        try:
            return bench.tree_of_working_files(head)
        except GitFailed:  # a file may have changed while git read it, or a power cut has damaged the store
            bench.clear()
            return bench.tree_of_working_files(head)


def private_ignore_rules(repository: Repository) -> str:
    """A file with the ignore rules that no commit shows, as they were when the store first met the repository.

    A rule that is added there later hides nothing. One that is added to a `.gitignore` is itself a change.
    """
    path = f"{repository.store}/ignore-{_name_for(repository.common)}"
    if not os.path.exists(path):
        usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
        users = repository.line("config", "--type=path", f"--default={usual}", "--get", "core.excludesFile")
        sources = (os.path.join(repository.top, users), f"{repository.common}/info/exclude")
        texts = (files.read_bytes(each) or b"" for each in sources if os.path.isfile(each) and os.access(each, os.R_OK))
        files.write_whole(path, b"\n".join(re.sub(b"^\xef\xbb\xbf", b"", text) for text in texts))
    return path


def note_litter(git_folder: str, paths: Iterable[str]) -> None:
    """Leave these files and folders out of one checkout's trees, for as long as git does not track them."""
    rules = ("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths)
    files.write_whole(f"{git_folder}/{_LITTER}", os.fsencode("\n".join(rules)))


class _Workbench:
    """One checkout's indexes in the store, which one process uses at a time."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self.git = repository, repository.git
        self.home = f"{repository.store}/checkout-{_name_for(repository.top)}"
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

    def tree_of_commit(self, commit: str) -> str:
        listing = self.git("ls-tree", "-r", "-z", commit)
        if not (run_state := _run_state(listing)):
            return self.repository.line("rev-parse", f"{commit}^{{tree}}")
        self._remove(["draft"])
        self.git("read-tree", commit, index=self.draft)
        self._update(self.draft, "--force-remove", run_state)
        return self.repository.line("write-tree", "--missing-ok", index=self.draft)

    def tree_of_working_files(self, head: str | None) -> str:
        submodules = self._follow_the_persons_index()
        edited, deleted = self._changed_files()
        new, nested = self._new_files()
        _copy_with_its_time(self.tracked, self.draft)
        self._update(self.draft, "--force-remove", deleted + [each for each in submodules if self._is_gone(each)])
        self._update(self.draft, "--remove", edited)
        if entries := self._hash_new(new, edited) + b"".join(map(self._entry_of_repository, submodules + nested)):
            self.git("update-index", "--replace", "-z", "--index-info", index=self.draft, stdin=entries)
        tree = self.repository.line("write-tree", "--missing-ok", index=self.draft)
        self._keep(tree, head)
        return tree

    def _follow_the_persons_index(self) -> list[bytes]:
        """Copy it if it has changed, less run state and the marks that hide edits. Returns its submodules."""
        original, note = f"{self.repository.own}/index", f"{self.home}/copied"
        stamp = repr(files.stat_of(original)).encode()
        noted, *submodules = (files.read_bytes(note) or b"").split(b"\0")
        if noted == stamp:
            return submodules
        self._remove(["copied", "tracked"])
        _copy_with_its_time(original, self.tracked)
        listing = b"\0" + self.git("ls-files", "-v", "--stage", "-z", index=self.tracked)
        self._update(self.tracked, "--no-assume-unchanged", re.findall(rb"\0[hs] [^\t]*\t([^\0]*)", listing))
        skipped = re.findall(rb"\0[Ss] [^\t]*\t([^\0]*)", listing)
        is_sparse = (
            skipped and self.repository.line("config", "--bool", "--default=no", "core.sparseCheckout") == "true"
        )
        left_out = {path for path in skipped if is_sparse and not os.path.lexists(self._path(path))}
        self._update(self.tracked, "--no-skip-worktree", [path for path in skipped if path not in left_out])
        self._update(self.tracked, "--force-remove", _run_state(listing))
        submodules = sorted(set(re.findall(rb" 160000 [0-9a-f]+ \d\t([^\0]*)", listing)) - left_out)
        files.write_whole(note, b"\0".join([stamp, *submodules]))
        return submodules

    def _changed_files(self) -> tuple[list[bytes], list[bytes]]:
        """The tracked files that are edited or in conflict, and those that are deleted."""
        asked = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
        rows = _split(self.git(*asked, index=self.tracked, GIT_OPTIONAL_LOCKS="1"))  # which lets it save file times
        edited = [row[3:] for row in rows if row[1:2] not in b" D" or row[:2] in (b"UD", b"DD")]
        return edited, [row[3:] for row in rows if row[1:2] == b"D" and row[:1] not in b"UD"]

    def _new_files(self) -> tuple[list[bytes], list[bytes]]:
        """The untracked files that count, and the untracked repositories that do."""
        rules = (f"--exclude-from={private_ignore_rules(self.repository)}", "--exclude-per-directory=.gitignore")
        never = [f"--exclude={pattern}" for pattern in _NEVER_NEW]
        if os.path.exists(litter := f"{self.repository.own}/{_LITTER}"):
            never.append(f"--exclude-from={litter}")
        found = _split(self.git("ls-files", "--others", "-z", *rules, *never, index=self.tracked))
        cache_folders = self._cache_folders(found)
        found = [path for path in found if not path.startswith(cache_folders)]
        nested = [path[:-1] for path in found if path.endswith(b"/") and not self._stands_alone(self._path(path[:-1]))]
        return [path for path in found if not path.endswith(b"/")], nested

    def _cache_folders(self, new: list[bytes]) -> tuple[bytes, ...]:
        """The folders of these files that are caches by what they hold or lie beside, and have no tracked file."""
        folders: set[bytes] = set()
        for folder in {path.rpartition(b"/")[0] for path in new}:
            while folder and folder not in folders:
                folders.add(folder)
                folder = folder.rpartition(b"/")[0]
        found = [folder + b"/" for folder in folders if caches.is_cache(self._path(folder))]
        tracked = b"\0" + self.git("ls-files", "-z", index=self.tracked) if found else b""
        return tuple(folder for folder in found if b"\0" + folder not in tracked)

    def _stands_alone(self, nested: str) -> bool:
        """Whether it is a repository of the workspace, which has a tree of its own, or another worktree of this one."""
        own = linked_git_folder(nested)
        is_worktree = own is not None and common_folder(own) == self.repository.common
        return is_worktree or os.path.basename(os.path.dirname(nested)) == UMBRELLA

    def _hash_new(self, new: list[bytes], edited: list[bytes]) -> bytes:
        """Their entries for an index. Only those that have changed since the last time are read."""
        if not new:
            return b""
        attributes = [files.stat_of(self._path(path)) for path in new + edited if path.endswith(b".gitattributes")]
        name = f"new-{_name_for(repr(attributes))}"  # other attributes may give the same file another hash
        self._remove(each for each in os.listdir(self.home) if each.startswith("new-") and each != name)
        index, wanted = f"{self.home}/{name}", set(new)
        self._update(index, "--add", new, "--remove", "--replace")
        rows = {row.partition(b"\t")[2]: row for row in _split(self.git("ls-files", "--stage", "-z", index=index))}
        self._update(index, "--force-remove", [path for path in rows if path not in wanted])
        return b"".join(row + b"\0" for path, row in rows.items() if path in wanted)

    def _is_gone(self, submodule: bytes) -> bool:
        return not os.path.isdir(self._path(submodule)) or os.path.islink(self._path(submodule))

    def _entry_of_repository(self, path: bytes) -> bytes:
        """Its commit, as git would record. While its files differ from that, their tree takes the commit's place."""
        if self._is_gone(path) or not is_checkout(self._path(path)):
            return b""
        inner = Repository(self._path(path), self.repository.store, [])
        head = inner.commit_of("HEAD")
        tree = of_working_files(inner, head)
        return f"{SUBMODULE} {head if head and of_commit(inner, head) == tree else tree}\t".encode() + path + b"\0"

    def _keep(self, tree: str, head: str | None) -> None:
        """Copy into the store what the tree has from the repository and no commit holds, since `git gc` drops that."""
        if files.read_bytes(f"{self.home}/kept") == tree.encode():
            return
        before = head or self.repository.line("mktree")
        rows = [row.split() for row in _split(self.git("diff-tree", "-r", "-t", "-z", before, tree))[::2]]
        objects = {tree, *(row[3].decode() for row in rows if row[4] != b"D" and row[1] != SUBMODULE.encode())}
        stored = f"{self.repository.store}/objects"
        if borrowed := [each for each in objects if not os.path.exists(f"{stored}/{each[:2]}/{each[2:]}")]:
            pack = self.git(
                "pack-objects", "--stdout", "--quiet", "--window=0", stdin="\n".join([*borrowed, ""]).encode()
            )
            self.git("unpack-objects", "-q", stdin=pack, GIT_ALTERNATE_OBJECT_DIRECTORIES="")
        files.write_whole(f"{self.home}/kept", tree.encode())

    def _update(self, index: str, action: str, paths: list[bytes], *flags: str) -> None:
        if paths:
            self.git("update-index", action, *flags, "-z", "--stdin", index=index, stdin=b"\0".join([*paths, b""]))

    def _path(self, path: bytes) -> str:
        return f"{self.repository.top}/{os.fsdecode(path)}"


def _run_state(listing: bytes) -> list[bytes]:
    """Those paths of an index's or a tree's listing."""
    rows = _split(listing) if b".maestro/" in listing else []
    return [row.partition(b"\t")[2] for row in rows if b".maestro/" in row and _IN_RUN_STATE.search(row)]


def _copy_with_its_time(original: str, copy: str) -> None:
    """Git reads a file again if it is as new as the index, since it may have been edited within that second."""
    if os.path.exists(original):
        with open(original, "rb") as file:
            written = os.fstat(file.fileno()).st_mtime_ns
            files.write_whole(copy, file.read())
        os.utime(copy, ns=(written, written))


def _split(listing: bytes) -> list[bytes]:
    return [row for row in listing.split(b"\0") if row]


def _name_for(text: str) -> str:
    return str(files.fingerprint(os.fsencode(text)))
