"""Submodules in a worktree, where git leaves them empty.

Each one that the person's checkout has is cloned from there, so that it takes no network and no login.
"""

from __future__ import annotations

import os
import shutil
from contextlib import contextmanager
from typing import Iterator

from maestroctl.syntax.template import Unusable
from maestroctl.system import git
from maestroctl.system.git_runner import GitFailed, run, run_long
from maestroctl.system.lock import Lock


def recorded(top: str) -> dict[str, str]:
    """The commit that the index has for each submodule, by its path."""
    rows = git.paths(top, "ls-files", "--stage", "-z") if os.path.exists(f"{top}/.gitmodules") else []
    entries = (row.split("\t", 1) for row in rows if row.startswith("160000 "))
    return {path: details.split()[1] for details, path in entries if details.endswith(" 0")}


def _is_filled(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git")


def filled(top: str) -> Iterator[str]:
    """The path of each that is checked out, at any depth."""
    for path in recorded(top):
        if _is_filled(f"{top}/{path}"):
            yield path
            yield from (f"{path}/{inner}" for inner in filled(f"{top}/{path}"))


def fill(top: str, sources: list[str], scratch: str, held: Lock | None = None) -> Iterator[str]:
    """Check out the empty ones, from the first of the other checkouts that has each. Yields those that none has."""
    for path, commit in recorded(top).items():
        folder, theirs = f"{top}/{path}", _filled_in(sources, path)
        if os.path.isdir(folder) and not os.listdir(folder):
            if not theirs:
                yield path
                continue
            with _naming(path):
                _clone(theirs, commit, scratch, held)
            os.rename(scratch, folder)  # so that an interrupted clone is never taken for a whole one
        if _is_filled(folder):
            yield from (f"{path}/{inner}" for inner in fill(folder, theirs, scratch, held))


def _filled_in(sources: list[str], path: str) -> list[str]:
    return [f"{source}/{path}" for source in sources if _is_filled(f"{source}/{path}")]


def _clone(sources: list[str], commit: str, folder: str, held: Lock | None) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    run_long(sources[0], "clone", "--quiet", "--no-checkout", "--origin=origin", "--", sources[0], folder, lock=held)
    if url := git.setting(sources[0], "remote.origin.url"):
        run(folder, "remote", "set-url", "--", "origin", url)
    _check_out(folder, commit, sources, held)


def _check_out(folder: str, commit: str, sources: list[str], held: Lock | None = None) -> None:
    if git.commit_of(folder, commit) is None:
        source = next((each for each in sources if git.commit_of(each, commit)), "origin")
        run_long(folder, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", source, commit, lock=held)
    run_long(folder, "checkout", "--quiet", "--no-recurse-submodules", "--detach", commit, "--", lock=held)


@contextmanager
def following(top: str, sources: list[str]) -> Iterator[None]:
    """Move each one as a merge moves its record. Git does not, and the next `commit --all` would undo the move."""
    before = recorded(top)
    try:
        yield
    finally:  # a merge that stops at a conflict has moved them too
        for path, commit in recorded(top).items():
            if commit != before.get(path) and _is_filled(folder := f"{top}/{path}"):
                with _naming(path), following(folder, theirs := _filled_in(sources, path)):
                    _check_out(folder, commit, theirs)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except GitFailed as failure:
        raise Unusable(f"git could not check out the submodule {path}: {failure.said}") from None


def has_own_commits(folder: str, original: str) -> bool:
    """Whether a submodule has commits that it has not pushed, and that the person's checkout of it lacks."""
    commits = git.line(folder, "rev-list", "--all", "HEAD", "--not", "--remotes", "--tags", "--").split()
    return any(not _is_filled(original) or git.commit_of(original, commit) is None for commit in commits)
