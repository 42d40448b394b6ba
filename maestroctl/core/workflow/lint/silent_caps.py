"""A cap that ends in a silent success: the loop gives up, and the run ends just as if it had got there.

A cap that only rations work, as in "50 rounds, then report", is not that.
"""

from __future__ import annotations

from maestroctl.core.workflow.analysis.digraph import Search, reachable
from maestroctl.core.workflow.analysis.routing import Names
from maestroctl.core.workflow.analysis.trails import CAPPED, CHOICES, FINISH, ROUTE, Point, Trails
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope, edges
from maestroctl.core.workflow.lint.subject import Subject, Use
from maestroctl.core.workflow.model import ABORT, ASK, END, Agent, Gate, Node

RULES = {"silent-cap": "A run that hits a cap goes on to succeed, as if its loop had."}
MAX_SEARCHED = 50  # caps of one sequence that lead back into their own loop; each costs a pass over it


def check(subject: Subject) -> None:
    uses: dict[Scope, list[Use]] = {}
    for use in subject.step_uses:
        uses.setdefault(use.scope, []).append(use)
    for scope in subject.scopes:
        if any(node.on_exhausted not in (ASK, ABORT) for node in scope.nodes.values()):
            _check_sequence(subject, scope, uses.get(scope, []))


def _check_sequence(subject: Subject, scope: Scope, uses: list[Use]) -> None:
    trails = subject.trails(scope)
    tests = [use for use in uses if use.node and use.phrase.language == "condition"]
    # The way on is not silent if it asks a person, has a step of its own, or looks at how a loop ended.
    usual = reachable([trails.start], {p: to for p, to in trails.forward.items() if p.stage != CAPPED})
    looking = {u.node.id for u in tests if u.node and u.node.id != (read := _step(u)) and trails.capped_loops.get(read)}

    def back(point: Point) -> list[Point]:
        earlier = (other for other in trails.backward.get(point, ()) if other in usual and other.node not in looking)
        return [other for other in earlier if not _asks_a_person(scope.nodes[other.node])]

    silent = set(Search([FINISH], back))
    tested: set[Names] = {tuple(use.reference.names) for use in tests}
    outputs = [use for use in uses if use.node is None and use.phrase.keys[0] == "outputs"]
    telling = (use for use in outputs if tuple(use.reference.names) in tested or "outputs" not in use.reference.names)
    told = set(map(_step, telling))
    if FINISH not in usual:  # a cap is the only way to the end, so that is how the loop is meant to stop
        return
    searches = MAX_SEARCHED
    for name, node in scope.nodes.items():
        if Point(name, CAPPED) not in trails or Point(node.on_exhausted) not in silent:
            continue
        if _leads_to_a_report(scope, trails, node, uses, tested):
            continue
        stays_in_the_loop = node.on_exhausted in trails.capped_loops[name]
        if stays_in_the_loop and ((searches := searches - 1) < 0 or not _gets_round_the_judge(trails, name, silent)):
            continue
        if not any(step in scope.nodes and trails.share_a_loop(step, name) for step in told):
            message = (
                f"when `{name}` has used all its visits, the run goes on to `{node.on_exhausted}` and succeeds as if "
                "the loop had; send it to `ask`, `abort` or a step that deals with it"
            )
            subject.findings.warning(span_of(node.on_exhausted), "silent-cap", message)


def _leads_to_a_report(scope: Scope, trails: Trails, node: Node, uses: list[Use], tested: set[Names]) -> bool:
    """Whether the cap leads out to an agent that is told how the loop went, or that closes the work on a queue."""
    report = scope.nodes.get(node.on_exhausted)
    if not isinstance(report, Agent) or trails.share_a_loop(report.id, node.id):
        return False
    for names in (tuple(use.reference.names) for use in uses if use.node is report):
        is_of_the_loop = names[1] in scope.nodes and trails.share_a_loop(names[1] or "", node.id)
        if is_of_the_loop and (names in tested or names[2] != "outputs"):
            return True
    ways_in = [point for point in trails.backward[Point(report.id)] if point.stage != CAPPED]
    is_last = all(edge.to == END for edge in edges(report) if edge.kind in ("next", "route"))
    return is_last and all(point.stage == ROUTE and _opens_the_loop(trails, point.node, node.id) for point in ways_in)


def _opens_the_loop(trails: Trails, name: str, member: str) -> bool:
    """A step that takes work from a queue comes first in its loop. One that judges work comes after it."""
    entry = Point(name)
    is_entered_there = entry == trails.start or not all(trails.in_one_loop(at, entry) for at in trails.backward[entry])
    return trails.share_a_loop(name, member) and is_entered_there


def _gets_round_the_judge(trails: Trails, name: str, silent: set[Point]) -> bool:
    """Whether the run can end without again passing a step that has sent it back. If not, it only starts over."""
    capped = Point(name, CAPPED)
    chosen = Search([capped], lambda point: None if point.stage in CHOICES else trails.backward.get(point))

    def can_end_without(judge: str) -> bool:
        def onward(point: Point) -> list[Point]:
            return [to for to in trails.forward.get(point, ()) if to in silent and to.node not in (judge, name)]

        return FINISH in Search([capped], onward)

    return any(map(can_end_without, {point.node for point in chosen if point.stage in CHOICES}))


def _asks_a_person(node: Node) -> bool:
    return isinstance(node, Gate) and (node.auto is None or bool(node.auto.when))


def _step(use: Use) -> str:
    return use.reference.names[1] or ""
