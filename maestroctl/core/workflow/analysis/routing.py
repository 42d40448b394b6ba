"""Which of a node's routes can be taken. Their real conditions are tried on samples of each value's range.

Where that cannot tell, a route counts as open: a test of two values against each other may go either way, and so may
conditions with too many combinations to try.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import product
from math import prod
from typing import Callable, Dict, Hashable, List, Optional, Sequence

from maestroctl.core.workflow.analysis.digraph import components
from maestroctl.core.workflow.analysis.ranges import Range, range_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.model import Flow, Reporting, Routed, Script
from maestroctl.record import Json
from maestroctl.syntax import condition, template
from maestroctl.syntax.condition import Logic, Test
from maestroctl.syntax.template import Reference, Unusable

MAX_TRIES = 20_000  # for the routes that share their values

Names = Sequence[Optional[str]]
Known = Callable[[Names], Optional[List["Json"]]]  # the only values that a reference has in some situation, or None
_Case = Dict[Hashable, "Json"]  # a value for each reference, by its names; a truth for each other test


@lru_cache(maxsize=None)  # several rules ask, and a parsed condition is kept anyway
def compared(test: Test) -> tuple[Reference, list[Json]] | None:
    """The one reference of a test that has only literals beside it, and those literals."""
    sides = [side for side in (test.left, test.right) if side]
    varying = [side for side in sides if not side.is_literal]
    reference = template.only_reference(varying[0].parts) if len(varying) == 1 and not varying[0].quoted else None
    if reference is None or len(list(template.references([reference]))) > 1:
        return None
    if test.sign.endswith("in") and varying[0] is test.right:
        return None
    values = [side.value(template.always(None)) for side in sides if side.is_literal]
    return reference, values[0] if test.sign.endswith("in") else values


def ranges_at(
    flow: Flow, scope: Scope, node: Routed, known: Known = lambda names: None
) -> Callable[[Reference], Range]:
    """What values can be when this node's routes are tried: it has just succeeded."""

    def range_here(reference: Reference) -> Range:
        names = reference.names
        if values := known(names):
            return Range(enum=values, certain=True)
        own = names[2:] if names[:2] == ["steps", node.id] else []
        exits_with_0 = isinstance(node, Script) and (node.tests is None or node.tests.expected == "pass")
        if own == ["status"] or (own == ["outputs", "exit_code"] and exits_with_0):
            return Range(enum=["done" if own == ["status"] else 0], certain=True)
        found = range_of(flow, scope, reference)
        declared = len(own) == 2 and (
            bool(node.FIXED_OUTPUTS) or (isinstance(node, Reporting) and own[1] in node.outputs)
        )
        return found._replace(certain=True) if declared else found

    return range_here


class Routing:
    """Routes go by their position."""

    def __init__(self, node: Routed, ranges: Callable[[Reference], Range]) -> None:
        self.conditions = {n: condition.parse(route.when) for n, route in enumerate(node.routes) if route.when}
        self.ranges = ranges
        self.holding: set[int] = set()  # those whose condition can hold
        self.open = {len(node.routes) - 1}  # those that can be the first to hold
        self.tried: set[tuple[int, Test]] = set()
        self.last = len(node.routes) - 1  # none after this is ever tried
        self._compared = {test: compared(test) for parsed in self.conditions.values() for test in parsed.tests()}
        for group in self._groups():
            self._try(group)
        self.open = {number for number in self.open if number <= self.last}
        self.tried = {(number, test) for number, test in self.tried if number <= self.last}

    def _unknown(self, test: Test) -> Hashable:
        if found := self._compared[test]:
            return tuple(found[0].names)
        return " ".join((test.left.source, test.sign, test.right.source if test.right else ""))

    def _groups(self) -> list[list[int]]:
        """Routes that share no value are independent, and are tried apart."""
        if len(self.conditions) == 1:
            return [list(self.conditions)]
        links: dict[Hashable, list[Hashable]] = {}
        for number, parsed in self.conditions.items():
            links[number] = [self._unknown(test) for test in parsed.tests()]
            for unknown in links[number]:
                links.setdefault(unknown, []).append(number)
        groups: dict[int, list[int]] = {}
        component = components(links)
        for number in self.conditions:
            groups.setdefault(component[number], []).append(number)
        return list(groups.values())

    def _samples(self, tests: list[Test]) -> dict[Hashable, list[Json]]:
        samples: dict[Hashable, list[Json]] = {}
        literals: dict[Hashable, tuple[Reference, list[Json]]] = {}
        for test in tests:
            if found := self._compared[test]:
                literals.setdefault(self._unknown(test), (found[0], []))[1].extend(found[1])
            elif all(side.is_literal for side in (test.left, test.right) if side):
                samples[self._unknown(test)] = [test.holds(template.always(None))]
            else:
                samples[self._unknown(test)] = [True, False]
        samples.update({key: self.ranges(reference).samples(values) for key, (reference, values) in literals.items()})
        return samples

    def _try(self, group: list[int]) -> None:
        tests = [(number, test) for number in group for test in self.conditions[number].tests()]
        samples = self._samples([test for _, test in tests])
        if prod(map(len, samples.values())) * len(group) > MAX_TRIES:
            self.holding.update(group)
            self.open.update(group)
            self.tried.update(tests)
            return
        stops = [self._first_stop(group, dict(zip(samples, values))) for values in product(*samples.values())]
        if None not in stops:
            self.last = min(self.last, max(stop or 0 for stop in stops))

    def _first_stop(self, group: list[int], case: _Case) -> int | None:
        """The first route that holds, or that fails the step."""
        stop = None
        for number in group:
            tried: list[Test] = []
            try:
                holds: bool | None = self._holds(self.conditions[number], case, tried)
            except Unusable:
                holds = None
            self.holding.update([number] if holds else ())
            if stop is None:
                self.tried.update((number, test) for test in tried)
                self.open.update([number] if holds else ())
                stop = None if holds is False else number
        return stop

    def _holds(self, parsed: Test | Logic, case: _Case, tried: list[Test]) -> bool:
        if isinstance(parsed, Logic):
            return parsed.combine(self._holds(term, case, tried) for term in parsed.terms)
        tried.append(parsed)
        value = case[self._unknown(parsed)]
        return parsed.holds(template.always(value)) if self._compared[parsed] else bool(value)
