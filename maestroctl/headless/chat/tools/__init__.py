"""The built-in tools that touch the machine or the network. Here: the paths that a model names, with links resolved."""

from __future__ import annotations

import os
from pathlib import Path

from maestroctl.headless.chat.tool import Need, ToolError
from maestroctl.headless.driver.contract import ALL, Job
from maestroctl.record import Json
from maestroctl.system.project import LEDGER, LOCAL, LOCAL_RUNS, TRACKED_RUNS
from maestroctl.system.project.trust import is_within

_FOR_WORKERS = (f"/{LOCAL_RUNS}/", f"/{LOCAL}/worktrees/")


def path_of(job: Job, given: dict[str, Json]) -> Path:
    return Path(os.path.realpath(os.path.join(job.cwd, os.path.expanduser(given.get("path", "")))))


def need_to_read(root: Path, job: Job, given: dict[str, Json]) -> Need | None:
    path = path_of(job, given)
    return None if is_within(str(path), str(root)) else Need("read_file", f"read {path}, outside the project")


def need_to_write(root: Path, path: Path, details: str) -> Need:
    """The approval that writing to a path needs.

    Raises ToolError where no approval will do. Case is ignored, as macOS ignores it.
    """
    inside = is_within(str(path), str(root))
    name = Path(str("/" / path.relative_to(root) if inside else path).lower())
    if ".git" in name.parts:
        raise ToolError(f"{path} is git's own, and only git may write it")
    is_ledger = name.name == LEDGER and str(name.parent.parent).endswith((f"/{TRACKED_RUNS}", f"/{LOCAL_RUNS}"))
    if is_ledger or (str(name).startswith(f"/{LOCAL}/") and not str(name).startswith(_FOR_WORKERS)):
        raise ToolError(f"{path} is the engine's own, and only the engine may write it")
    if not inside:
        return Need(ALL, f"write {path}, outside the project", details)
    return Need("write_file", f"write {path.relative_to(root)}", details)
