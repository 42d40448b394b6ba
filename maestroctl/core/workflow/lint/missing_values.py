"""A step's result is read where some path has not produced it, and no default is given.

A step that a person skips at a recovery gate does not count: any step can be, and they were asked. Nor does a case that
the conditions on the way rule out.
"""

from __future__ import annotations

from functools import cached_property
from itertools import islice
from typing import Iterator, NamedTuple

from maestroctl.core.workflow.analysis.dataflow import branch_scope, outlasts_a_failure, outrun
from maestroctl.core.workflow.analysis.digraph import Search
from maestroctl.core.workflow.analysis.ranges import range_of
from maestroctl.core.workflow.analysis.routing import Known, Names, Routing, compared, ranges_at
from maestroctl.core.workflow.analysis.trails import (
    CAPPED,
    DONE,
    ENTERED,
    FAILED,
    FINISH,
    OPTION,
    ROUTE,
    Point,
    in_words,
    is_capped,
    steps_along,
)
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.references import offered
from maestroctl.core.workflow.lint.subject import Subject, Use, place_of
from maestroctl.core.workflow.model import Flow, Gate, Node, Parallel, Routed, Script, given_outputs
from maestroctl.record import Json
from maestroctl.syntax import condition
from maestroctl.syntax.condition import Test
from maestroctl.syntax.template import Reference

RULES = {"missing-value": "A value is read where some path has not produced it."}
RULE = "missing-value"
MAX_REPORTED = 200  # each one costs a search
MAX_CASES = 40  # of one path


class Gap(NamedTuple):
    why: str
    always: bool = False


def check(subject: Subject) -> None:
    for read, gap in islice(_gaps(subject), MAX_REPORTED):
        source = read.use.reference.source
        outcome = "the step fails" if read.place.vital else "it counts as empty"
        message = f"{source} is missing {gap.why}, so {outcome}; if that is meant, write {source[:-1]}:-DEFAULT}}"
        message = f"{source} is always missing here: {gap.why}" if gap.always else message
        subject.findings.warning(read.use.span, RULE, message)


def _gaps(subject: Subject) -> Iterator[tuple[_Read, Gap]]:
    for use in subject.step_uses:
        _, node_id, part, *_ = use.reference.names
        holder = use.scope.holder(node_id) if part in ("outputs", "branches") else None
        if holder and not use.has_default and (use.node or use.phrase.keys[0] == "outputs"):
            is_later = holder.outer is None and any(scope.is_finally for scope in use.scope.outward())
            read = (_ReadInFinally if is_later else _Read)(subject, use, holder)
            if gap := read.gap():
                yield read, gap


