"""Prove a policy on the graph, or find the path that breaks it.

The required step and the guarded one share some sequence, perhaps by way of containers around each. There the search
looks for a trail to the guarded step that lacks the requirement. It takes every route to be open, unless the route
tests the required step's own choice or status, and lacking the requirement settles that test.
"""

from __future__ import annotations

from functools import cached_property
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

from maestroctl.core.workflow.analysis.dataflow import outlasts_a_failure, outrun, sole_reference
from maestroctl.core.workflow.analysis.digraph import Search
from maestroctl.core.workflow.analysis.routing import Routing, ranges_at
from maestroctl.core.workflow.analysis.trails import (
    DONE,
    ENTERED,
    FAILED,
    FINISH,
    OPTION,
    ROUTE,
    Point,
    Trails,
    add_step,
    is_capped,
    steps_along,
)
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.model import ASK, Flow, Gate, Node, Parallel, Policy, Routed, Subworkflow
from maestroctl.core.workflow.requirements import forbids_skipping
from maestroctl.record import Json
from maestroctl.syntax import template

_Facts = Dict[Tuple[Optional[str], ...], List["Json"]]  # the only values that some references can have
_ABSENT, _UNMET = "absent", "unmet"  # with FAILED, the ways to lack the requirement: it is off the trail, or fell short


class Level(NamedTuple):
    """One part of a step's path."""

    scope: Scope
    trails: Trails
    node: Node
    prefix: str  # the path of its sequence, with a closing /


class _Escape(NamedTuple):
    """A way to some point without the requirement, and what is known to be so on every such way."""

    steps: list[str]
    facts: _Facts


def counterexample(
    flow: Flow, policies: list[Policy], step: list[Level], required: list[Level], option: str | None
) -> list[str] | None:
    """A path to `step` on which the requirement does not hold. None proves that there is none."""
    shared = 0
    while shared + 1 < min(len(step), len(required)) and step[shared + 1].prefix == required[shared + 1].prefix:
        shared += 1
    if any(Point(level.node.id) not in level.trails for level in step):
        return None
    escape = None
    if step[shared].scope.is_finally and not required[shared].scope.is_finally:
        return None  # a run can end anywhere, so the engine looks as it enters a clean-up, and leaves it out
    is_in_line = step[shared].scope.is_finally == required[shared].scope.is_finally
    if is_in_line and step[shared].node is not required[shared].node:  # else one holds the other, or is beside it
        escape = _Prover(flow, policies, required[shared:], option).escape_to(Point(step[shared].node.id))
        if escape is None:
            return None
    ways = [steps_along(level.trails.path_to(Point(level.node.id)), level.prefix) for level in step]
    ways[shared] = escape.steps if escape else ways[shared]
    return [name for way in ways[:-1] for name in way[:-1]] + ways[-1]


