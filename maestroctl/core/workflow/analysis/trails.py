"""The ways that a run can take through one sequence, worked out without running it.

A return to a finished step resets that step and all since. So the steps that stand at any moment, the *trail*, are the
run's path with its loops erased, and that is a path of the graph too. Hence "this result stands whenever the run is
here" means just "every path here passes it", loops or no loops.

The graph is finer than the drawn one. Each node is several *points*, so that a path says how each step ended.
"""

from __future__ import annotations

from functools import cached_property
from typing import Iterable, NamedTuple

from maestroctl.core.workflow.analysis import digraph
from maestroctl.core.workflow.analysis.digraph import Dominators, Search
from maestroctl.core.workflow.graph import Scope, edges
from maestroctl.core.workflow.model import ABORT, ASK, END, Gate, Node, Routed

ENTERED, DONE, ROUTE, OPTION, FAILED, CAPPED = "entered", "done", "route", "option", "failed", "capped"
TIMED_OUT = "timed out"  # the `which` of a failure that leaves by `on_timeout`
CHOICES = (ROUTE, OPTION, FAILED)
MAX_SHOWN = 14  # steps of one printed path


class Point(NamedTuple):
    """ENTERED leads to DONE or FAILED, and DONE to each ROUTE or OPTION. CAPPED is an arrival that did not enter."""

    node: str
    stage: str = ENTERED
    which: int | str = ""  # a route's position, or an option's id


FINISH = Point(END)


def is_capped(point: Point) -> bool:
    """Whether a point lies past a cap. A path that shows a fault is easier to follow without such points."""
    return point.stage == CAPPED


def renews_caps(node: Node) -> bool:
    """Whether leaving it is sure to renew every cap in its sequence."""
    return isinstance(node, Gate) and not node.max_visits and not node.auto


