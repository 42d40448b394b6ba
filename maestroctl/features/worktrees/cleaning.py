"""Remove the worktrees of finished runs. One that has anything that cannot be made again is kept."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterator

from maestroctl.core.run.state import WORKTREES
from maestroctl.errors import Setup
from maestroctl.features.worktrees import branches, litter, submodules
from maestroctl.features.worktrees.checkout import Checkout, checkouts_of
from maestroctl.record import Json
from maestroctl.system import files, git
from maestroctl.system.git_runner import GitFailed, run_long
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore, is_slug
from maestroctl.wording import listed


def slugs_with_worktrees(project: Project) -> list[str]:
    return list(filter(is_slug, files.names_in(project.path(WORKTREES))))


def clean(project: Project, slug: str, *, dry_run: bool, ignored: bool) -> Iterator[dict[str, Json]]:
    """Each worktree, with the reason that it is kept, if it is. With `ignored`, no ignored file is a reason."""
    store, home = RunStore(project, slug), project.path(WORKTREES, slug)
    with store.lock():  # so that the run is not reopened meanwhile
        checkouts = checkouts_of(project, slug)
        names = {checkout.name: checkout.stamp.get("branch", "") for checkout in checkouts}
        reasons = {each: _in_use(store, each) or _reason_to_keep(each, names, ignored) for each in checkouts}
        for checkout in checkouts:
            kept = reasons[checkout] or (None if dry_run else _remove(checkout))
            yield {"slug": slug, "path": checkout.shown, "branch": names[checkout.name], "kept": kept}
        if not dry_run and not os.listdir(home):
            os.rmdir(home)


def _in_use(store: RunStore, checkout: Checkout) -> str | None:
    """A run that was started afresh, or has been forgotten, counts as finished."""
    if store.folder() is None:
        return None
    try:
        state = store.load()
    except Setup:
        return "its run's ledger is unreadable"
    row = state.worktrees.get(checkout.name)
    return f"its run is {state.status}" if row and not row.retired and not state.is_over else None


def _reason_to_keep(checkout: Checkout, names: dict[str, str], ignored: bool) -> str | None:
    """It also foresees what would stop git, so that a dry run says what a real one does."""
    if not checkout.is_present or checkout.stamp["root"] != checkout.project.root:
        return "it is not a worktree that this project made"
    if checkout.is_locked:
        return "it is locked, until `git worktree unlock`"
    try:
        if folder := git.read_only_folder(checkout.folder):
            return f"{folder} is read-only"
        original = git.top_level(checkout.project.path(checkout.stamp["repo"]))
        inner = list(submodules.filled(checkout.folder))
        work = _work_in(checkout, names) or _work_in_submodules(checkout, inner, original)
        return work or (None if ignored else _ignored_files(checkout, inner, original))
    except GitFailed as failure:
        return f"git cannot tell what is in it: {failure.said}"


def _work_in(checkout: Checkout, names: dict[str, str]) -> str | None:
    """Merged means held by the branch that it was made within, or by any that is not the run's own."""
    if litter.uncommitted(checkout) or git.unfinished_operation(checkout.folder):
        return "it has uncommitted changes"
    own = {branch for name, branch in names.items() if name != checkout.stamp.get("within")}
    holders = git.refs_containing(checkout.folder, "HEAD", "refs/heads", "refs/remotes")
    return None if set(map(branches.name_of, holders)) - own else "its commits are merged into no other branch"


def _work_in_submodules(checkout: Checkout, paths: list[str], original: str) -> str | None:
    for path in paths:
        if git.uncommitted(f"{checkout.folder}/{path}"):
            return f"its submodule {path} has uncommitted changes"
        if submodules.has_own_commits(f"{checkout.folder}/{path}", f"{original}/{path}"):
            return f"its submodule {path} has commits that are nowhere else"
    return None


def _ignored_files(checkout: Checkout, inner: list[str], original: str) -> str | None:
    prefixes = ["", *(f"{path}/" for path in inner)]
    found = {prefix + path for prefix in prefixes for path in litter.not_in_git(f"{checkout.folder}/{prefix}")}
    if paths := litter.irreplaceable(checkout, found, original):
        shown = listed([git.shown(path) for path in paths], 20)
        return f"it has ignored files that may be the only copy, which `--ignored` removes too: {shown}"
    return None


def _remove(checkout: Checkout) -> str | None:
    stamp = checkout.stamp
    repo, branch = checkout.project.path(stamp["repo"]), stamp["branch"]
    is_at_its_tip = git.commit_of(checkout.folder, "HEAD") == branches.tip_of(repo, branch)
    try:
        with branches.lock_repository(repo):
            run_long(repo, "worktree", "remove", "--force", checkout.folder)  # or git refuses any submodule
    except GitFailed as failure:
        return f"git cannot remove it: {failure.said}"
    if branch.startswith(branches.OWN_PREFIXES) and is_at_its_tip:
        with suppress(GitFailed):  # it stays if git finds it unmerged, or checked out
            how = "-D" if stamp.get("within") else "-d"  # the one around it has its commits
            branches.git_branch(repo, how, branch)
    with suppress(FileNotFoundError):
        os.unlink(f"{checkout.folder}.json")
    return None
