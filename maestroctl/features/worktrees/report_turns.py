"""Commands that a script runs take the same turn at a checkout's test reports as steps with `tests` do."""

from __future__ import annotations

import os
import time
from contextlib import nullcontext
from typing import ContextManager

from maestroctl.system import test_reports
from maestroctl.system.processes import reaper
from maestroctl.system.project import Project, running, turns, variables

_LOOK_EVERY = 0.05  # seconds


def wait_for_turn(folder: str) -> ContextManager[object]:
    """The turn, in the name of the script around this process, whose timeout ends the wait.

    There is none to take outside a run, or where no results are read from files.
    """
    root, slug, step = (os.environ.get(name) for name in (variables.ROOT, variables.SLUG, variables.STEP))
    if not (root and slug and step):
        return nullcontext()
    project, marks = Project(root), os.environ.get(reaper.MARKS, "").split()
    attempts = (running.Running(project, name) for name in running.names(project, slug))
    script = next((each for each in attempts if each.mark in marks), None)
    if script is None or not test_reports.has_builds(folder):
        return nullcontext()
    while True:
        try:
            return turns.Turn(turns.REPORTS + Project(folder).repository(), turns.Holder(script, step))
        except turns.Taken:
            time.sleep(_LOOK_EVERY)
