"""A cap that ends in a silent success: the loop gives up, and the run ends just as if it had got there."""

from __future__ import annotations

from maestroctl.core.workflow.analysis.digraph import Search, reachable
from maestroctl.core.workflow.analysis.trails import CAPPED, CHOICES, FINISH, Point, Trails
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject, Use
from maestroctl.core.workflow.model import ASK, Gate, Node

RULES = {"silent-cap": "A run that hits a cap goes on to succeed, as if its loop had."}
MAX_SEARCHED = 50  # caps of one sequence that lead back into their own loop; each costs a pass over it


def check(subject: Subject) -> None:
    uses: dict[Scope, list[Use]] = {}
    for use in subject.step_uses:
        uses.setdefault(use.scope, []).append(use)
    for scope in subject.scopes:
        if any(node.on_exhausted != ASK for node in scope.nodes.values()):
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
    tested = {tuple(use.reference.names) for use in tests}
    outputs = [use for use in uses if use.node is None and use.phrase.keys[0] == "outputs"]
    telling = (use for use in outputs if tuple(use.reference.names) in tested or "outputs" not in use.reference.names)
    told = set(map(_step, telling))
    searches = MAX_SEARCHED
    for name, node in scope.nodes.items():
        if Point(name, CAPPED) not in trails or Point(node.on_exhausted) not in silent:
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