class _Read:
    """One reference, seen from the sequence of the step that it names."""

    def __init__(self, subject: Subject, use: Use, holder: Scope) -> None:
        self.subject = subject
        self.use = use
        self.holder = holder
        self.names = use.reference.names
        self.place = place_of(subject.flow, use)
        self.trails = subject.trails(holder)
        self.source = holder.nodes[self.names[1] or ""]
        self.reader = _reader_in(holder, use)
        is_after = self.place.afterwards and use.scope is holder
        self.point = Point(self.reader.id, DONE if is_after else ENTERED) if self.reader else Point("end")
        self.makers = self._makers()

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.subject.flow, self.holder, self._while_missing, [f"steps.{self.source.id}."])

    def _makers(self) -> list[Point]:
        """The points at which the value comes to be."""
        node, output = self.source, self.names[3] if self.names[2] == "outputs" and self.names[3:] else None
        if isinstance(node, Gate) and output not in (None, "choice", "by"):
            return [Point(node.id, OPTION, o.id) for o in node.options.values() if o.input == output and o.to]
        survives_failure = _outlasts_failure(node, output) or (isinstance(node, Parallel) and not node.skips)
        survives_failure = survives_failure and self.names[4:5] != ["outputs"]
        return [Point(node.id, stage) for stage in (DONE, FAILED)[: 1 + survives_failure]]

    def gap(self) -> Gap | None:
        if self.place.optional or not self.makers or self.point not in self.trails or self.makers[0] not in self.trails:
            return None
        if self.reader is self.source and self.use.scope is not self.holder and self.names[2] == "branches":
            return self._from_another_branch()
        if any(self.trails.always_passes(maker, self.point) for maker in self.makers):
            gap = self._in_the_branch() if self.names[2] == "branches" else None
            return gap if gap and self._is_unguarded() and self._is_reached_without_the_branch() else None
        if not self._is_unguarded():
            return None
        if not any(self.trails.leads_to(maker, self.point) for maker in self.makers if maker in self.trails):
            return Gap(f"no path leads from {self._making()} to here", always=True)
        is_later = self.reader is self.source or self.trails.is_before(self.point.node, self.source.id)
        return self._round_a_loop() if is_later else self._off_some_path()

    def _making(self) -> str:
        maker = self.makers[0]
        return f"`{maker.which}` at `{maker.node}`" if maker.which else f"the success of `{maker.node}`"

    @property
    def _is_recalled(self) -> bool:
        return self.place.recalls or self.makers[0].stage == OPTION

    def _round_a_loop(self) -> Gap | None:
        """The source runs after the reader, so only a result from an earlier lap can be meant."""
        trails, reader = self.trails, self.point.node
        makers = [maker for maker in self.makers if maker in trails]
        if not self._is_recalled and not any(trails.may_carry(maker, reader) for maker in makers):
            lap = Search([self.makers[0]], trails.forward.get).first(lambda point: point == Point(reader)) or []
            path = in_words(steps_along([Point(self.source.id), *lap]))
            return Gap(f"the loop {path} resets it, and only agents' prompts can read a reset result", always=True)
        return Gap(f"on the first lap ({self._said(trails.path_to(self.point))})") if self.place.vital else None

    def _off_some_path(self) -> Gap | None:
        trails, source = self.trails, Point(self.source.id)
        if trails.always_passes(Point(source.node, FAILED), self.point):
            return Gap(f"`{source.node}` has failed on every path to here", always=True)
        path = self._path_without(self.guards)
        for cases in self.guards.cases(path) if path else ():
            # The path may take one way at a test, and the other where the same value is tested again.
            path = next(filter(None, map(self._path_without, cases)), [])
            if not path:
                return None
        return Gap(f"on the path {self._said([*trails.path_to(path[0]), *path[1:]])}") if path else None

    def _path_without(self, guards: Guards) -> list[Point]:
        """From where it parts from the ways to the source, to the reader."""
        trails, source, only_failure = self.trails, Point(self.source.id), self._is_on_the_way_back()

        def is_fork(point: Point) -> bool:
            return point.stage == ENTERED and trails.always_passes(point, source)

        def back(point: Point) -> list[Point]:
            earlier = () if is_fork(point) else trails.backward.get(point, ())
            return [other for other in earlier if not self._provides(other) and guards.let_through(other)]

        search = Search([self.point] if guards.let_read(self.use, self.place.test) else [], back, far=is_capped)
        return (search.first(lambda point: point == source if only_failure else is_fork(point)) or [])[::-1]

    def _provides(self, point: Point) -> bool:
        """A run that hits a cap has been round the loop, and may still read what every lap makes."""
        trails = self.trails
        if not is_capped(point) or not trails.share_a_loop(point.node, self.source.id):
            return point in self.makers
        laps = Search([Point(point.node)], lambda at: None if at in self.makers else trails.forward.get(at))
        return (self._is_recalled or trails.may_carry(self.makers[0])) and point not in laps

    def _is_on_the_way_back(self) -> bool:
        """A step that mends what several later ones find reads the notes of each. Not all need to have run."""
        trails, far = self.trails, float("inf")
        if not (self.place.prose or self.place.recalls) or self.place.vital or self.reader is None:
            return False
        reader, source = (trails.distance_to_end.get(Point(node.id), far) for node in (self.reader, self.source))
        return trails.share_a_loop(self.reader.id, self.source.id) and source <= reader

    def _from_another_branch(self) -> Gap | None:
        node = self.source
        is_concurrent = isinstance(node, Parallel) and node.branches and not node.takes_turns
        races = is_concurrent and self.names[4:5] != ["status"]
        return Gap(f"until the branch `{self.names[3]}` has ended") if races and self._is_unguarded() else None

    def _in_the_branch(self) -> Gap | None:
        node, (branch, part, *keys) = self.source, [*self.names[3:], None]
        inner = branch_scope(self.holder, node, branch)
        if not isinstance(node, Parallel) or inner is None or part != "outputs":
            return None
        if outrun(node) or outlasts_a_failure(node):
            return Gap("when another branch succeeds first" if outrun(node) else "when that branch fails")
        trails = self.subject.trails(inner)
        endings: list[Point] = trails.backward.get(FINISH, []) if keys[0] else []
        for last in endings:
            known = offered(self.subject.flow, inner.nodes[last.node])
            lost = last.stage == FAILED and not _outlasts_failure(inner.nodes[last.node], keys[0])
            if lost or (last.stage != CAPPED and known is not None and keys[0] not in known):
                return Gap(f"when the branch ends by the path {self._said(trails.path_to(last))}")
        return None

    def _said(self, path: list[Point]) -> str:
        return in_words(steps_along(path))

    def _is_unguarded(self) -> bool:
        return self.guards.let_read(self.use, self.place.test)

    def _is_reached_without_the_branch(self) -> bool:
        forward, joined = self.trails.forward, Point(self.source.id, DONE)
        return self.point in Search([joined], lambda point: filter(self.guards.let_through, forward.get(point, ())))

    def _while_missing(self, names: Names) -> list[Json] | None:
        source, part = self.source, list(names[2:])
        if list(names) == ["steps", self.point.node, "visits"] and self.trails.is_before(self.point.node, source.id):
            return [1]
        if list(names[:2]) != ["steps", source.id]:
            return None
        if self.names[2] == "branches":
            of_the_branch = part[:2] == self.names[2:4]
            return (["failed", "cancelled", None] if part[2:] == ["status"] else [None]) if of_the_branch else None
        if isinstance(source, Gate) and part == ["outputs", "choice"] and self.makers[0].stage == OPTION:
            return [None, *(name for name in source.options if Point(source.id, OPTION, name) not in self.makers)]
        known: dict[tuple[str | None, ...], list[Json]] = {
            ("status",): ["pending", "skipped" if getattr(source, "skips", False) else "failed"],
            ("visits",): [0],
            ("outputs", "exit_code"): [None, 1],
        }
        return known.get(tuple(part), [None])


