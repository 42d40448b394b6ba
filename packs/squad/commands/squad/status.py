"""Where a squad's run stands, in the squad's own terms."""

from __future__ import annotations

import re
from typing import Iterator

from maestroctl.api import Json

from . import gate, reports
from .runs import DONE, PENDING, SKIPPED, Run

_PHASES = {
    "discovery": ("discovery", "discovered"),
    "synthesis": ("plan",),
    "approval": ("approval",),
    "build": ("baseline", "build"),
}
_LAST = "quality gate"  # has all the other nodes


def phases(run: Run) -> Iterator[dict[str, str]]:
    status, is_asking = DONE, any(row["on"] == "a person" for row in run.status["waiting"])
    begun = [path for path in run.steps if "/" not in path and run.status_of(path) != PENDING]
    node = re.split(r"[\[/]", [*run.status["cursors"], *reversed(begun), "discovery"][0])[0]
    current = next((name for name, nodes in _PHASES.items() if node in nodes), _LAST)
    for name in (*_PHASES, _LAST):
        if name == current:
            yield {"name": name, "status": "waiting" if is_asking else run.status["status"]}
            status = PENDING
        else:
            is_off = name == "approval" and not run.status["inputs"]["approval"]
            yield {"name": name, "status": SKIPPED if is_off else status}


def milestones(run: Run) -> Iterator[dict[str, Json]]:
    statuses = {branch.item["id"]: branch.status for branch in run.branches("build", "implement")}
    for each in run.milestones():
        yield {
            **{key: each[key] for key in ("id", "owner", "depends_on", "what")},
            "status": statuses.get(each["id"], PENDING),
        }


def rounds(run: Run) -> Iterator[dict[str, Json]]:
    for round_ in gate.rounds(run):
        failures = [each.title for each in round_.failures()]
        yield {"number": round_.number, "failures": failures, "sent_to": [fix.builder for fix in round_.fixes]}


def written_reports(run: Run) -> list[str]:
    return [run.path(name) for name in reports.FILES if run.file(name).is_file()]
