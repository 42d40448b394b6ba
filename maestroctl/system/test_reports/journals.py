"""Read what the hooks wrote: for each run of a runner, a file with one JSON object a line.

The first line has `runner`, and the last `is_whole` unless the process died. Each between is a test, with its `status`,
its `file`, and the `titles` of its groups and itself. A test that has the `id` of an earlier one takes its place.
"""

from __future__ import annotations

import json
import os
from typing import Iterator

from maestroctl.system.test_reports import names
from maestroctl.system.test_reports.cases import Case, Report, Unreadable


def read(scratch: str, cwd: str) -> Iterator[Report]:
    folder = os.path.join(scratch, "journals")
    for name in sorted(os.listdir(folder)):
        try:
            yield _report(os.path.join(folder, name), cwd)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as fault:
            raise Unreadable from fault


def _report(path: str, cwd: str) -> Report:
    cases: dict[object, Case] = {}
    is_whole = False
    with open(path, encoding="utf-8") as lines:
        runner = json.loads(lines.readline())["runner"]
        for entry in (json.loads(line) for line in lines if line.endswith("\n")):
            if "is_whole" in entry:
                is_whole = entry["is_whole"]
            else:
                file = names.from_folder(cwd, entry["file"])
                cases[entry.get("id", len(cases))] = _case(runner, file, entry["titles"], entry["status"])
    return Report((runner,), tuple(cases.values()), is_whole)


def _case(runner: str, file: str | None, titles: list[str], status: str) -> Case:
    if runner == "unittest":  # its first title is the module, whose name depends on where discovery began
        parts = [*file.split("/"), *titles[1:]] if file else [*titles[0].split("."), *titles[1:]]
        return Case(".".join(titles), status, file, tuple(parts))
    joint = "::" if runner == "pytest" else " > "
    return Case(joint.join([file, *titles] if file else titles), status, file, (*names.steps(file), *titles))
