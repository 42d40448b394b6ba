"""Make a run's git worktrees on this machine, and follow their commits.

Each function raises Unusable, with the cure, or GitFailed.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from maestroctl.core.run.facts import LACKS_SETUP
from maestroctl.core.run.state import Worktree
from maestroctl.features.worktrees import afresh, branches, preparing, setups, submodules
from maestroctl.features.worktrees.checkout import ADDING, PREPARING, Checkout, checkouts_of
from maestroctl.syntax.template import Unusable
from maestroctl.system import git, lock
from maestroctl.system.git_runner import GitFailed, run, run_long


def ensure(checkout: Checkout, row: Worktree, also: list[str]) -> str:
    """Make it, or rebuild it, with these commits merged in. The answer is as the core reads it."""
    repo, is_new = checkout.project.path(row.repo), not row.commit
    if is_new or not checkout.is_as_recorded(row):
        folder = _folder_within_its_repository(repo, row)
        row = _settled(checkout, repo, row) if is_new else row
        restore(checkout, row, also)
    else:
        folder = os.path.relpath(row.path, checkout.shown)
        _take_in(checkout, also)
    head = row.commit or row.base
    with suppress(Unusable):  # the worker is to mend that, and its result is refused until it has
        branches.return_to_branch(checkout)
        head = note_head(checkout, row)
    answer = f"{row.base} {head} {folder}"
    if is_new:
        answer += f"\n{row.branch} {checkout.stamp.get('found_at') or ''}"
    return answer + LACKS_SETUP if setups.is_lacking(checkout, row) else answer


def note_head(checkout: Checkout, row: Worktree) -> str:
    """The commit that its work has come to. Raises Unusable if that is not on its branch, or has a copied file."""
    head = git.commit_of(checkout.folder, "HEAD") if checkout.is_present else None
    if head is None:
        raise Unusable(f"{checkout.shown} is no longer a worktree with a commit of {row.branch}")
    current = git.current_branch(checkout.folder)
    is_let_go = current is None and head == branches.tip_of(checkout.folder, row.branch)
    if current != row.branch and not is_let_go:
        branches.return_to_branch(checkout)
        head = git.line(checkout.folder, "rev-parse", "HEAD")
    branches.keep_stray_commits(checkout)
    preparing.refuse_copies_in_git(checkout, row.commit or head)
    checkout.note(commit=head)
    return head


def _settled(checkout: Checkout, repo: str, row: Worktree) -> Worktree:
    """The row of a new worktree, with its base as a commit and a branch that git can have."""
    if not git.is_branch_name(repo, row.branch):
        raise Unusable(f"`{row.branch}` cannot be the name of a git branch")
    base = git.commit_of(repo, row.base)
    if base is None and git.is_branch_name(repo, row.base) and (fetched := branches.fetched(repo, row.base)):
        base = git.commit_of(repo, fetched)
    if base is None:
        raise Unusable(f"{_named(row)} has no commit `{row.base}` to start the branch {row.branch} from")
    row = row.copy()
    row.base = base
    if row.found_at is None:
        row.branch = branches.usable_name(repo, row.branch)
    return row


def restore(checkout: Checkout, row: Worktree, also: list[str]) -> None:
    """Afterwards it has the commit that the ledger knows of, and lacks at most its `setup`."""
    repo = checkout.project.path(row.repo)
    with checkout.lock() as held:
        if checkout.is_present:
            checkout.relink()
            if checkout.stamp.get("retired"):
                afresh.bring_back(checkout, row)
        else:
            with lock.wait_for_named(checkout.project, ".worktrees.lock", "another process is still making a worktree"):
                _add(checkout, repo, row, held)
        if row.commit and not _has_or_had(checkout, row):
            _catch_up(checkout, repo, row)
        _take_in(checkout, also)
        if not checkout.is_ready:
            preparing.prepare(checkout, row, held)
        checkout.note(commit=row.commit or row.base, unfinished=None)


def _add(checkout: Checkout, repo: str, row: Worktree, held: lock.Lock) -> None:
    refuse_if_read_only(repo)
    old, folder = checkout.stamp, checkout.folder
    if not old and checkout.git_folder and not checkout.is_locked:  # only its stamp was lost
        return checkout.write_stamp(_new_stamp(checkout, row, row.found_at, PREPARING))
    if old.get("unfinished") == ADDING:  # nobody has worked there
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        os.rename(folder, f"{folder}.replaced-{os.getpid()}")
    if branches.forget(repo, folder) and old.get("unfinished") != ADDING:
        lost = "What was not committed there is gone."
        checkout.project.notify(f"{checkout.shown} had been removed, and is made again from {row.branch}. {lost}")
    _set_aside_forerunner(checkout, repo, row)
    tip = branches.tip_of(repo, row.branch)
    start = None if tip else _start_of(repo, row) if row.commit else branches.fetched(repo, row.branch)
    if tip:
        branches.free(checkout, repo, row.branch)
    found_at = row.found_at
    if found_at is not None and not row.commit:  # an earlier try may have made the branch
        found_at = old.get("found_at", tip or (start and git.commit_of(repo, start)) or "")
    checkout.write_stamp(_new_stamp(checkout, row, found_at, ADDING))
    if not tip:
        branches.git_branch(repo, *([] if start else ["--no-track"]), row.branch, start or row.base)
    with branches.lock_repository(repo):
        run_long(repo, "worktree", "add", "--quiet", folder, row.branch, lock=held)
    return checkout.note(unfinished=PREPARING)


def _set_aside_forerunner(checkout: Checkout, repo: str, row: Worktree) -> None:
    """The run may have been replaced in another clone, while this one still has the old work on the branch."""
    if row.commit and row.found_at is not None:
        holder = branches.holder_of(checkout.project, repo, row.branch, checkout.slug)
        if holder and holder.slug == checkout.slug and holder.stamp.get("found_at") == row.found_at:
            afresh.set_aside(checkout.project, holder.slug, {holder.name: afresh.row_of(holder)})


def _new_stamp(checkout: Checkout, row: Worktree, found_at: str | None, unfinished: str) -> dict[str, str | None]:
    facts = {"repo": row.repo, "branch": row.branch, "within": row.within, "commit": row.commit or row.base}
    return {**facts, "root": checkout.project.root, "found_at": found_at, "unfinished": unfinished}


def _has_or_had(checkout: Checkout, row: Worktree) -> bool:
    """Whether the ledger's commit is nothing new here. A worker may have amended it since."""
    return git.is_ancestor(checkout.folder, row.commit) or branches.has_been_at(checkout.folder, row.branch, row.commit)


