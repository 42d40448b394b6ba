"""Read what the hooks wrote: for each run of a runner, a file with one JSON object a line.

The first line has `runner`, and the last `is_whole` unless the process died. Each between is a test, with its `status`,
its `file`, and the `titles` of its groups and itself. A test that has the `id` of an earlier one takes its place.
A line with `has_printed` says that the runner, or one of its tests, has printed results in that format.
"""

from __future__ import annotations

import json
import os

from maestroctl.system.test_reports import names
from maestroctl.system.test_reports.cases import Case, Report, unread


def read(scratch: str, cwd: str) -> tuple[list[Report], set[str]]:
    """The runs, and the runners whose lines in the command's output are therefore no further results."""
    folder = os.path.join(scratch, "journals")
    runs: list[Report] = []
    printed: set[str] = set()
    for name in sorted(os.listdir(folder)):
        try:
            runs.append(_report(os.path.join(folder, name), cwd, printed))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            runs.append(unread("unknown"))
    return runs, printed


def _report(path: str, cwd: str, printed: set[str]) -> Report:
    cases: dict[object, Case] = {}
    is_whole = False
    with open(path, encoding="utf-8") as lines:
        runner = json.loads(lines.readline())["runner"]
        printed.add(runner)
        for entry in (json.loads(line) for line in lines if line.endswith("\n")):
            if "is_whole" in entry:
                is_whole = entry["is_whole"]
            elif "has_printed" in entry:
                printed.add(entry["has_printed"])
            else:
                file = names.from_folder(cwd, entry["file"])
                cases[entry.get("id", len(cases))] = _case(runner, file, entry["titles"], entry["status"])
    return Report((runner,), tuple(cases.values()), is_whole)


def _case(runner: str, file: str | None, titles: list[str], status: str) -> Case:
    if runner == "unittest":  # its first title is the module, whose name depends on where discovery began
        parts = [*file.split("/"), *titles[1:]] if file else [*titles[0].split("."), *titles[1:]]
        return Case(".".join(titles), status, file, tuple(parts))
    if runner == "pytest":
        return names.pytest_case("::".join([file or "", *titles]), status)
    if not file:
        return Case(" > ".join(titles), status, None, tuple(titles))
    return Case(" > ".join([file, *titles]), status, file, (*file.split("/"), *titles))
