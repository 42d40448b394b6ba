"""`clean`, and the `worktree` verbs that run no commands."""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.features.worktrees import branches, cleaning, litter, merging
from maestroctl.features.worktrees.checkout import Checkout, checkout_at
from maestroctl.features.worktrees.committing import Worktree
from maestroctl.record import Json
from maestroctl.system import git
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure
from maestroctl.verbs.worktrees import (
    Clean,
    WorktreeCommit,
    WorktreeMerge,
    WorktreeRelease,
    WorktreeShow,
)


def clean(context: Context, verb: Clean) -> dict[str, Json]:
    slugs = [slug for slug in cleaning.slugs_with_worktrees(context.project) if verb.slug in (None, slug)]
    if verb.slug is not None and not slugs:
        RunStore(context.project, verb.slug).existing_folder()
    rows = [
        row
        for slug in slugs
        for row in cleaning.clean(context.project, slug, dry_run=verb.dry_run, ignored=verb.ignored)
    ]
    return {
        "ok": True,
        "dry_run": verb.dry_run,
        "removed": [row["path"] for row in rows if not row["kept"]],
        "kept": [{"path": row["path"], "branch": row["branch"], "reason": row["kept"]} for row in rows if row["kept"]],
    }


def merge(context: Context, verb: WorktreeMerge) -> dict[str, Json]:
    inner, outer = merging.around(context.project, os.getcwd())
    try:
        return {"ok": True, "branch": outer.stamp["branch"], "commit": merging.merge(inner, outer)}
    except merging.Unmerged as fault:
        error = Failure(code="unmerged", message=" ".join(str(fault).split()), hint="Settle it, and run this again.")
        return {"ok": False, "files": fault.files[:200], "error": error.dump()}


def commit(context: Context, verb: WorktreeCommit) -> dict[str, Json]:
    worktree = Worktree(context.project, os.getcwd())
    named = worktree.checkout.stamp["commit"] if verb.since is None else verb.since
    since = git.commit_of(worktree.top, named)
    if since is None:
        raise Setup("no_commit", f"the worktree has no commit {git.shown(named)}", "Check --since.")
    return {"ok": True, "branch": worktree.branch, "commit": worktree.commit(since, verb.message, verb.require_new)}


def show(context: Context, verb: WorktreeShow) -> dict[str, Json]:
    worktree = Worktree(context.project, os.path.abspath(verb.path))
    uncommitted = [*worktree.status()]
    siblings = {repo: _described(each, litter.uncommitted(each)) for repo, each in worktree.siblings().items()}
    own = {"slug": worktree.checkout.slug, "repo": worktree.repo, **_described(worktree.checkout, uncommitted)}
    return {"ok": True, **own, "siblings": siblings}


def release(context: Context, verb: WorktreeRelease) -> dict[str, Json]:
    checkout = checkout_at(context.project, os.path.abspath(verb.path))
    if checkout is None:
        return {"ok": True, "released": False}
    with checkout.turn():
        return {"ok": True, "released": branches.let_go(checkout)}


def _described(checkout: Checkout, uncommitted: list[str]) -> dict[str, Json]:
    return {
        "path": checkout.folder,
        "branch": checkout.stamp["branch"],
        "commit": git.commit_of(checkout.folder, "HEAD"),
        "uncommitted": uncommitted,
    }
