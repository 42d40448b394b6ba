"""Look for known secrets in the commits that a push would publish. What has been pushed cannot be taken back."""

from __future__ import annotations

import os

from maestroctl.errors import CheckFailed
from maestroctl.system import git
from maestroctl.system.project import TRACKED_RUNS
from maestroctl.system.redaction import Secrets
from maestroctl.system.secret_values import NOT_SECRET

_WHOLE = ("--patch", "--cc", "--text", "--no-textconv", "--no-ext-diff", "--no-color", "--no-renames", "--unified=0")


def refuse(folder: str, commit: str, remotes: list[str], base: str = "") -> None:
    """Search each new commit's message and added lines. A value that `base` has on those remotes is out already.

    With no base, so is one that any of their branches has.
    """
    secrets = Secrets(folder=folder)
    if not secrets.names:
        return
    known = (f"--remotes={remote}" for remote in remotes)
    bases = [ref for remote in remotes for ref in git.refs(folder, f"refs/remotes/{remote}/{base}")]
    for each in git.line(folder, "rev-list", commit, "--not", *known, "--").split():
        added = _added_by(folder, each)
        for value, name in secrets.names.items():
            if value in added and not (bases and _holding(folder, value, bases)):
                hint = f"Take it out of the commits. If it is no secret, list {name} in {NOT_SECRET}, and retry."
                raise CheckFailed(f"nothing is pushed, since commit {each[:12]} holds the value of {name}", hint=hint)


def unstage(top: str) -> dict[str, str]:
    """Unstage each file that holds a secret which HEAD lacks, and return those files with the secrets' names.

    A run's own files stay, since its ledger would be wrong without them.
    """
    found = {}
    for value, name in Secrets(folder=top).names.items():
        if (files := _holding(top, value, ["--cached"])) and not _holding(top, value, ["HEAD"]):
            found.update({path: name for path in files if f"/{TRACKED_RUNS}/" not in f"/{path}"})
    if found:
        git.run(top, "--literal-pathspecs", "reset", "--quiet", "HEAD", "--", *found)
    return found


def _added_by(folder: str, commit: str) -> str:
    message, _, patch = git.line(folder, "show", "--format=%B%x00", *_WHOLE, commit, "--").partition("\0")
    return "\n".join([message, *(line[1:] for line in patch.split("\n") if line.startswith("+"))])


def _holding(folder: str, value: str, where: list[str]) -> list[str]:
    """The value is not put on a command line, where other users could read it. git takes each line for a pattern."""
    search = ("grep", "--files-with-matches", "-z", "--fixed-strings", "-f", "-", *where, "--", ":/")
    found = None if "\n" in value else git.ask(folder, *search, stdin=value.encode(errors="surrogateescape"))
    return [os.fsdecode(name) for name in (found or b"").split(b"\0") if name]
