"""What git knows of files: their earlier versions, which are being deleted, and which it ignores."""

from __future__ import annotations

import os
import shlex
import subprocess
from typing import Iterator

MAX_COMMITS = 200


def _git(root: str, *arguments: str) -> bytes | None:
    """None if there is no git, no repository, or no such thing in it."""
    try:
        done = subprocess.run(["git", *arguments], cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        return None
    return done.stdout if done.returncode == 0 else None


def committed(root: str, file: str) -> Iterator[tuple[str, bytes]]:
    """Each commit of this branch that changed the file, newest first, with the file as it had it."""
    log = _git(root, "log", f"-{MAX_COMMITS}", "--full-history", "--format=%h", "--", file) or b""
    for commit in log.decode().split():
        if (data := file_at(root, commit, file)) is not None:
            yield commit, data


def side_of_merge(root: str, file: str, theirs: bool) -> bytes | None:
    """One side of a merge that is under way."""
    return _git(root, "cat-file", "blob", f":{3 if theirs else 2}:./{file}")


def staged_deletions(top_level: str) -> list[str]:
    """The absolute paths that the next commit removes, or moves away from."""
    names = _git(top_level, "diff", "--cached", "--name-only", "--no-renames", "--diff-filter=D", "-z") or b""
    return [os.path.join(top_level, os.fsdecode(name)) for name in names.split(b"\0") if name]


def is_repository(root: str) -> bool:
    return _git(root, "rev-parse", "--git-dir") is not None


def ignoring(root: str, paths: list[str]) -> list[str]:
    """The rules that keep any of these out of the repository, each as FILE:LINE:PATTERN."""
    real = (os.path.relpath(os.path.realpath(os.path.join(root, path)), root) for path in paths)
    inside = [path for path in real if path.split("/")[0] != ".."]  # git refuses a path through a link, or outside
    rows = (_git(root, "check-ignore", "--verbose", "--", *inside) or b"").decode(errors="replace").splitlines()
    rules = dict.fromkeys(row.partition("\t")[0] for row in rows)
    return [rule for rule in rules if ":!" not in rule]


def ignored(folder: str) -> set[str]:
    """The untracked files and whole folders under this one that git ignores."""
    names = _names(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    return {name.rstrip("/") for name in names}


def commit_of(folder: str, revision: str) -> str | None:
    found = _git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return found.decode().strip() if found else None


def is_shallow(folder: str) -> bool:
    return _git(folder, "rev-parse", "--is-shallow-repository") != b"false\n"


def is_ancestor(folder: str, commit: str, of: str = "HEAD") -> bool:
    return _git(folder, "merge-base", "--is-ancestor", commit, of) is not None


def changed_since(folder: str, commit: str) -> list[str] | None:
    """The files under a folder that differ from a commit, be the change committed or not. Both names of a moved one."""
    diff = ("diff", "--name-only", "--no-renames", "--relative", "-z", commit)
    untracked = ("ls-files", "--others", "--exclude-standard", "-z")
    listings = [_git(folder, *arguments) for arguments in ((*diff, "--"), (*diff, "HEAD", "--"), untracked)]
    if None in listings:
        return None
    return sorted({name.decode(errors="replace") for each in listings for name in (each or b"").split(b"\0") if name})


def succeeds(folder: str, *arguments: str) -> bool:
    return _git(folder, *arguments) is not None


def knows_committer(folder: str) -> bool:
    return succeeds(folder, "var", "GIT_COMMITTER_IDENT")


def complaint(folder: str, *arguments: str) -> str | None:
    """Run a command that changes something. None if it succeeds, else what git said."""
    done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    said = " ".join((done.stderr + b"\n" + done.stdout).decode(errors="replace").split())
    return None if done.returncode == 0 else said[-600:] or f"it exited with {done.returncode}"


def _line(folder: str, *arguments: str) -> str | None:
    found = _git(folder, *arguments)
    return None if found is None else os.fsdecode(found).rstrip("\n")


def _names(folder: str, *arguments: str) -> list[str]:
    return [name.decode(errors="replace") for name in (_git(folder, *arguments) or b"").split(b"\0") if name]


def prefix_of(folder: str) -> str | None:
    """Where a folder lies in its repository: empty at the top, and None if there is no repository."""
    return _line(folder, "rev-parse", "--show-prefix")


def common_folder(folder: str) -> str | None:
    """The `.git` that all of a repository's worktrees share."""
    found = _line(folder, "rev-parse", "--git-common-dir")
    return found and os.path.realpath(os.path.join(folder, found))


def own_folder(folder: str) -> str | None:
    """Where git keeps this worktree's index and HEAD. For the main one, that is the common folder."""
    return _line(folder, "rev-parse", "--absolute-git-dir")


def _written_by_commits(folder: str) -> list[str]:
    """Codex guards a linked worktree's own folder by itself, though it lies in the common one."""
    return list(dict.fromkeys(filter(None, (common_folder(folder), own_folder(folder)))))


def read_only_folder(folder: str) -> str | None:
    return next((each for each in _written_by_commits(folder) if not os.access(each, os.W_OK)), None)


def sandbox_cure(folder: str) -> str:
    flags = (f"--add-dir {shlex.quote(each)}" for each in _written_by_commits(folder))
    return f"In Codex's sandbox, start Codex with {' '.join(flags)}"


def is_being_made(worktree: str) -> bool:
    """Git keeps a worktree locked until its checkout is whole."""
    own = own_folder(worktree)
    return own is None or os.path.exists(os.path.join(own, "locked"))


def refs_containing(folder: str, commit: str, *patterns: str) -> list[str]:
    return (_line(folder, "for-each-ref", "--format=%(refname)", "--contains", commit, *patterns) or "").split()


def uncommitted(folder: str) -> list[str]:
    """Changed and new files. If git cannot tell, the folder itself counts as one."""
    arguments = ("status", "--porcelain", "--no-renames", "--untracked-files=normal", "-z")
    return [row[3:] for row in _names(folder, *arguments)] or ([] if succeeds(folder, *arguments) else ["."])


def untracked(folder: str) -> list[str]:
    return _names(folder, "ls-files", "--others", "--exclude-standard", "-z")


def differing(folder: str, revisions: str) -> list[str]:
    return _names(folder, "diff", "--name-only", "--no-renames", "-z", revisions, "--")


def edited_in(folder: str, commits: str) -> list[str]:
    """By the branch's own commits, and not by what was merged into it."""
    arguments = ("log", "--first-parent", "--no-merges", "--name-only", "--no-renames", "--format=", "-z")
    return _names(folder, *arguments, commits, "--")


def log(folder: str, form: str, *arguments: str) -> list[str]:
    return _names(folder, "log", "--no-show-signature", f"--format={form}", "-z", *arguments, "--")


def size_of_change(folder: str, revisions: str) -> str:
    return (_line(folder, "diff", "--shortstat", revisions, "--") or "").strip()


def file_at(folder: str, commit: str, file: str) -> bytes | None:
    return _git(folder, "cat-file", "blob", f"{commit}:./{file}")


def url_of(folder: str, remote: str) -> str | None:
    return _line(folder, "remote", "get-url", "--push", "--", remote)


def worktree_on(folder: str, branch: str) -> str | None:
    """The checkout or worktree that has a branch checked out. Git lets only one have it."""
    entries = (entry.split("\n") for entry in (_line(folder, "worktree", "list", "--porcelain") or "").split("\n\n"))
    return next((rows[0].partition(" ")[2] for rows in entries if f"branch refs/heads/{branch}" in rows), None)


def unmerged(folder: str) -> dict[str, set[str]]:
    """Each file in conflict, with its stages: 1 the base, 2 ours, 3 theirs."""
    found: dict[str, set[str]] = {}
    for row in _names(folder, "ls-files", "--unmerged", "-z"):
        details, _, file = row.partition("\t")
        found.setdefault(file, set()).add(details[-1])
    return found


def files_with_line(folder: str, text: str) -> list[str]:
    return list(dict.fromkeys(_names(folder, "grep", "--files-with-matches", "--fixed-strings", "-z", "-e", text)))


def current_branch(folder: str) -> str | None:
    found = _git(folder, "symbolic-ref", "--quiet", "HEAD")
    return os.fsdecode(found).strip()[len("refs/heads/") :] if found else None


def remotes(folder: str) -> list[str]:
    return (_line(folder, "remote") or "").split()


def upstream_of(folder: str, branch: str) -> tuple[str | None, str | None]:
    """The remote that a branch follows, and its name there."""
    remote, merge = (_line(folder, "config", f"branch.{branch}.{key}") for key in ("remote", "merge"))
    return remote, merge and merge[len("refs/heads/") :]


def default_branch(folder: str) -> str | None:
    remote_head = _line(folder, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    usual = (name for name in ("main", "master") if commit_of(folder, f"refs/heads/{name}"))
    return remote_head[len("refs/remotes/origin/") :] if remote_head else next(usual, None)


def distance(folder: str, ours: str, theirs: str) -> tuple[int, int]:
    """How many commits one is ahead of the other, and behind it. None of either, if one does not exist."""
    ahead, behind = (_line(folder, "rev-list", "--left-right", "--count", f"{ours}...{theirs}", "--") or "0 0").split()
    return int(ahead), int(behind)
