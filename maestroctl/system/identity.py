"""Who git takes the person for.

Every choice at a gate asks this, so it starts git by itself: importing `git_runner` would double that call's time.
"""

from __future__ import annotations

import os

# Git is not to guess an address from the machine's name, and needs no name for the person to give one.
_ASK = ("-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
_NAME = {"GIT_AUTHOR_NAME": "anyone"}


def email(folder: str) -> str | None:
    """The author's address of a commit made in this folder. None if none is set, or if git cannot say."""
    output, sink = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, sink, 1), (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    with open(output, "rb") as said:
        try:
            child = os.posix_spawnp("git", ["git", "-C", folder, *_ASK], {**os.environ, **_NAME}, file_actions=streams)
        except FileNotFoundError:
            return None
        finally:
            os.close(sink)
        ident = said.read().decode(errors="replace")
    os.waitpid(child, 0)
    return ident.partition("<")[2].partition(">")[0] or None
