"""Remove the worktrees of finished runs. One that has anything that cannot be made again is kept."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterator

from maestroctl.core.run.state import WORKTREES, is_slug
from maestroctl.errors import Setup
from maestroctl.features.worktrees import branches, litter, submodules
from maestroctl.features.worktrees.checkout import Checkout, checkouts_of
from maestroctl.record import Json
from maestroctl.system import files, git
from maestroctl.system.git_runner import GitFailed, run_long
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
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
        if not dry_run:
            _delete_merged_branches(store)
            if not os.listdir(home):
                os.rmdir(home)


def remove_folders(store: RunStore, checkouts: list[Checkout]) -> dict[Checkout, str]:
    """Remove these worktrees, merged or not, and leave their branches. Returns why each that is kept must be."""
    with store.lock():
        reasons = {
            each: _in_use(store, each) or _is_here(each) or _reason_to_keep(each, {}, False) or _remove_folder(each)
            for each in checkouts
            if os.path.isdir(each.folder)  # another call may have been quicker
        }
    return {checkout: reason for checkout, reason in reasons.items() if reason}


def _is_here(checkout: Checkout) -> str | None:
    return "you are in it" if f"{os.getcwd()}/".startswith(f"{os.path.realpath(checkout.folder)}/") else None


def _delete_merged_branches(store: RunStore) -> None:
    """Those of the worktrees that went when the run ended. The stamp of an unmerged one stays, for a later call."""
    unmerged = unmerged_branches(store)
    for checkout in _removed(store):
        stamp = checkout.stamp
        if stamp["branch"] not in unmerged and not _in_use(store, checkout):
            _forget(checkout, stamp, may_delete_branch=True)


def unmerged_branches(store: RunStore) -> list[str]:
    """Those of the run's removed worktrees that have commits which no other branch holds."""
    stamps = {each.name: each.stamp for each in (*_removed(store), *checkouts_of(store.project, store.slug))}
    names, found = {name: stamp.get("branch", "") for name, stamp in stamps.items()}, []
    for stamp in (each.stamp for each in _removed(store)):
        repo = store.project.path(stamp["repo"])
        tip = git.is_repository(repo) and branches.tip_of(repo, stamp["branch"])
        if tip and not _is_merged(repo, tip, stamp, names):
            found.append(stamp["branch"])
    return found


def _removed(store: RunStore) -> list[Checkout]:
    names = files.names_in(store.project.path(WORKTREES, store.slug), ".json")
    stamped = (Checkout(store.project, store.slug, name[: -len(".json")]) for name in names)
    return [each for each in stamped if each.stamp and not os.path.lexists(each.folder)]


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
    if litter.uncommitted(checkout) or git.unfinished_operation(checkout.folder):
        return "it has uncommitted changes"
    is_merged = _is_merged(checkout.folder, "HEAD", checkout.stamp, names)
    return None if is_merged else "its commits are merged into no other branch"


def _is_merged(repo: str, commit: str, stamp: dict[str, Json], names: dict[str, str]) -> bool:
    """Whether it is held by the branch that it was made within, or by any that is not among `names`, the run's own."""
    own = {branch for name, branch in names.items() if name != stamp.get("within")}
    return bool(set(map(branches.name_of, git.refs_containing(repo, commit, "refs/heads", "refs/remotes"))) - own)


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


def _remove_folder(checkout: Checkout) -> str | None:
    repo = checkout.project.path(checkout.stamp["repo"])
    try:
        branches.keep_stray_commits(checkout)  # only this worktree's log of HEAD knows of them
        with branches.lock_repository(repo):
            run_long(repo, "worktree", "remove", "--force", checkout.folder)  # or git refuses any submodule
    except GitFailed as failure:
        return f"git cannot remove it: {failure.said}"
    return None


def _remove(checkout: Checkout) -> str | None:
    stamp = checkout.stamp
    repo, branch = checkout.project.path(stamp["repo"]), stamp["branch"]
    is_at_its_tip = git.commit_of(checkout.folder, "HEAD") == branches.tip_of(repo, branch)
    if trouble := _remove_folder(checkout):
        return trouble
    _forget(checkout, stamp, may_delete_branch=is_at_its_tip)
    return None


def _forget(checkout: Checkout, stamp: dict[str, Json], *, may_delete_branch: bool) -> None:
    repo = checkout.project.path(stamp["repo"])
    if may_delete_branch and stamp["branch"].startswith(branches.OWN_PREFIXES) and os.path.isdir(repo):
        with suppress(GitFailed):  # it stays if git finds it unmerged, or checked out
            how = "-D" if stamp.get("within") else "-d"  # the one around it has its commits
            branches.git_branch(repo, how, stamp["branch"])
    with suppress(FileNotFoundError):
        os.unlink(f"{checkout.folder}.json")
