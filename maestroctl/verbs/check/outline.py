"""A flow laid out by step path. Each sequence inside a step that is opened becomes a group."""

from __future__ import annotations

from collections import Counter

from maestroctl.core.run.locations import Sequence, StepLocation, branch_path
from maestroctl.core.run.state import PENDING, State, Step
from maestroctl.core.workflow.graph import Edge, edges
from maestroctl.core.workflow.model import MAX_NODES, Flow, Parallel, Subworkflow
from maestroctl.errors import Refused
from maestroctl.record import Json
from maestroctl.syntax.values import as_text

ANY_ITEM = "*"  # the one branch of a `for_each` whose items are not known
MAX_ITEMS_UNASKED = 8
MAX_TEXT = 2**24  # a few long labels, repeated by every call of their workflow, are as bad as many nodes


class Outline:
    """`expand` opens every step that has an inside. `branches` opens only parallel steps, unless they are wide."""

    def __init__(self, state: State | None, *, expand: bool, branches: bool) -> None:
        self.state = state
        self.expand = expand
        self.opens = expand or branches
        self.rows: dict[str, list[Json]] = {"nodes": [], "edges": [], **({"groups": []} if self.opens else {})}
        self._steps = self._text = 0

    def of(self, flow: Flow) -> dict[str, list[Json]]:
        ahead = [Sequence.root(flow)]
        for sequence in ahead:
            for location in map(sequence.location, sequence.nodes):
                self._add("nodes", self.node(location))
                for edge in drawn_edges(location):
                    self._add("edges", {"from": location.path, **edge._replace(to=sequence.prefix + edge.to)._asdict()})
                for inner in self.inside(location):
                    self._steps += len(inner.nodes)
                    self._add("groups", self.group(location, inner))
                    ahead.append(inner)
        return self.rows

    def _add(self, kind: str, row: dict[str, Json]) -> None:
        """Expansion can be exponential, so it is measured as it grows."""
        self.rows[kind].append(row)
        self._text += len(str(row))
        if self._steps > MAX_NODES or (self._steps and self._text > MAX_TEXT):
            limit = f"{MAX_NODES:,} inner steps" if self._steps > MAX_NODES else "16 MB"
            hint = "Leave out --expand, or graph one subworkflow." if self.expand else "Use --format json."
            raise Refused("limit", f"opened up, the graph is over the limit of {limit}", hint)

    def inside(self, location: StepLocation) -> list[Sequence]:
        node = location.node
        if isinstance(node, Subworkflow) and self.expand:
            return [location.enter()]
        if not (isinstance(node, Parallel) and self.opens):
            return []
        items = self._items(location)
        if len(items) > MAX_ITEMS_UNASKED and not self.expand:
            return []
        return [location.enter(name) for name in node.branches or items or [ANY_ITEM]]

    def _visit(self, location: StepLocation) -> Step | None:
        """A step that was reset keeps the frames of its last visit, which say nothing of the next."""
        step = self.state.steps.get(location.path) if self.state else None
        return step if step and step.status != PENDING else None

    def _items(self, location: StepLocation) -> list[str]:
        step = self._visit(location)
        return step.branches if step and step.iterates else []

    def node(self, location: StepLocation) -> dict[str, Json]:
        node, sequence = location.node, location.sequence
        row: dict[str, Json] = {"id": location.path, "type": node.type, "label": node.label or node.id}
        if location.is_cleanup:
            row["finally"] = True
        if self.opens:
            row["group"] = sequence.path if sequence.owner else None
            row.update({"join": node.join} if isinstance(node, Parallel) else {})
        if self.state:
            step = self.state.steps.get(location.path)
            row.update(status=step.status if step else PENDING, visits=step.visits if step else 0)
            if items := self._items(location):
                row["items"] = dict(Counter(self._status(location, branch_path(location.path, item)) for item in items))
        return row

    def group(self, location: StepLocation, inner: Sequence) -> dict[str, Json]:
        row = {
            "id": inner.path,
            "step": location.path,
            "label": _title(location, inner),
            "start": inner.prefix + inner.start,
        }
        return {**row, "status": self._status(location, inner.path)} if self.state else row

    def _status(self, location: StepLocation, frame_path: str) -> str:
        frame = self.state.frames.get(frame_path) if self.state and self._visit(location) else None
        return frame.status if frame else PENDING


def drawn_edges(location: StepLocation) -> list[Edge]:
    """A clean-up goes on whether or not it fails, which takes one edge to show."""
    found = edges(location.node)
    implied = [Edge(edge.to, "on_fail") for edge in found if location.is_cleanup and edge.kind == "next"]
    return [edge for edge in found if edge not in implied]


def _title(location: StepLocation, inner: Sequence) -> str:
    node = location.node
    if isinstance(node, Subworkflow):
        return inner.workflow.name or node.workflow
    if isinstance(node, Parallel) and inner.branch == ANY_ITEM:
        return f"for each of {as_text(node.for_each)}"
    return inner.branch or ""