class Trails:
    def __init__(self, scope: Scope) -> None:
        self.nodes = scope.nodes
        self.start = Point(scope.start)

    @cached_property
    def capped_loops(self) -> dict[str, list[str]]:
        """The drawn edges that lie on a loop in which visits add up."""
        counting = {
            name: [edge.to for edge in edges(node) if edge.kind != "option" or not renews_caps(node)]
            for name, node in self.nodes.items()
        }
        loop = digraph.components(counting)
        return {name: [to for to in targets if loop[to] == loop[name]] for name, targets in counting.items()}

    @cached_property
    def forward(self) -> dict[Point, list[Point]]:
        graph: dict[Point, list[Point]] = {}
        for name, node in self.nodes.items():
            entered, done = Point(name), Point(name, DONE)
            if isinstance(node, Routed):
                ways = {Point(name, ROUTE, number): route.to for number, route in enumerate(node.routes)}
            else:
                assert isinstance(node, Gate)
                ways = {Point(name, OPTION, option.id): option.to for option in node.options.values() if option.to}
            graph[entered], graph[done] = [done], list(ways)
            if isinstance(node, Routed) and not node.routes:
                ways[done] = node.default_target
            if isinstance(node, Routed) and node.on_fail and node.on_fail != ASK:
                graph[entered].append(Point(name, FAILED))
                ways[Point(name, FAILED)] = node.on_fail
            if target := getattr(node, "on_timeout", None):
                graph[entered].append(Point(name, FAILED, TIMED_OUT))
                ways[Point(name, FAILED, TIMED_OUT)] = target
            if node.on_exhausted != ASK:
                ways[Point(name, CAPPED)] = node.on_exhausted
            for point, target in ways.items():
                graph[point] = self._arrivals(name, target)
        return graph

    def _arrivals(self, source: str, target: str) -> list[Point]:
        """A cap is hit only by coming round to its step again."""
        if target in (END, ABORT) or self.nodes[target].on_exhausted == ASK or target not in self.capped_loops[source]:
            return [Point(target)]
        return [Point(target), Point(target, CAPPED)]

    @cached_property
    def backward(self) -> dict[Point, list[Point]]:
        return digraph.reverse({point: self.forward.get(point, []) for point in self._from_start.came_from})

    @cached_property
    def dominators(self) -> Dominators[Point]:
        return Dominators(self.start, self.forward)

    @cached_property
    def _component(self) -> dict[Point, int]:
        return digraph.components(self.forward)

    @cached_property
    def _from_start(self) -> Search[Point]:
        search = Search([self.start], self.forward.get, far=is_capped)
        list(search)
        return search

    @cached_property
    def distance_to_end(self) -> dict[Point, int]:
        """In steps that succeed. A point that has no such way is left out."""
        search = Search([FINISH], lambda to: [p for p in self.backward.get(to, ()) if p.stage not in (FAILED, CAPPED)])
        found: dict[Point, int] = {}
        for point in search:
            nearer = search.came_from[point]
            found[point] = 0 if nearer is None else found[nearer] + (point.stage == ENTERED)
        return found

    def __contains__(self, point: Point) -> bool:
        """Whether a run can get there."""
        return point in self.dominators

    def path_to(self, point: Point) -> list[Point]:
        """A shortest one, from the start."""
        return self._from_start.path_to(point)

    def always_passes(self, through: Point, to: Point) -> bool:
        return self.dominators.always_passes(through, to)

    def is_before(self, first: str, second: str) -> bool:
        """Whether the first step stands whenever the second is entered."""
        return first != second and self.always_passes(Point(first), Point(second))

    def share_a_loop(self, first: str, second: str) -> bool:
        return self.in_one_loop(Point(first), Point(second))

    def in_one_loop(self, first: Point, second: Point) -> bool:
        return self._component[first] == self._component[second]

    def leads_to(self, source: Point, target: Point) -> bool:
        rank, limit = self._component, self._component[target]
        search = Search(self.forward[source], lambda point: self.forward.get(point) if rank[point] < limit else None)
        return any(rank[point] == limit for point in search)

    def may_carry(self, result: Point, reader: str | None = None) -> bool:
        """Whether a loop can reset this result and leave it readable, since no later step chose a way.

        For a reader that runs before the result's step, the loop must come back to it, or to before it.
        """
        exits = [result, *(point for point in self.forward[result] if point.stage in CHOICES)]
        returns = [found[point] for found in self._outermost_returns for point in exits if point in found]
        return any(not self.is_before(reader or result.node, entry.node) for entry in returns)

    @cached_property
    def _outermost_returns(self) -> list[dict[Point, Point]]:
        """Of the steps that each point leads to, within its loop and with no choice on the way, two extremes.

        They are the first and the last in the dominator tree's order, so a step before both is before them all.
        """
        entries = sorted((point for point in self.backward if point.stage == ENTERED), key=self.dominators.rank)
        extremes: list[dict[Point, Point]] = [{}, {}]
        for found, order in zip(extremes, (entries, entries[::-1])):
            for entry in order:
                ahead = [entry]
                while ahead:
                    if (point := ahead.pop()) not in found:
                        found[point] = entry
                        earlier = () if point.stage in CHOICES else self.backward.get(point, ())
                        ahead += [other for other in earlier if self.in_one_loop(other, entry)]
        return extremes


def add_step(steps: list[str], point: Point, prefix: str) -> None:
    """Write a path's next point: a step, or the way that the last step ended, unless that is plain success."""
    if point.stage in (ENTERED, CAPPED):
        steps.append(prefix + point.node + (" (past its cap)" if point.stage == CAPPED else ""))
    elif point.stage in (OPTION, FAILED):
        steps[-1] += f" ({point.which or FAILED})"


def steps_along(path: Iterable[Point], prefix: str = "") -> list[str]:
    steps: list[str] = []
    for point in path:
        add_step(steps, point, prefix)
    return steps


def in_words(steps: list[str]) -> str:
    half = MAX_SHOWN // 2
    return " -> ".join(steps if len(steps) <= MAX_SHOWN else [*steps[:half], "...", *steps[-half:]])
