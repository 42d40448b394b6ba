"""Set a run's work aside, when the run is started afresh. None of it is lost, and a notice says where it is."""

from __future__ import annotations

import os
from itertools import count
from typing import NamedTuple

from maestroctl.core.run.state import Worktree
from maestroctl.errors import Setup
from maestroctl.features.worktrees import branches, litter
from maestroctl.features.worktrees.checkout import Checkout, checkouts_of
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable
from maestroctl.system import git
from maestroctl.system.git_runner import run
from maestroctl.system.project import Project

_NOBODY = ("-c", "user.name=maestroctl", "-c", "user.email=maestroctl@localhost")


class Work(NamedTuple):
    checkout: Checkout
    row: Worktree
    repo: str
    back_to: str | None  # a named branch goes back to this commit. If it is empty, the branch goes; if None, it stays


def set_aside(project: Project, slug: str, rows: dict[str, Worktree] | None, keep_branches: bool = False) -> None:
    """Put each named branch back as the run found it, unless `keep_branches`. If one is in use, nothing is changed.

    With no rows, as when the ledger is unreadable, the stamps stand in.
    """
    if rows is None:
        rows = {each.name: row_of(each) for each in checkouts_of(project, slug) if each.is_present}
    try:
        found = [_work(Checkout(project, slug, name), row, keep_branches) for name, row in rows.items()]
    except Unusable as fault:
        message = f"the run's old work cannot be set aside: {fault}"
        raise Setup("branch_in_use", message, "Nothing was changed. Then send this again.") from None
    for work in filter(None, found):
        _keep(work)


def bring_back(checkout: Checkout, row: Worktree) -> None:
    """Undo that, for a ledger that knows nothing of it, as when the call was killed before it had saved."""
    repo, tip = checkout.project.path(row.repo), branches.tip_of(checkout.folder, row.branch)
    if tip is None or git.is_ancestor(checkout.folder, tip):
        if git.current_branch(checkout.folder) != row.branch:
            branches.free(checkout, repo, row.branch)
        run(checkout.folder, "update-ref", f"refs/heads/{row.branch}", "HEAD")
        run(checkout.folder, "symbolic-ref", "HEAD", f"refs/heads/{row.branch}")
    checkout.note(branch=row.branch, retired=False)


def row_of(checkout: Checkout) -> Worktree:
    facts: dict[str, Json] = {key: checkout.stamp.get(key) for key in ("repo", "branch", "commit", "found_at")}
    return Worktree(**facts, base="")


def _work(checkout: Checkout, row: Worktree, keep_branch: bool) -> Work | None:
    repo = checkout.project.path(row.repo)
    if not row.commit:  # its `copy` may have failed, with the branch already made
        if not checkout.stamp:
            return None
        row = row_of(checkout)
    if checkout.stamp.get("retired") or not git.is_repository(repo):
        return None
    checkout.relink()
    tip = branches.tip_of(repo, row.branch)
    is_on_it = checkout.is_present and git.current_branch(checkout.folder) == row.branch
    has_only_ours = is_on_it or tip is None or _is_part_of(repo, tip, row.commit)
    if keep_branch or row.found_at is None or not has_only_ours:
        return Work(checkout, row, repo, None)
    if tip != row.found_at:
        branches.holder_of(checkout.project, repo, row.branch, checkout.slug)
    return Work(checkout, row, repo, row.found_at)


def _is_part_of(repo: str, commit: str, whole: str) -> bool:
    return git.commit_of(repo, whole) is None or git.is_ancestor(repo, commit, whole)


def _keep(work: Work) -> None:
    """The old worktree stays, with its ignored files, until `clean` removes it."""
    checkout, row, repo, back_to = work
    tip = branches.tip_of(repo, row.branch)
    commit = _all_that_is_in(checkout, tip) if checkout.is_present else tip
    if commit is None and back_to is not None:  # so that a remote's copy of the work is not taken up again
        commit = git.commit_of(repo, row.commit)
    has_work, kept = commit not in (None, back_to or row.base), row.branch
    if commit and has_work and (back_to is not None or not (tip and git.is_ancestor(repo, commit, tip))):
        kept = next(name for n in count(1) if not branches.tip_of(repo, name := f"{row.branch}{branches.KEPT}{n}"))
        branches.git_branch(repo, "--no-track", kept, commit)
    if checkout.is_present and kept != row.branch:
        run(checkout.folder, "symbolic-ref", "HEAD", f"refs/heads/{kept}")
    elif checkout.is_present:
        branches.detach(checkout)
    if back_to is not None:
        _put_back(work, tip)
    if checkout.stamp:
        checkout.note(branch=kept, retired=True)
    where = "" if row.repo == "." else f" of {row.repo}"
    if has_work and kept != row.branch:
        checkout.project.notify(f"The run's earlier work is kept on the branch {kept}{where}.")
    elif has_work and row.branch.startswith(branches.OWN_PREFIXES):
        checkout.project.notify(f"The run's earlier work stays on the branch {kept}{where}.")
    if has_work and back_to is None and not row.branch.startswith(branches.OWN_PREFIXES):
        why = "It may have work that is not this run's to take back, and a step that names it builds on that."
        checkout.project.notify(f"The branch {row.branch}{where} stays as it is. {why}")


def _put_back(work: Work, tip: str | None) -> None:
    checkout, row, repo, back_to = work
    if tip != back_to:
        branches.free(checkout, repo, row.branch)
    if back_to and tip != back_to and git.commit_of(repo, back_to):
        branches.git_branch(repo, "--force", "--no-track", row.branch, back_to)
    elif not back_to and tip:
        branches.git_branch(repo, "--delete", "--force", row.branch)


def _all_that_is_in(checkout: Checkout, tip: str | None) -> str | None:
    """A commit that has the worktree's HEAD, its uncommitted work, and its branch if it has left that."""
    folder, head = checkout.folder, git.commit_of(checkout.folder, "HEAD")
    parents = [head] if head else []
    is_dirty = bool(litter.uncommitted(checkout))
    if tip and head and not is_dirty and git.is_ancestor(folder, head, tip):
        return tip
    if tip and not (head and git.is_ancestor(folder, tip, head)):
        parents.append(tip)
    if not is_dirty and len(parents) < 2:
        return head or tip
    setup, new = litter.LeftBySetup(checkout), git.paths(folder, "ls-files", "--others", "--exclude-standard", "-z")
    unwanted = {*checkout.stamp.get("copied", ()), *filter(setup.has_made, new)}
    run(folder, "add", "--update")
    _update_index(folder, "--add", [name for name in new if name not in unwanted and not name.endswith("/")])
    _update_index(folder, "--force-remove", sorted(unwanted))
    who = () if git.knows_committer(folder) else _NOBODY
    details = ["--no-gpg-sign", "-m", "Keep the work that was uncommitted when its run was started afresh"]
    details += (word for parent in parents for word in ("-p", parent))
    return git.line(folder, *who, "commit-tree", *details, git.line(folder, "write-tree"))


def _update_index(folder: str, how: str, names: list[str]) -> None:
    run(folder, "update-index", how, "-z", "--stdin", stdin=b"".join(os.fsencode(f"{name}\0") for name in names))
