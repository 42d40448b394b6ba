"""Conditions may rule out the very case in which a value is missing."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.workflow.analysis.ranges import range_of
from maestroctl.core.workflow.analysis.routing import Known, Names, Routing, compared, ranges_at
from maestroctl.core.workflow.analysis.trails import DONE, FAILED, ROUTE, Point
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Use
from maestroctl.core.workflow.model import Flow, Routed
from maestroctl.record import Json
from maestroctl.syntax import condition
from maestroctl.syntax.condition import Test
from maestroctl.syntax.template import Reference

MAX_CASES = 40  # of one path


class Guards:
    """Which ways are open while some values are `known`. Only conditions that name one of `about` are looked at."""

    def __init__(self, flow: Flow, scope: Scope, known: Known, about: list[str]) -> None:
        self.flow = flow
        self.scope = scope
        self.known = known
        self.about = about

    def let_through(self, point: Point) -> bool:
        node = self.scope.nodes.get(point.node)
        if point.stage in (DONE, FAILED) and len(statuses := self.known(["steps", point.node, "status"]) or []) == 1:
            return point.stage in statuses
        if point.stage != ROUTE or not isinstance(node, Routed):
            return True
        asks = any(mark in (route.when or "") for route in node.routes for mark in self.about)
        return not asks or point.which in self._routing(self.scope, node).open

    def let_read(self, use: Use, test: Test | None) -> bool:
        """`and`, `or` and earlier routes can each keep a test from being tried."""
        if test is None or not isinstance(use.node, Routed):
            return True
        return (int(use.phrase.keys[1]), test) in self._routing(use.scope, use.node).tried

    def _routing(self, scope: Scope, node: Routed) -> Routing:
        return Routing(node, ranges_at(self.flow, scope, node, self.known))

    def cases(self, path: list[Point]) -> Iterator[list[Guards]]:
        """For each value that this path's conditions test, these guards with that value fixed in each way."""
        tested: dict[tuple[str | None, ...], tuple[Reference, list[Json]]] = {}
        for node in filter(None, map(self.scope.nodes.get, dict.fromkeys(point.node for point in path))):
            whens = [route.when for route in node.routes if route.when] if isinstance(node, Routed) else []
            for reference, literals in filter(None, (compared(t) for w in whens for t in condition.parse(w).tests())):
                tested.setdefault(tuple(reference.names), (reference, []))[1].extend(literals)
        room = MAX_CASES
        for names, (reference, literals) in tested.items():
            values = range_of(self.flow, self.scope, reference).samples(literals)
            if not self.known(names) and names[-1] != "visits" and (room := room - len(values)) >= 0:
                yield [self._fixing(reference, value) for value in values]

    def _fixing(self, reference: Reference, value: Json) -> Guards:
        def known(names: Names) -> list[Json] | None:
            return [value] if list(names) == reference.names else self.known(names)

        return Guards(self.flow, self.scope, known, [*self.about, ".".join(map(str, reference.names))])
