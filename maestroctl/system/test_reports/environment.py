"""The variables that make a command's runners report. Each adds to what the user has set."""

from __future__ import annotations

import json
import os
import shutil
import time
from typing import Mapping

HOOKS = os.path.join(os.path.dirname(__file__), "hooks")


def variables(scratch: str, env: Mapping[str, str]) -> dict[str, str]:
    """Prepare the folder `scratch` for one run of a command, and give what to set in `env`, its whole environment."""
    scratch = os.path.abspath(scratch)
    hooks, journals = os.path.join(scratch, "hooks"), os.path.join(scratch, "journals")
    for folder in (hooks, journals):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HOOKS, hooks, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile)
    os.mkdir(journals)
    additions = {"PYTHONPATH": (hooks, os.pathsep)}
    with open(os.path.join(hooks, "additions.json"), "w", encoding="utf-8") as file:
        json.dump(additions, file)
    _mark_start(scratch)
    return {name: joint.join(filter(None, [ours, env.get(name)])) for name, (ours, joint) in additions.items()}


def started(scratch: str) -> int:
    """When the command began, in nanoseconds by the file system's clock. Every older file has an earlier time."""
    return os.stat(os.path.join(scratch, "started")).st_mtime_ns


def _mark_start(scratch: str) -> None:
    """That clock moves in ticks of some milliseconds, so this waits for the next."""
    path = os.path.join(scratch, "started")
    with open(path, "wb"):
        before = started(scratch)
    while started(scratch) == before:
        time.sleep(0.001)
        os.utime(path)
