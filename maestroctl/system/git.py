"""What git knows of files: their earlier versions, which are being deleted, and which it ignores."""

from __future__ import annotations

import os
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
        if (data := _git(root, "cat-file", "blob", f"{commit}:./{file}")) is not None:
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
