"""Which of a worktree's files are nobody's work, since they can be made again."""

from __future__ import annotations

import filecmp
import os
from typing import Iterator

from maestroctl.features.worktrees.checkout import Checkout
from maestroctl.system import caches, git


def status(checkout: Checkout) -> dict[str, str]:
    """As `git.status`, less new caches, and less the files that are still as `setup` left them."""
    setup = LeftBySetup(checkout)

    def is_work(path: str, state: str) -> bool:
        return not setup.has_made(path) and (state != git.UNTRACKED or any(_files(checkout.folder, path)))

    return {path: state for path, state in git.status(checkout.folder).items() if is_work(path.rstrip("/"), state)}


def uncommitted(checkout: Checkout) -> list[str]:
    return [*status(checkout)]


def not_in_git(folder: str) -> set[str]:
    """The files and whole folders that are not tracked, be they ignored or not."""
    rows = git.paths(folder, "status", "--porcelain", "--no-renames", "--untracked-files=normal", "--ignored", "-z")
    return {row[3:].rstrip("/") for row in rows if row[:2] in ("??", "!!")}


def irreplaceable(checkout: Checkout, ignored: set[str], original: str) -> list[str]:
    """Those that are no cache, were not made by `setup`, and are not just the same in the person's checkout."""
    setup = LeftBySetup(checkout)

    def is_replaceable(path: str) -> bool:
        inside = _files(checkout.folder, path)
        return all(
            setup.has_made(file) or _is_same(f"{checkout.folder}/{file}", f"{original}/{file}") for file in inside
        )

    return sorted(path for path in ignored if not is_replaceable(path))


def has_strays(checkout: Checkout) -> bool:
    """Whether it has a file that a new worktree of its commit would lack, caches apart."""
    setup, copied = LeftBySetup(checkout), set(checkout.stamp.get("copied", ()))
    others = (path.rstrip("/") for path in git.paths(checkout.folder, "ls-files", "--others", "--directory", "-z"))
    paths = (path for path in others if not setup.has_made(path))
    return any(file not in copied for path in paths for file in _files(checkout.folder, path))


class LeftBySetup:
    """What the latest `setup` has left in a worktree."""

    def __init__(self, checkout: Checkout) -> None:
        record = checkout.stamp.get("setup", {})
        self.folder = checkout.folder
        self.made = set(record.get("made", ()))
        self.ended = record.get("ended", 0)

    def has_made(self, path: str) -> bool:
        """Whether it made this file or folder, and nothing but caches has changed there since."""
        parts = path.split("/")
        if not any("/".join(parts[: end + 1]) in self.made for end in range(len(parts))):
            return False
        times = (os.lstat(f"{self.folder}/{file}").st_ctime_ns for file in _files(self.folder, path))
        return os.path.lexists(f"{self.folder}/{path}") and all(time <= self.ended for time in times)


def _files(top: str, path: str) -> Iterator[str]:
    """This file, or those in this folder, without caches."""
    waiting = [path]
    while waiting:
        path = waiting.pop()
        full = f"{top}/{path}"
        if caches.is_cache(full):
            continue
        if os.path.isdir(full) and not os.path.islink(full):
            waiting += (f"{path}/{name}" for name in os.listdir(full))
        else:
            yield path


def _is_same(ours: str, theirs: str) -> bool:
    if os.path.islink(ours):
        return os.path.islink(theirs) and os.readlink(ours) in (os.readlink(theirs), os.path.realpath(theirs))
    return os.path.isfile(ours) and os.path.isfile(theirs) and filecmp.cmp(ours, theirs, shallow=False)
