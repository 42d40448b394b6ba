"""Read the result of each test that a command ran. Add `variables` to its environment, run it, and call `read`.

environment     the variables, and the `hooks/` that they load into Python and Node
journals        what those hooks wrote
junit           JUnit XML
names           `find`: which tests a name means

docs/test-runners.md says how each runner is read, and the limits.
"""

from __future__ import annotations

import glob
import os
from typing import Sequence

from maestroctl.system.test_reports import environment, journals, junit
from maestroctl.system.test_reports.cases import Case, Report, Unreadable, combined
from maestroctl.system.test_reports.environment import variables
from maestroctl.system.test_reports.names import find

__all__ = ["Case", "Report", "find", "read", "variables"]


def read(scratch: str, cwd: str, logs: Sequence[str], reports: Sequence[str] = ()) -> Report | None:
    """The results of the command that ran in `cwd` with `variables(scratch, ...)`, or None if they cannot be read.

    `logs` are the files that hold its output. With `reports`, which are patterns from `cwd`, only those files are read.
    """
    try:
        started = environment.started(scratch)
        if reports:
            paths = {
                path for each in reports for path in glob.glob(os.path.join(glob.escape(cwd), each), recursive=True)
            }
            return combined(junit.read(path, cwd) for path in sorted(paths) if os.stat(path).st_mtime_ns >= started)
        return combined(journals.read(scratch, cwd))
    except (Unreadable, OSError):
        return None
