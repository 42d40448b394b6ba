"""Look for known secrets in the commits that a push would publish. What has been pushed cannot be taken back."""

from __future__ import annotations

from maestroctl.errors import CheckFailed
from maestroctl.system import git
from maestroctl.system.redaction import Secrets
from maestroctl.system.secret_values import NOT_SECRET

_WHOLE = ("--patch", "--cc", "--text", "--no-textconv", "--no-ext-diff", "--no-color", "--no-renames", "--unified=0")


def refuse(folder: str, commit: str, remotes: list[str], base: str) -> None:
    """Search each new commit's message and added lines. A value that `base` has on those remotes is out already."""
    secrets = Secrets(folder=folder)
    if not secrets.names:
        return
    known = (f"--remotes={remote}" for remote in remotes)
    bases = [ref for remote in remotes if git.commit_of(folder, ref := f"refs/remotes/{remote}/{base}")]
    for each in git.line(folder, "rev-list", commit, "--not", *known, "--").split():
        added = _added_by(folder, each)
        for value, name in secrets.names.items():
            if value in added and not (bases and _is_in(folder, value, bases)):
                hint = f"Take it out of the commits. If it is no secret, list {name} in {NOT_SECRET}, and retry."
                raise CheckFailed(f"nothing is pushed, since commit {each[:12]} holds the value of {name}", hint=hint)


def _added_by(folder: str, commit: str) -> str:
    message, _, patch = git.line(folder, "show", "--format=%B%x00", *_WHOLE, commit, "--").partition("\0")
    return "\n".join([message, *(line[1:] for line in patch.split("\n") if line.startswith("+"))])


def _is_in(folder: str, value: str, commits: list[str]) -> bool:
    """The value is not put on a command line, where other users could read it. git takes each line for a pattern."""
    search = ("grep", "--files-with-matches", "--fixed-strings", "-f", "-", *commits, "--", ":/")
    return "\n" not in value and git.ask(folder, *search, stdin=value.encode(errors="surrogateescape")) is not None
