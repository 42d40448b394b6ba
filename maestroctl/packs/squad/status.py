"""Where a squad's run stands, in the squad's own terms."""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl.core.run.state import DONE, PENDING, ROOT, SKIPPED
from maestroctl.packs.squad import gate, reports
from maestroctl.packs.squad.runs import Run
from maestroctl.record import Json

_PHASES = {
    "discovery": ("discovery", "discovered"),
    "synthesis": ("plan",),
    "approval": ("approval",),
    "build": ("build",),
}
_LAST = "quality gate"  # has all the other nodes


def phases(run: Run, is_asking: bool) -> Iterator[dict[str, str]]:
    root, status = run.state.frames[ROOT], DONE
    current = next((name for name, nodes in _PHASES.items() if (root.cursor or root.last) in nodes), _LAST)
    for name in (*_PHASES, _LAST):
        if name == current:
            yield {"name": name, "status": "waiting" if is_asking else run.state.status}
            status = PENDING
        else:
            is_off = name == "approval" and not root.inputs["approval"]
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
    return [path for path in map(run.path, reports.FILES) if os.path.isfile(run.project.path(path))]
