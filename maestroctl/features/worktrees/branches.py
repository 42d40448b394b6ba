"""The branch of a worktree: where a new one starts, who may hold it, and how the worktree stays on it."""

from __future__ import annotations

import os
import re

from maestroctl.core.run.state import WORKTREES
from maestroctl.errors import Setup
from maestroctl.features.worktrees import litter, submodules
from maestroctl.features.worktrees.checkout import Checkout, checkout_at
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, git, lock
from maestroctl.system.git_runner import run, run_long
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore

OWN_PREFIXES = ("maestro/", "maestroctl/")  # of the branches that the engine names
KEPT = "-old-"  # and a number: the work of a run that was started afresh
_LEFT_DETACHED = re.compile(r"\tcommit.*\n.*\tcheckout: moving from ([0-9a-f]{40,64}) to ")  # in git's log of HEAD


def lock_repository(repo: str) -> lock.Lock:
    """Held for one git command that writes what all of a repository's worktrees share, or that reads their list.

    Git does not wait for its own lock on the config, and fails on a worktree that is half made or half removed.
    """
    return lock.on_project(git.common_folder(repo) or repo)


def git_branch(repo: str, *arguments: str) -> None:
    with lock_repository(repo):
        run(repo, "branch", *arguments)


def tip_of(repo: str, branch: str) -> str | None:
    return git.commit_of(repo, f"refs/heads/{branch}")


def usable_name(repo: str, branch: str) -> str:
    """Git cannot have both `maestro` and `maestro/x`, here or on a remote, so then the engine uses its other prefix."""
    parts = branch.split("/")
    above = ["/".join(parts[:end]) for end in range(1, len(parts))]
    found = git.refs(repo, *(f"refs/{home}/{name}" for name in above for home in ("heads", "remotes/*")))
    if branch.startswith(OWN_PREFIXES[0]) and any(name_of(ref) in above for ref in found):
        return OWN_PREFIXES[1] + branch.partition("/")[2]
    return branch


def name_of(ref: str) -> str:
    """A local or fetched branch's name, without its remote's."""
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


def fetched(repo: str, branch: str) -> str | None:
    """The ref of a remote's branch of this name, unless all that it has is work that was set aside here."""
    refs = {remote: f"refs/remotes/{remote}/{branch}" for remote in git.remotes(repo)}
    tips = {remote: tip for remote, ref in refs.items() if (tip := git.commit_of(repo, ref))}
    tips = {remote: tip for remote, tip in tips.items() if not git.refs_containing(repo, tip, _kept_refs(branch))}
    if not tips:
        return None
    usual = next((name for name in (git.setting(repo, "checkout.defaultRemote"), "origin") if name in tips), None)
    if usual is None and len(set(tips.values())) > 1:
        raise Unusable(f"{' and '.join(tips)} have different branches {branch}. Make the local one with `git branch`")
    return refs[usual or min(tips)]


def _kept_refs(branch: str) -> str:
    return f"refs/heads/{branch}{KEPT}[0-9]*"


def holder_of(project: Project, repo: str, branch: str, slug: str) -> Checkout | None:
    """The worktree that has the branch checked out. Raises Unusable if it is a person's, or an unfinished run's."""
    with lock_repository(repo):
        folder = git.worktree_on(repo, branch)
    if folder is None:
        return None
    if not os.path.lexists(folder) and folder.startswith(project.path(WORKTREES, "")):
        forget(repo, folder)
        return None
    holder = checkout_at(project, folder)
    if holder is None:
        raise Unusable(f"{branch} is checked out in {folder}. Switch that to another branch")
    if holder.slug != slug and not _is_over(project, holder.slug):
        raise Unusable(f"the run `{holder.slug}` is still working on {branch}. Finish or abort that run first")
    return holder


def _is_over(project: Project, slug: str) -> bool:
    try:
        return RunStore(project, slug).load().is_over
    except Setup:  # its ledger is gone
        return True


def forget(repo: str, folder: str) -> bool:
    """Have git forget a worktree whose folder is gone. False if it knew of none."""
    with lock_repository(repo):
        listing = git.line(repo, "worktree", "list", "--porcelain").splitlines()
        if f"worktree {os.path.realpath(folder)}" not in listing:
            return False
        run(repo, "worktree", "remove", "--force", "--force", folder)
    return True


