"""Read the result of each test that a command ran. Add `variables` to its environment, run it, and call `read`.

environment     the variables, and the `hooks/` that they load into Python and Node
journals        what those hooks wrote: pytest, unittest, Jest, Vitest, Mocha, node:test
printed/        results in the command's output: go test, cargo test, TAP, and a pytest that no hook reached
files           report files, which `junit` parses: Maven's, Gradle's, and those that a workflow names
names           `find`: which tests a name means

docs/test-runners.md says how each runner is read, and the limits.
"""

from __future__ import annotations

import glob
import os
from typing import Sequence

from maestroctl.system.test_reports import environment, files, journals, names, printed
from maestroctl.system.test_reports.cases import Case, Report, combined, is_unread
from maestroctl.system.test_reports.environment import variables
from maestroctl.system.test_reports.names import find

__all__ = ["Case", "Report", "find", "has_builds", "read", "variables"]


def read(scratch: str, cwd: str, logs: Sequence[str], reports: Sequence[str] = ()) -> Report | None:
    """The results of the command that ran in `cwd` with `variables(scratch, ...)`, or None if they cannot be read.

    `logs` are the files that hold its output. With `reports`, which are patterns from `cwd`, only those files are read.
    """
    cwd = os.path.abspath(cwd)
    try:
        folder = files.Folder(cwd, logs, environment.started(scratch))
        runs = list(folder.named(reports)) if reports else _unnamed(scratch, folder)
    except OSError:
        return None
    report = combined(runs)
    return report and report._replace(cases=tuple(names.steadied(report.cases, cwd)))


def has_builds(cwd: str) -> bool:
    """Whether it holds a project of Maven or Gradle, whose results `read` finds in files that nobody has named."""
    folder = files.Folder(cwd, (), 0)
    return any(map(folder.projects_of, ("maven", "gradle")))


def _unnamed(scratch: str, folder: files.Folder) -> list[Report]:
    runs, accounted_for = journals.read(scratch, folder.cwd)
    runs += folder.of_builds()
    runs += folder.named(sorted(map(glob.escape, environment.private_reports(scratch))))
    if runs:  # then it is one of their tests that prints for a tool which has no project here
        accounted_for |= {runner for runner in ("go", "cargo") if not folder.projects_of(runner)}
    others = [run for run in printed.read(folder.logs) if run.runners[0] not in accounted_for]
    if {run.runners for run in others} != {run.runners for run in others if not is_unread(run)}:
        return []  # counts that leave out one of the command's runners would mislead
    return runs + others
