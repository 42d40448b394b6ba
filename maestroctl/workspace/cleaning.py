"""Remove the worktrees of finished runs. One with uncommitted or unmerged work is always kept."""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.run.state import WORKTREES
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.store import RunStore, is_slug
from maestroctl.workspace.worktrees import Checkout, complaint_of, succeeds


def slugs_with_worktrees(project: Project) -> list[str]:
    return (
        sorted(filter(is_slug, os.listdir(project.path(WORKTREES)))) if os.path.isdir(project.path(WORKTREES)) else []
    )


def clean(project: Project, slug: str, dry_run: bool) -> Iterator[dict[str, Json]]:
    """Each worktree, with the reason that it is kept, if it is."""
    store, home = RunStore(project, slug), project.path(WORKTREES, slug)
    with store.lock():  # so that the run is not reopened meanwhile
        checkouts = [Checkout(project, slug, entry.name) for entry in os.scandir(home) if entry.is_dir()]
        branches = {checkout.name: checkout.stamp.get("branch", "") for checkout in checkouts}
        reasons = {checkout: _in_use(store, checkout) or _holds_work(checkout, branches) for checkout in checkouts}
        for checkout in sorted(checkouts, key=lambda checkout: checkout.name):
            kept = reasons[checkout] or (None if dry_run else _remove(checkout))
            yield {"slug": slug, "path": checkout.shown, "branch": branches[checkout.name], "kept": kept}
        if not os.listdir(home):
            os.rmdir(home)


def _in_use(store: RunStore, checkout: Checkout) -> str | None:
    """A run that `init --force` has replaced counts as finished. One whose ledger is on another branch does not."""
    try:
        state = store.load()
    except Setup:
        return "its run's ledger is missing or unreadable"
    return f"its run is {state.status}" if checkout.name in state.worktrees and not state.is_over else None


def _holds_work(checkout: Checkout, branches: dict[str, str]) -> str | None:
    """Merged means held by the branch that it was made within, or by any that is not the run's own."""
    if not checkout.exists or checkout.stamp["root"] != checkout.project.root:
        return "it is not a worktree that this project made"
    if git.uncommitted(checkout.folder) != []:
        return "it has uncommitted changes"
    own = {branch for name, branch in branches.items() if name != checkout.stamp.get("within")}
    holders = git.refs_containing(checkout.folder, "HEAD", "refs/heads", "refs/remotes")
    names = (ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in holders)
    return None if set(names) - own else "its commits are merged into no other branch"


def _remove(checkout: Checkout) -> str | None:
    repo, branch = checkout.project.path(checkout.stamp["repo"]), checkout.stamp["branch"]
    is_at_its_tip = git.commit_of(checkout.folder, "HEAD") == git.commit_of(repo, f"refs/heads/{branch}")
    if complaint := complaint_of(repo, "worktree", "remove", checkout.folder):
        return f"git cannot remove it: {complaint}"
    if branch.startswith("maestro/") and is_at_its_tip and not checkout.stamp.get("within"):
        succeeds(repo, "branch", "-d", branch)
    elif branch.startswith("maestro/") and is_at_its_tip:
        succeeds(repo, "branch", "-D", branch)  # the branch around it has its commits
    os.unlink(f"{checkout.folder}.json")
    return None
