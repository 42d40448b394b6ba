"""Whether a driver is working on a run. Two named locks say so:

<slug>.driver    held by the driver
<slug>.workers   held until its workers are gone, also if it was killed
"""

from __future__ import annotations

from maestroctl.errors import Setup
from maestroctl.system import lock
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore

_A_LOOK = 0.5  # seconds; `is_driven` holds the lock for a moment


def take(project: Project, slug: str) -> lock.Lock:
    held = lock.take_named(project, f"{RunStore(project, slug).slug}.driver", _A_LOOK)
    if held is None:
        raise driven(slug)
    return held


def wait_for_old_workers(project: Project, slug: str) -> lock.Lock:
    busy = f"the workers of an earlier driver of `{slug}` are still ending"
    return lock.wait_for_named(project, f"{slug}.workers", busy)


def is_driven(project: Project, slug: str) -> bool:
    return lock.is_named_held(project, f"{slug}.driver")


def driven(slug: str) -> Setup:
    hint = f"Let it finish, or end it with Ctrl-C or SIGTERM. `maestroctl status --slug {slug}` shows where it is."
    return Setup("driven", f"a driver is already working on `{slug}`", hint)
