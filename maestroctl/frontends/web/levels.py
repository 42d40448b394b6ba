"""One level of a run's graph: the steps of a sequence, or the branches of a parallel step. A level goes by its path."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from typing import Iterator

from maestroctl.core.run.ledger.visits import Exit
from maestroctl.core.run.locations import Sequence, StepLocation, find_location, find_sequence
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import DONE, FAILED, PENDING, ROOT, RUNNING
from maestroctl.core.workflow.graph import Edge
from maestroctl.core.workflow.model import Flow, Parallel, split_branch
from maestroctl.frontends.web.recording import Moment
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable, render_text
from maestroctl.syntax.values import as_text, clip
from maestroctl.verbs.check.outline import Outline, drawn_edges
from maestroctl.verbs.inspect.activity import DUE, OPEN, SERVED, WAITING, liveliest

MAX_BRANCHES = 300
_URGENCY = {WAITING: 0, FAILED: 1, RUNNING: 2, OPEN: 2, SERVED: 2, DUE: 2, DONE: 4}
_KINDS = {"routes": ("route",), "options": ("option",), "skip": ("next", "route")}


def above(path: str) -> str:
    """The level on which a step or a branch is drawn."""
    owner, branch = split_branch(path)
    return owner if branch is not None else path.rpartition("/")[0] or ROOT


def way_to(path: str) -> list[str]:
    """The levels from the top level to the path itself."""
    way = [path]
    while way[-1] != ROOT:
        way.append(above(way[-1]))
    return way[::-1]


def holding(paths: list[str]) -> str:
    """The deepest sequence that leads to them all."""
    ways = zip(*(way_to(path)[:-1] for path in paths))
    shared = [ROOT, *(levels[0] for levels in ways if len(set(levels)) == 1)]
    return above(shared[-1]) if paths and paths[0].startswith(f"{shared[-1]}[") else shared[-1]


class Levels:
    """`statuses` says what is going on at each open step."""

    def __init__(self, moment: Moment, flow: Flow, statuses: dict[str, str]) -> None:
        self.moment, self.state, self.flow = moment, moment.state, flow
        self.outline = Outline(self.state, expand=True, branches=True)
        self.inside: dict[str, Counter[str]] = {}  # the statuses of the open steps at or under each path
        self.failed: Counter[str] = Counter()  # how many of those have failed
        for cursor, status in statuses.items():
            row = self.state.steps.get(cursor) or self.state.frames.get(cursor)
            for path in way_to(cursor):
                self.inside.setdefault(path, Counter())[status] += 1
                self.failed[path] += bool(row and row.status == FAILED)

    def status(self, path: str, own: str) -> str:
        """What has stopped at a failure, and has nothing else going on, has failed, though a person may mend it."""
        inside = self.inside.get(path)
        if not inside:
            return own
        return FAILED if self.failed[path] == sum(inside.values()) else liveliest(inside)

    def draw(self, wanted: str) -> dict[str, Json]:
        """The level, or the nearest above it that the workflow has."""
        way = [place for place in map(self._place, way_to(wanted)) if place]
        place = way[-1]
        sequence = place if isinstance(place, Sequence) else place.sequence
        return {
            "path": place.path,
            "way": [{"path": each.path, "title": self._title(each)} for each in way],
            "file": next(file for file, workflow in self.flow.workflows.items() if workflow is sequence.workflow),
            **(self._steps(place) if isinstance(place, Sequence) else self._branches(place)),
        }

    def _place(self, path: str) -> Sequence | StepLocation | None:
        location = find_location(self.flow, path)
        return location if location and isinstance(location.node, Parallel) else find_sequence(self.flow, path)

    def _title(self, place: Sequence | StepLocation) -> str:
        if isinstance(place, StepLocation):
            return self.label(place)
        if place.owner is None:
            return place.workflow.name or os.path.splitext(os.path.basename(self.flow.entry))[0]
        return self.label(place.owner) if place.branch is None else self.branch_title(place)

    def branch_title(self, branch: Sequence) -> str:
        assert branch.owner
        item = frame.item if (frame := self.state.frames.get(branch.path)) else None
        title = as_text(item.get("title")) if isinstance(item, dict) else ""
        return clip(title, 200).strip() or str(self.outline.group(branch.owner, branch)["label"])

    def label(self, location: StepLocation) -> str:
        """A step's label. Its references have values only once its sequence has begun."""
        label = location.node.label or location.node.id
        if "${" not in label:
            return label
        if all(sequence.path in self.state.frames for sequence in location.sequence.outward()):
            with suppress(Unusable):
                return clip(render_text(label, Values(self.state, location.sequence)), 200).strip() or location.node.id
        return location.node.id

    def _steps(self, sequence: Sequence) -> dict[str, Json]:
        locations = [sequence.location(name) for name in sequence.nodes]
        return {
            "start": sequence.start,
            "cleanup": next((location.node.id for location in locations if location.is_cleanup), None),
            "nodes": [self._step(location) for location in locations],
            "edges": [edge for location in locations for edge in self._edges(location)],
            "left_out": 0,
        }

    def _step(self, location: StepLocation) -> dict[str, Json]:
        row, inner = self.outline.node(location), self.outline.inside(location)
        visit = self.state.steps[location.path] if row["status"] != PENDING else None
        branches = inner if visit and visit.branches else []
        return {
            **self._marks(location.path, row["status"]),
            "id": location.node.id,
            "type": row["type"],
            "title": self.label(location),
            "visits": row["visits"],
            "cap": location.setting("max_visits")[0],
            "finally": location.is_cleanup,
            "opens": bool(inner),
            "branches": Counter(self.branch_status(each) for each in branches) or None,
            "took": [visit.started_at, visit.ended_at] if visit and visit.ended_at else None,
        }

    def _marks(self, path: str, own: str) -> dict[str, Json]:
        inside = self.inside.get(path, Counter())
        return {"path": path, "status": self.status(path, own), "asking": inside[WAITING], "active": bool(inside)}

    def branch_status(self, branch: Sequence) -> str:
        assert branch.owner
        return self.status(branch.path, self.outline.group(branch.owner, branch)["status"])

    def _edges(self, location: StepLocation) -> Iterator[dict[str, Json]]:
        """A container that begins again forgets its steps' visits, and with them the edges that they took."""
        drawn, step = drawn_edges(location), self.state.steps.get(location.path)
        visits = self.moment.visits.get(location.path, [])[-step.visits :] if step and step.visits else []
        taken = {edge_of(way, drawn, location.sequence.prefix) for visit in visits for way in visit.exits}
        source = location.node.id
        for place, edge in enumerate(drawn):
            yield {"id": f"{source}:{place}", "from": source, **edge._asdict(), "taken": place in taken}

    def _branches(self, location: StepLocation) -> dict[str, Json]:
        """The branches of a parallel step. Of many, those that need a look come first."""
        rows = [self._branch(location, inner) for inner in self.outline.inside(location)]
        kept = {row["id"] for row in sorted(rows, key=lambda row: _URGENCY.get(row["status"], 3))[:MAX_BRANCHES]}
        nodes = [row for row in rows if row["id"] in kept]
        done = {row["id"] for row in nodes if row["status"] == DONE}
        needs = [(need, row["id"]) for row in nodes for need in row["needs"] if need in kept]
        return {
            "nodes": nodes,
            "edges": [{"id": f"{a}:{b}", "from": a, "to": b, "kind": "next", "taken": a in done} for a, b in needs],
            "branches": Counter(row["status"] for row in rows),
            "left_out": len(rows) - len(nodes),
        }

    def _branch(self, location: StepLocation, branch: Sequence) -> dict[str, Json]:
        group = self.outline.group(location, branch)
        frame = self.state.frames.get(branch.path)
        return {
            **self._marks(branch.path, group["status"]),
            "id": branch.branch,
            "type": "branch",
            "title": self.branch_title(branch),
            "cursor": self._cursor(branch) if group["status"] in (RUNNING, OPEN, FAILED) else None,
            "needs": frame.needs if frame else [],
            "opens": True,
        }

    def _cursor(self, sequence: Sequence) -> str | None:
        """The title of the step that it is at, inside any subworkflows."""
        frame = self.state.frames.get(sequence.path)
        if frame is None or frame.cursor not in sequence.nodes:
            return None
        location = sequence.location(frame.cursor or "")
        inner = location.inner()
        return (inner and self._cursor(inner)) or self.label(location)


def edge_of(way: Exit, drawn: list[Edge], prefix: str) -> int | None:
    """The place of the drawn edge that was taken.

    A route's number only breaks a tie, since a rebase may have changed it. Routes are drawn first.
    """
    kinds = _KINDS.get(way.by or "", (way.by,))
    fitting = [place for place, edge in enumerate(drawn) if edge.kind in kinds and prefix + edge.to == way.to]
    exact = [place for place in fitting if place + 1 == way.route or drawn[place].label == way.option]
    return (exact or fitting)[-1] if fitting else None
