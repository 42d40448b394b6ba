"""What the config's `notify` is yet to be told, and the start of the process that tells it.

.maestro/local/notify/<slug>@<id> is an empty file for each occasion that this checkout has brought about. One that was
pulled from another clone has none, and so is told only once. `frontends/notify.py` is the other end.
"""

from __future__ import annotations

import os
import subprocess
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from maestroctl.core.run import occasions
from maestroctl.system import files
from maestroctl.system.processes import reaper
from maestroctl.system.project import LOCAL, Project, assets

if TYPE_CHECKING:
    from maestroctl.core.run.state import State

_FOLDER = "notify"


def post(project: Project, before: State | None, after: State) -> None:
    """Have the occasions told that a write has brought about. Nothing here may fail that write."""
    old = {occasion.id for occasion in occasions.standing(before)} if before else set()
    if new := {occasion.id for occasion in occasions.standing(after)} - old:
        with suppress(OSError):
            for id in new:
                files.write_whole(project.local_for_writing(_FOLDER, f"{after.slug}@{id}"), b"")
        start_sender(project, after.slug)


def start_sender(project: Project, slug: str) -> None:
    """Start `notify` for a run. It shares no stream with this call, and does not end with the script that made it."""
    argv = [*assets.engine_argv(), "--root", project.root, "notify", "--slug", slug]
    env, null = {name: value for name, value in os.environ.items() if name != reaper.MARKS}, subprocess.DEVNULL
    with suppress(OSError):
        child = subprocess.Popen(
            argv, cwd=project.root, env=env, stdin=null, stdout=null, stderr=null, start_new_session=True
        )
        threading.Thread(target=child.wait, daemon=True).start()  # or a driver would gather zombies


def owed(project: Project, slug: str) -> set[str]:
    names = (name.partition("@") for name in files.names_in(project.path(LOCAL, _FOLDER)))
    return {id for run, _, id in names if run == slug}


def drop(project: Project, slug: str, ids: set[str]) -> None:
    for id in ids:
        with suppress(FileNotFoundError):
            os.unlink(project.path(LOCAL, _FOLDER, f"{slug}@{id}"))
