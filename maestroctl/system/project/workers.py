"""Tell whether this process is a worker in a project: one that the engine has started, or a subagent of Codex.

Other hosts do not show in a command's environment that a subagent runs it, so `install` has them refuse the call.
"""

from __future__ import annotations

import os

from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project

STARTED_BY = "MAESTRO_STARTED_BY"  # a line for the root of each engine above this process, outermost first
CODEX_SESSION, CODEX_THREAD = "CODEX_SESSION_ID", "CODEX_THREAD_ID"
_OWNER = ("leads", ".owner")  # the subagent that began the project's first run


def is_worker(project: Project, *, has_marked: bool = False) -> bool:
    """`has_marked` says that this process has called `mark_children` already."""
    env = without_own_mark(project) if has_marked else os.environ
    if f"\n{project.root}\n" in f"\n{env.get(STARTED_BY, '')}":
        return True
    subagent = codex_subagent()
    return bool(subagent) and files.read_bytes(project.path(LOCAL, *_OWNER)) != os.fsencode(subagent)


def mark_children(project: Project) -> None:
    """From now on, all that this process starts is a worker in the project."""
    os.environ[STARTED_BY] = f"{os.environ.get(STARTED_BY, '')}{project.root}\n"


def without_own_mark(project: Project) -> dict[str, str]:
    """The environment for a child that only passes on the call of whoever started this process."""
    return {**os.environ, STARTED_BY: "".join(os.environ.get(STARTED_BY, "").rsplit(f"{project.root}\n", 1))}


def codex_subagent() -> str:
    """The id of the subagent whose shell started this process, if any. A conversation's own thread has its id."""
    session, thread = os.environ.get(CODEX_SESSION, ""), os.environ.get(CODEX_THREAD, "")
    return thread if session and thread != session else ""


def give_to_subagent(project: Project) -> None:
    """Note that the project is this subagent's own, as the scratch project of a test that it runs is."""
    files.write_whole(project.local_for_writing(*_OWNER), os.fsencode(codex_subagent()))
