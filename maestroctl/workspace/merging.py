"""Merge an inner worktree's branch into the one around it.

The outer branch is first merged into the inner one, and then only fast-forwarded. So a conflict is settled where the
work was done, and the outer worktree is never left half merged.
"""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.system import files, git, lock
from maestroctl.system.project import Project
from maestroctl.workspace.worktrees import Checkout, checkout_at, complaint_of


class Unmerged(Exception):
    def __init__(self, message: str, files: list[str]) -> None:
        super().__init__(message + "".join(f"\n  {file}" for file in files[:50]))
        self.files = files


def around(project: Project, folder: str) -> tuple[Checkout, Checkout]:
    """The worktree that holds this folder, and the one that it was made within."""
    inner = checkout_at(project, folder)
    outer = inner and Checkout(project, inner.slug, inner.stamp.get("within") or "")
    if not (inner and outer and outer.exists):
        hint = "Run it as a script, in a step with `isolate` that lies inside another of the same repository."
        raise Setup("no_worktree", "this folder is in no worktree that has another around it", hint)
    return inner, outer


def merge(inner: Checkout, outer: Checkout) -> str:
    """The commit that both are then at. Raises Unmerged."""
    here, branch = inner.folder, outer.stamp["branch"]
    lock_file = inner.project.local_for_writing("locks", f".{outer.name}.lock")
    with lock.wait_for(lock_file, f"another merge into {branch} is still running"):
        if git.commit_of(here, "MERGE_HEAD"):
            _conclude(here, branch)
        if changed := git.uncommitted(here):
            raise Unmerged("commit or remove these first:", changed)
        if complaint := complaint_of(here, "merge", "--ff", "--no-edit", f"refs/heads/{branch}"):
            conflicts = git.unmerged(here)
            said = (
                f"merging {branch} into this worktree conflicts in:" if conflicts else f"git cannot merge: {complaint}"
            )
            raise Unmerged(said, list(conflicts))
        _refuse_markers(here, branch)
        commit = git.commit_of(here, "HEAD") or ""
        if complaint := complaint_of(outer.folder, "merge", "--ff-only", commit):
            raise Unmerged(f"git cannot move {branch} in {outer.shown} forward: {complaint}", [])
    return commit


def _conclude(here: str, branch: str) -> None:
    """A file that shows no sign of having been settled, such as a binary or deleted one, must be staged by hand."""
    _refuse_markers(here, branch)
    unsettled = [file for file, sides in git.unmerged(here).items() if not _was_edited(here, file, sides)]
    if unsettled:
        raise Unmerged("say what is to become of each of these, with `git add` or `git rm`:", unsettled)
    if complaint := complaint_of(here, "commit", "--all", "--no-edit"):
        raise Unmerged(f"git cannot commit the merge: {complaint}", [])


def _was_edited(here: str, file: str, sides: set[str]) -> bool:
    ours = git.side_of_merge(here, file, theirs=False)
    return {"2", "3"} <= sides and files.read_bytes(os.path.join(here, file)) not in (None, ours)


def _refuse_markers(here: str, branch: str) -> None:
    if marked := git.files_with_line(here, f">>>>>>> refs/heads/{branch}"):
        raise Unmerged("conflict markers are left in:", marked)
