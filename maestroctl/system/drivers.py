"""Whether a driver is working on a run.

.maestro/local/locks/<slug>.driver    held by the driver
.maestro/local/locks/<slug>.workers   held until its workers are gone, also if it was killed
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from maestroctl.errors import Setup
from maestroctl.system.lock import Lock, patience
from maestroctl.system.project import LOCAL
from maestroctl.system.store import RunStore

if TYPE_CHECKING:
    from maestroctl.system.project import Project

_A_LOOK = 0.5  # seconds; `is_driven` holds the lock for a moment


def take(project: Project, slug: str) -> Lock:
    held = Lock.take(project.local_for_writing("locks", f"{RunStore(project, slug).slug}.driver"), _A_LOOK)
    if held is None:
        raise driven(slug)
    return held


def wait_for_old_workers(project: Project, slug: str) -> Lock:
    held = Lock.take(project.local_for_writing("locks", f"{slug}.workers"), patience())
    if held is None:
        raise Setup("lock_timeout", f"the workers of an earlier driver of `{slug}` are still ending", "Try again.")
    return held


def is_driven(project: Project, slug: str) -> bool:
    path = project.path(LOCAL, "locks", f"{slug}.driver")
    return os.path.exists(path) and Lock.is_held(path)


def driven(slug: str) -> Setup:
    hint = f"Let it finish, or end it with Ctrl-C or SIGTERM. `maestroctl status --slug {slug}` shows where it is."
    return Setup("driven", f"a driver is already working on `{slug}`", hint)
