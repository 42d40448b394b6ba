"""Ask git about a repository's remotes, and how a branch stands to the one that it follows."""

from __future__ import annotations

from maestroctl.api import git


def url_of(folder: str, remote: str) -> str | None:
    """Find the URL that a remote is pushed to."""
    return git.line(folder, "remote", "get-url", "--push", "--", remote) if remote in git.remotes(folder) else None


def upstream_of(folder: str, branch: str) -> tuple[str | None, str | None]:
    """Find the remote that a branch follows, and its name there."""
    remote, merge = (git.setting(folder, f"branch.{branch}.{key}") for key in ("remote", "merge"))
    return remote, merge and merge[len("refs/heads/") :]


def default_branch(folder: str) -> str | None:
    if remote_head := git.ask(folder, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return remote_head.decode().rstrip("\n")[len("refs/remotes/origin/") :]
    return next((name for name in ("main", "master") if git.commit_of(folder, f"refs/heads/{name}")), None)


def distance(folder: str, ours: str, theirs: str) -> tuple[int, int]:
    """Count the commits that one is ahead of the other, and behind it. None of either, if one does not exist."""
    if not (git.commit_of(folder, ours) and git.commit_of(folder, theirs)):
        return 0, 0
    ahead, behind = git.line(folder, "rev-list", "--left-right", "--count", f"{ours}...{theirs}", "--").split()
    return int(ahead), int(behind)
