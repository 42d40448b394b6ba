"""Merge an inner worktree's branch into the one around it.

The outer branch is first merged into the inner one, and then only fast-forwarded. So a conflict is settled where the
work was done, and the outer worktree is never left half merged.
"""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.features.worktrees import branches, litter, preparing
from maestroctl.features.worktrees.checkout import Checkout, checkout_at
from maestroctl.features.worktrees.worktrees import merge_into
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, git
from maestroctl.system.git_runner import GitFailed, run_long
from maestroctl.system.project import Project


class Unmerged(Exception):
    def __init__(self, message: str, files: list[str]) -> None:
        super().__init__(message + "".join(f"\n  {file}" for file in files[:50]))
        self.files = files


def around(project: Project, folder: str) -> tuple[Checkout, Checkout]:
    """The worktree that holds this folder, and the one that it was made within."""
    inner = checkout_at(project, folder)
    outer = inner and Checkout(project, inner.slug, inner.stamp.get("within") or "")
    if not (inner and outer and outer.is_ready):
        hint = "Run it as a script, in a step with `isolate` that lies inside another of the same repository."
        raise Setup("no_worktree", "this folder is in no worktree that has another around it", hint)
    return inner, outer


def merge(inner: Checkout, outer: Checkout) -> str:
    """The commit that both are then at. Raises Unmerged."""
    with inner.turn(), outer.turn():
        try:
            _take_in_outer(inner, outer.stamp["branch"])
            return _move_forward(outer, git.line(inner.folder, "rev-parse", "HEAD"))
        except Unusable as fault:
            raise Unmerged(str(fault), []) from None


def _take_in_outer(inner: Checkout, branch: str) -> None:
    here = inner.folder
    if git.commit_of(here, "MERGE_HEAD"):
        _conclude(here, branch)
    branches.return_to_branch(inner)
    preparing.refuse_copies_in_git(inner, git.line(here, "rev-parse", f"refs/heads/{branch}"))
    if changed := litter.uncommitted(inner):
        raise Unmerged("commit or remove these first:", changed)
    try:
        merge_into(inner, f"refs/heads/{branch}")
    except GitFailed as refusal:
        if conflicts := list(git.unmerged(here)):
            raise Unmerged(f"merging {branch} into this worktree conflicts in:", conflicts) from None
        raise Unmerged(f"git cannot merge: {refusal.said}", []) from None
    _refuse_markers(here, branch)


def _move_forward(outer: Checkout, commit: str) -> str:
    branches.return_to_branch(outer)
    try:
        merge_into(outer, "--ff-only", commit)
    except GitFailed as refusal:
        message = f"git cannot move {outer.stamp['branch']} in {outer.shown} forward: {refusal.said}"
        raise Unmerged(message, []) from None
    return commit


def _conclude(here: str, branch: str) -> None:
    """A file that shows no sign of having been settled, such as a binary or deleted one, must be staged by hand."""
    _refuse_markers(here, branch)
    unsettled = [file for file, sides in git.unmerged(here).items() if not _was_edited(here, file, sides)]
    if unsettled:
        raise Unmerged("say what is to become of each of these, with `git add` or `git rm`:", unsettled)
    try:
        run_long(here, "commit", "--all", "--no-edit")
    except GitFailed as refusal:
        raise Unmerged(f"git cannot commit the merge: {refusal.said}", []) from None


def _was_edited(here: str, file: str, sides: set[str]) -> bool:
    ours = git.side_of_merge(here, file, theirs=False)
    return {"2", "3"} <= sides and files.read_bytes(os.path.join(here, file)) not in (None, ours)


def _refuse_markers(here: str, branch: str) -> None:
    if marked := git.files_with_line(here, f">>>>>>> refs/heads/{branch}"):
        raise Unmerged("conflict markers are left in:", marked)