def free(checkout: Checkout, repo: str, branch: str) -> None:
    """Git lets one worktree have a branch. A finished run's gives it up; anyone else's is not ours to touch."""
    holder = holder_of(checkout.project, repo, branch, checkout.slug)
    if holder and not let_go(holder):
        raise Unusable(f"{holder.shown} has uncommitted work on {branch}. Commit or remove it")


def let_go(checkout: Checkout) -> bool:
    """Leave the branch free to be checked out elsewhere, unless there is uncommitted work on it."""
    if litter.uncommitted(checkout):
        return False
    detach(checkout)
    return True


def detach(checkout: Checkout) -> None:
    run(checkout.folder, "update-ref", "--no-deref", "-m", "checkout: letting go of the branch", "HEAD", "HEAD")


def return_to_branch(checkout: Checkout) -> None:
    """Put a worktree back on its branch, with the commits made in it. Raises Unusable if that takes a choice."""
    folder, stamp = checkout.folder, checkout.stamp
    branch, repo, current = stamp["branch"], checkout.project.path(stamp["repo"]), git.current_branch(folder)
    if current == branch:
        return
    tip, head = tip_of(repo, branch) or stamp["commit"], git.commit_of(folder, "HEAD")
    where = f"the branch {current}" if current else "a detached HEAD"
    if head is None or git.unfinished_operation(folder):
        raise Unusable(f"{checkout.shown} has left {branch}, and git is in the middle of something there. Finish that")
    if git.is_ancestor(folder, tip) and _are_made_here(folder, f"{tip}..HEAD"):
        free(checkout, repo, branch)
        run(folder, "update-ref", "-m", f"maestroctl: take in {where}", f"refs/heads/{branch}", head)
        run(folder, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
        if head != tip:
            checkout.project.notify(f"Work in {checkout.shown} was committed on {where}. It is now on {branch} too.")
    elif git.is_ancestor(folder, head, tip) and not litter.uncommitted(checkout):
        free(checkout, repo, branch)
        with submodules.following(folder, [git.top_level(repo)]), lock_repository(repo):
            run_long(folder, "checkout", "--quiet", "--no-recurse-submodules", "-B", branch, tip, "--")
    else:
        raise Unusable(
            f"{checkout.shown} has left its branch for {where}, at {head[:12]}. Run `git switch {branch}` there, "
            "and bring along the work that belongs on it"
        )


def keep_stray_commits(checkout: Checkout) -> None:
    """Give a branch to what was committed on a detached HEAD and then left, since nothing else holds it."""
    log = (files.read_bytes(f"{checkout.git_folder}/logs/HEAD") or b"").decode(errors="replace")
    for commit in _LEFT_DETACHED.findall(log):
        if git.commit_of(checkout.folder, commit) and not git.refs_containing(checkout.folder, commit):
            name = f"{checkout.stamp['branch']}-detached-{commit[:8]}"
            git_branch(checkout.folder, name, commit)
            where = f"Work in {checkout.shown} was committed on a detached HEAD, and left there"
            checkout.project.notify(f"{where}. It is not on {checkout.stamp['branch']}, and is kept on {name}.")


def _are_made_here(folder: str, commits: str) -> bool:
    """Whether each was committed in this worktree, and none came with a branch that somebody checked out."""
    new = set(git.log(folder, "%H", "--first-parent", commits))
    rows = (row.split(" ", 1) for row in git.log(folder, "%H %gs", "--walk-reflogs", "HEAD")) if new else ()
    makers = ("commit", "cherry-pick", "revert", "am", "rebase (pick)", "rebase (squash)", "rebase (fixup)")
    return new <= {commit for commit, how in rows if how.startswith(makers) or "Merge made by" in how}


def has_been_at(repo: str, branch: str, commit: str) -> bool:
    """Whether the local branch was once at this commit, as before an amendment or a rebase."""
    return bool(tip_of(repo, branch)) and commit in git.log(repo, "%H", "--walk-reflogs", f"refs/heads/{branch}")