class _Prover:
    """Searches the sequence of `required[0]`, which is the required step or a container of it."""

    def __init__(self, flow: Flow, policies: list[Policy], required: Sequence[Level], option: str | None) -> None:
        self.flow = flow
        self.policies = policies
        self.scope, self.trails, self.node, self.prefix = required[0]
        self.inner = required[1:]
        self.option = option
        self.within = self._escape_within()
        self._open: dict[tuple[str, str], set[int]] = {}

    @cached_property
    def facts(self) -> dict[str, _Facts]:
        return {way: self._facts(way) for way in (_ABSENT, _UNMET, FAILED)}

    @property
    def _success(self) -> Point:
        return Point(self.node.id, OPTION, self.option) if self.option and not self.inner else Point(self.node.id, DONE)

    def _escape_within(self) -> _Escape | None:
        """How the container can succeed without the requirement."""
        node = self.node
        if not self.inner:
            return None
        if isinstance(node, Parallel) and outrun(node):
            return _Escape([f"{self.prefix}{node.id} (another branch succeeds first)"], {})
        if isinstance(node, Parallel) and outlasts_a_failure(node):
            return _Escape([f"{self.inner[0].prefix[:-1]} (failed)"], {})
        return _Prover(self.flow, self.policies, self.inner, self.option).escape_to(FINISH)

    def _facts(self, way: str) -> _Facts:
        step, gate = ("steps", self.node.id), self.node if isinstance(self.node, Gate) else None
        if way == _ABSENT and self.trails.may_carry(self._success):
            return {}  # a loop may have reset a success and left it readable
        if gate:
            others = [o.id for o in gate.options.values() if o.to and self.option not in (None, o.id)]
            return {(*step, "outputs", "choice"): [*others] if way == _UNMET else [*others, None]}
        child = self.flow.workflows[self.node.file].outputs if isinstance(self.node, Subworkflow) else {}
        if way != _UNMET:
            failures = ["failed", "skipped"] if getattr(self.node, "skips", False) else ["failed"]
            statuses = ["failed", "pending", "skipped"] if way == _ABSENT else failures
            return {(*step, "status"): statuses, **{(*step, "outputs", name): [None] for name in child}}
        handed_on = {name: _values_of(value, self.within.facts) for name, value in child.items() if self.within}
        return {(*step, "outputs", name): values for name, values in handed_on.items() if values}

    def escape_to(self, goal: Point) -> _Escape | None:
        if not self.within and self.trails.always_passes(self._success, goal):
            return None
        search = Search([(self.trails.start, _ABSENT)], self._onward, far=lambda state: is_capped(state[0]))
        arrivals = [state for state in search if state[0] == goal]
        if not arrivals:
            return None
        facts = [self.facts[way] for _, way in arrivals]
        always = set.intersection(*map(set, facts))
        common = {names: [value for each in facts for value in each[names]] for names in always}
        return _Escape(self._steps(search.path_to(arrivals[0])), common)

    def _onward(self, state: tuple[Point, str]) -> list[tuple[Point, str]]:
        point, way = state
        found = []
        for other in self.trails.forward.get(point, ()):
            if other == self._success and not self.within:
                continue
            stages = {ENTERED: _ABSENT, DONE: _UNMET, FAILED: FAILED} if other.node == self.node.id else {}
            if other.stage != ROUTE or other.which in self._open_routes(other.node, way) or self._by_skipping(other):
                found.append((other, stages.get(other.stage, way)))
        return found

    def _open_routes(self, name: str, way: str) -> set[int]:
        if (name, way) not in self._open:
            node, facts = self.scope.nodes[name], self.facts[way]
            assert isinstance(node, Routed)
            self._open[name, way] = set(range(len(node.routes)))
            if facts and any(f"${{steps.{self.node.id}." in (route.when or "") for route in node.routes):
                ranges = ranges_at(self.flow, self.scope, node, lambda names: facts.get(tuple(names)))
                self._open[name, way] = Routing(node, ranges).open
        return self._open[name, way]

    def _by_skipping(self, route: Point) -> bool:
        """A person who skips a failed step takes its last route, whatever the conditions say."""
        node = self.scope.nodes[route.node]
        assert isinstance(node, Routed)
        is_asked_about = node.on_fail in (None, ASK) or getattr(node, "once", False)
        if route.which != len(node.routes) - 1 or not is_asked_about or getattr(node, "check", None):
            return False
        return not any(forbids_skipping(policy, (self.prefix + node.id).split("/")) for policy in self.policies)

    def _steps(self, path: list[tuple[Point, str]]) -> list[str]:
        steps: list[str] = []
        for point, way in path:
            if point.stage == ROUTE and point.which not in self._open_routes(point.node, way):
                point = point._replace(stage=OPTION, which="skipped")
            if point == self._success and self.within:
                steps[-1:] = self.within.steps
            elif point != FINISH:
                add_step(steps, point, self.prefix)
        return steps


def _values_of(output: Json, facts: _Facts) -> list[Json] | None:
    """What a child's output can be, if it only hands on a value that is known."""
    reference = sole_reference(output)
    if reference is None or len(list(template.references([reference]))) > 1:
        return None
    known = facts.get(tuple(reference.names), [])
    return [template.evaluate([reference], template.always(value)) for value in known]