def _catch_up(checkout: Checkout, repo: str, row: Worktree) -> None:
    start = _start_of(repo, row)
    branches.return_to_branch(checkout)
    try:
        merge_into(checkout, "--ff-only", start)
    except GitFailed as refusal:
        raise Unusable(
            f"the run has gone on elsewhere to commit {row.commit[:12]} of {row.branch}, and git cannot move "
            f"{checkout.shown} there ({refusal.said}). Commit its work, and run `git merge {row.commit[:12]}` there"
        ) from None


def _take_in(checkout: Checkout, commits: list[str]) -> None:
    for commit in commits:
        if git.is_ancestor(checkout.folder, commit):
            continue
        try:
            merge_into(checkout, commit, undo_conflict=True)
        except GitFailed as refusal:
            raise Unusable(
                f"git could not merge in the work that this item depends on: {refusal.said}. "
                f"Run `git merge --ff {commit[:12]}` in {checkout.shown}, settle it and retry"
            ) from None


def merge_into(checkout: Checkout, *arguments: str, undo_conflict: bool = False) -> None:
    """Merge, and move its submodules along. Their new commits may be in any worktree of the run."""
    project, folder = checkout.project, checkout.folder
    has_submodules = os.path.exists(f"{folder}/.gitmodules")
    others = [each.folder for each in checkouts_of(project, checkout.slug)] if has_submodules else []
    with submodules.following(folder, [git.top_level(project.path(checkout.stamp["repo"])), *others]):
        was_open = git.unfinished_operation(folder)
        try:
            git.merge(folder, *arguments)
        except GitFailed:
            if undo_conflict and not was_open and git.unfinished_operation(folder):
                run(folder, "merge", "--abort")
            raise


def _named(row: Worktree) -> str:
    return "the project's repository" if row.repo == "." else f"the repository {row.repo}"


def _folder_within_its_repository(repo: str, row: Worktree) -> str:
    """The root may be a subfolder of a repository. Any other `repo` must be one of its own."""
    folder = git.prefix_of(repo) if os.path.isdir(repo) else None
    if folder is None or (folder and row.repo != "."):
        where = "the project" if row.repo == "." else row.repo
        cure = "Clone it, or run `git init` and commit"
        raise Unusable(f"a worktree needs git, and {where} is no git repository. {cure}")
    if git.commit_of(repo, "HEAD") is None:
        raise Unusable(f"a worktree needs a commit to start from, and {_named(row)} has no commit. Make a first one")
    return folder


def _start_of(repo: str, row: Worktree) -> str:
    """A fetched branch that has the ledger's commit, since it may have more; else that commit."""
    if git.commit_of(repo, row.commit) is None:
        raise Unusable(
            f"{_named(row)} lacks commit {row.commit[:12]} of {row.branch}, which was made in another clone. "
            f"Run `git push origin {row.branch}` there, and `git fetch` here"
        )
    fetched = git.refs_containing(repo, row.commit, f"refs/remotes/*/{row.branch}")
    return fetched[0] if fetched else row.commit


def refuse_if_read_only(repo: str) -> None:
    if folder := git.read_only_folder(repo):
        raise Unusable(f"{folder} is read-only, so git can make no worktree or commit. {git.sandbox_cure(repo)}")