class _ReadInFinally(_Read):
    """A clean-up's reference to one of the workflow's `nodes`, which may have ended before any of them succeeded."""

    def gap(self) -> Gap | None:
        scope = next(scope for scope in self.use.scope.outward() if scope.is_finally)
        trails, reader = self.subject.trails(scope), _reader_in(scope, self.use)
        if self.place.optional or not self.place.vital or reader is None:
            return None
        guards = Guards(self.subject.flow, scope, self._while_missing, [f"steps.{self.source.id}.", "run.status"])
        ways = Search([trails.start], lambda point: filter(guards.let_through, trails.forward.get(point, ())))
        if Point(reader.id) in ways and guards.let_read(self.use, self.place.test):
            return Gap(f"when the workflow ends before `{self.source.id}` has succeeded")
        return None

    def _while_missing(self, names: Names) -> list[Json] | None:
        is_sure_at_the_end = any(self.trails.always_passes(maker, FINISH) for maker in self.makers)
        if list(names) == ["run", "status"] and is_sure_at_the_end:
            return ["failed", "cancelled"]
        if list(names) == ["steps", self.source.id, "status"]:
            return ["pending", "failed", "skipped", "cancelled"]
        return super()._while_missing(names)


def _outlasts_failure(node: Node, output: str | None) -> bool:
    return isinstance(node, Script) and output in given_outputs(node) and not node.skips


def _reader_in(holder: Scope, use: Use) -> Node | None:
    """The holder's node that has the reference, or has it somewhere inside."""
    return use.node if use.scope is holder else next(each.owner for each in use.scope.outward() if each.outer is holder)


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
            return point.stage in statuses or (point.stage, *statuses) == (FAILED, "skipped")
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
