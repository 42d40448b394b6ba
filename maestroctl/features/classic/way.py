"""The way that one sequence has come. A loop resets what ran after its target, so the order of the steps matters.

A classic ledger lists steps by their first entry, which is not the order of the standing visits. That order is found
by following each result's edge from the start. Where those edges break off, the workflow was edited, or a classic
`reset` jumped ahead.
"""

from __future__ import annotations

import heapq
from typing import Iterator, NamedTuple

from maestroctl.core.run.locations import Sequence, StepLocation
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import DONE, FAILED, SKIPPED, State
from maestroctl.core.workflow.graph import edges
from maestroctl.core.workflow.model import ASK, Gate, Routed
from maestroctl.record import Json
from maestroctl.syntax import condition
from maestroctl.syntax.template import Unusable

_GOAL = ""  # no node's id
_GATE_COST = 100_000  # any way round is likelier than one through a gate that was not answered so


class Way(NamedTuple):
    steps: list[str]  # node ids, in the order that they were passed
    breaks: set[str]  # those that the way leaves by an edge that no recorded result took
    goal: str  # where it arrives


def find(state: State, sequence: Sequence, goals: list[str], *, ended_there: bool = True) -> Way:
    """The way to the nearest goal. If the sequence may have gone further, all that is reached is on the way."""
    taken = {name: _Departure(state, sequence.location(name), goals).targets() for name in sequence.nodes}
    path = _likeliest(sequence, taken, goals)
    breaks = {here: there for here, there in zip(path, path[1:]) if there not in taken[here]}
    for here, there in breaks.items():
        taken[here] = [there]
    steps = _in_order(sequence.start, taken, path[-1] if ended_there else None)
    return Way(steps, set(breaks), path[-1])


class _Departure:
    """Where a step's recorded result can have led."""

    def __init__(self, state: State, location: StepLocation, goals: list[str]) -> None:
        self.state = state
        self.location = location
        self.goals = goals

    def targets(self) -> list[str]:
        """The likeliest first."""
        return [name for target in self._edges() for name in self._past_caps(target)]

    def _edges(self) -> list[str]:
        node, step = self.location.node, self.state.steps.get(self.location.path)
        if step is None or step.status not in (DONE, FAILED, SKIPPED):
            return []
        if isinstance(node, Gate):
            return [node.options[step.outputs["choice"]].to or ASK] if step.status == DONE else []
        assert isinstance(node, Routed)
        if step.status == FAILED:
            return [node.on_fail or ASK]
        return self._routes(node) if step.status == DONE and node.routes else [node.default_target]

    def _routes(self, node: Routed) -> list[str]:
        """A condition on the step's own outputs says now what it said then. One on other steps may not."""
        values, read = Values(self.state, self.location.sequence), []

        def lookup(keys: list[str]) -> Json:
            read.append(keys)
            return values(keys)

        every = [route.to for route in node.routes]
        try:
            now = next(r.to for r in node.routes if r.when is None or condition.parse(r.when).holds(lookup))
        except Unusable:
            return every
        is_certain = all(keys[0] != "steps" or keys[1:3] == [node.id, "outputs"] for keys in read)
        return [now] if is_certain and any(map(self._was_reached, self._past_caps(now))) else [now, *every]

    def _was_reached(self, name: str) -> bool:
        step = self.state.steps.get(self.location.sequence.prefix + name)
        return name in self.goals or (step is not None and step.status in (DONE, FAILED, SKIPPED))

    def _past_caps(self, target: str) -> list[str]:
        """A step that has used all its visits may have sent the run on."""
        sequence, found = self.location.sequence, []
        while target not in found:
            found.append(target)
            step = self.state.steps.get(sequence.prefix + target)
            if step and step.visits >= sequence.location(target).setting("max_visits")[0]:
                target = sequence.nodes[target].on_exhausted
        return found


def _likeliest(sequence: Sequence, taken: dict[str, list[str]], goals: list[str]) -> list[str]:
    """The path with the fewest breaks. If the graph has none to a goal, the sequence's start alone."""
    came_from: dict[str, str] = {}
    ahead = [(0, 0, sequence.start, _GOAL)]
    while ahead:
        cost, length, name, source = heapq.heappop(ahead)
        if name in came_from:
            continue
        came_from[name] = source
        if name in goals:
            path = [name]
            while came_from[path[-1]] != _GOAL:
                path.append(came_from[path[-1]])
            return path[::-1]
        for target, price in _ways_out(sequence, taken, name) if name in taken else ():
            heapq.heappush(ahead, (cost + price, length + 1, target, name))
    return [sequence.start]


def _ways_out(sequence: Sequence, taken: dict[str, list[str]], name: str) -> Iterator[tuple[str, int]]:
    node = sequence.nodes[name]
    yield from ((target, 0) for target in taken[name])
    yield from ((edge.to, _GATE_COST if isinstance(node, Gate) else 1) for edge in edges(node))


def _in_order(start: str, taken: dict[str, list[str]], goal: str | None) -> list[str]:
    """The steps that lie between the start and the goal, each before those that it leads to, loops aside."""
    between: dict[str, None] = {}
    seen, stack = {start}, [(start, iter(taken[start]))]
    while stack:
        name, targets = stack[-1]
        target = next((target for target in targets if target in taken and target not in seen), None)
        if target is not None:
            seen.add(target)
            stack.append((target, iter(taken[target])))
        elif stack.pop() and (goal is None or any(target == goal or target in between for target in taken[name])):
            between[name] = None
    return list(between)[::-1]
