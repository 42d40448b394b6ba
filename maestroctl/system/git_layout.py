"""What the files of a worktree that the engine made say plainly, as in gitrepository-layout(5).

Each step there asks several times, and git would cost a process for each. A function gives None for any other folder,
and where the files are not plain, as for a packed branch or a reftable. Git is then asked.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from maestroctl.core.run.state import WORKTREES
from maestroctl.system import files
from maestroctl.system.project import linked_git_folder

_HASH = re.compile(rb"(?:[0-9a-f]{40}|[0-9a-f]{64})\n")
_BRANCH = re.compile(rb"ref: refs/heads/([^.\s]\S*)\n")  # with a reftable it is `.invalid`


def own_folder(top: str) -> str | None:
    """Where git keeps the index and HEAD of the worktree with this top level."""
    with suppress(OSError):
        own = linked_git_folder(top) if f"/{WORKTREES}/" in os.path.abspath(top) else None
        if own and is_git_folder(own):
            return own
    return None


def is_git_folder(own: str) -> bool:
    return os.path.isfile(f"{own}/HEAD") and os.path.isdir(f"{common_folder(own)}/objects")


def common_folder(own: str) -> str:
    """The `.git` that a worktree shares with the others of its repository."""
    link = files.read_bytes(f"{own}/commondir") or b"."
    return os.path.realpath(os.path.join(own, os.fsdecode(link.rstrip(b"\r\n"))))


def head(top: str) -> tuple[str, str | None] | None:
    """The commit that is checked out, and its branch if it is on one."""
    own, branch = own_folder(top), None
    if own is None or os.path.islink(f"{own}/HEAD"):
        return None
    with suppress(OSError):
        text = files.read_bytes(f"{own}/HEAD") or b""
        if named := _BRANCH.fullmatch(text):
            branch = os.fsdecode(named[1])
            text = files.read_bytes(f"{common_folder(own)}/refs/heads/{branch}") or b""
        if _HASH.fullmatch(text):
            return text.decode().rstrip(), branch
    return None
