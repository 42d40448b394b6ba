"""A cap that is never reached: its step is in no loop, a person renews it on each lap, or a lower one comes first."""

from __future__ import annotations

from maestroctl.core.workflow.analysis.digraph import Dominators, Search
from maestroctl.core.workflow.analysis.trails import DONE, FAILED, Point
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import ASK, BUILT_IN_DEFAULTS, Node
from maestroctl.wording import counted

RULES = {"unreachable-cap": "A cap can never be reached."}
MAX_COMPARED = 50  # caps of one sequence that are compared with the rest of their loop; each costs a pass over it


def check(subject: Subject) -> None:
    for scope in subject.scopes:
        capped = [node for node in scope.nodes.values() if node.max_visits or node.on_exhausted != ASK]
        caps = _caps(subject, scope) if capped else {}
        lowest = min(caps.values(), default=0)
        # A gate's own choice renews every cap but its own, so no other comes first.
        rivalled = (node for node in capped if caps[node.id] > lowest or node.on_exhausted != ASK)
        compared = set([node.id for node in rivalled if node.type != "gate"][:MAX_COMPARED])
        for node in capped:
            why = _not_counted(subject, scope, node)
            if why or (node.id in compared and (why := _behind_another(subject, scope, node, caps))):
                at = span_of(node, "max_visits" if node.max_visits else "on_exhausted")
                subject.findings.warning(at, "unreachable-cap", f"`{node.id}` can never reach its cap: {why}")


def _caps(subject: Subject, scope: Scope) -> dict[str, int]:
    """A subworkflow's default may be any caller's, so the highest is taken."""
    flow = subject.flow
    callers = flow.workflows.values() if scope.workflow in subject.callers else ()
    fallback = flow.workflow.defaults.max_visits or flow.defaults.max_visits or BUILT_IN_DEFAULTS.max_visits or 0
    highest = max([fallback, *(each.defaults.max_visits or 0 for each in callers)])
    default = scope.workflow.defaults.max_visits or highest
    return {name: node.max_visits or default for name, node in scope.nodes.items()}


def _not_counted(subject: Subject, scope: Scope, node: Node) -> str:
    trails = subject.trails(scope)
    if trails.capped_loops[node.id]:
        return ""
    exits = [point for point in (Point(node.id, DONE), Point(node.id, FAILED)) if point in trails.forward]
    if any(trails.in_one_loop(point, Point(node.id)) for point in exits):
        return "every way back to it passes a gate, and a person's choice there renews the caps"
    return "no path leads back to it" + (", and it starts afresh with its branch" if scope.outer else "")


def _behind_another(subject: Subject, scope: Scope, node: Node, caps: dict[str, int]) -> str:
    trails, own, again = subject.trails(scope), caps[node.id], ""
    loops = trails.capped_loops

    def comes_first(name: str) -> bool:
        way_out = scope.nodes[name].on_exhausted
        ties = caps[name] == own and node.on_exhausted not in (ASK, way_out) and trails.is_before(name, node.id)
        return (caps[name] < own or ties) and way_out not in loops[name]

    # What every lap passes is on the shortest one, and most often nothing there has a lower cap.
    shortest = Search(loops[node.id], loops.get).first(lambda name: name == node.id) or []
    if not (rivals := set(filter(comes_first, shortest))):
        return ""
    laps = Dominators(node.id, {name: [again if to == node.id else to for to in loops[name]] for name in loops})
    for name, cap in caps.items():
        if name in rivals and laps.always_passes(name, again):
            why = f"every lap {'first ' if cap == own else ''}passes `{name}`, which stops at {counted(cap, 'visit')}"
            return f"{why}, unless a person lets it go on" if scope.nodes[name].on_exhausted == ASK else why
    return ""
