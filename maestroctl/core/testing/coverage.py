"""The routes and options that no case took. One that no run can take is not asked for."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from maestroctl.core.run.ledger import narration
from maestroctl.core.run.locations import location_at
from maestroctl.core.testing.play import Play
from maestroctl.core.workflow.analysis.routing import Routing, ranges_at
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import all_nodes
from maestroctl.core.workflow.model import Flow, Gate, Node, Routed
from maestroctl.record import Record


class Way(NamedTuple):
    file: str
    line: int
    column: int
    step: str
    what: str


class Coverage:
    """Ways go by their place in their file, so a subworkflow's own tests count for its callers too."""

    def __init__(self) -> None:
        self.ways: set[Way] = set()
        self.taken: set[Way] = set()

    def ask_for(self, flow: Flow) -> None:
        for scope, node in all_nodes(flow):
            if isinstance(node, Gate):
                self.ways.update(_option(node, name) for name in node.options)
            elif isinstance(node, Routed) and node.routes:
                self.ways.update(_route(node, n) for n in Routing(node, ranges_at(flow, scope, node)).open)

    def count(self, play: Play) -> None:
        self.taken.update(_taken(play))

    @property
    def untaken(self) -> list[Way]:
        return sorted(self.ways - self.taken)


def _taken(play: Play) -> Iterator[Way]:
    for choice in narration.choices(play.events):
        if not choice["recovery"] and isinstance(gate := location_at(play.flow, choice["step"]).node, Gate):
            yield _option(gate, choice["option"])
    for event in play.events:
        for move in event.trace:
            if move.route and isinstance(node := location_at(play.flow, move.step).node, Routed):
                yield _route(node, move.route - 1)


def _option(gate: Gate, name: str) -> Way:
    return _way(gate, gate.options[name], f"the option `{name}` of `{gate.id}`")


def _route(node: Routed, number: int) -> Way:
    return _way(node, node.routes[number], f"route {number + 1} of `{node.id}`, to `{node.routes[number].to}`")


def _way(node: Node, record: Record, what: str) -> Way:
    source, start, _ = span_of(record)
    return Way(source.file, *source.position(start), str(node.id), what)
