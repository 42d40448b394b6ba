"""Edges to nowhere, nodes that nothing leads to, and nodes that lead to no end."""

from __future__ import annotations

from maestroctl.core.workflow.analysis.digraph import reachable, reverse
from maestroctl.core.workflow.findings import MAX_SUGGESTIONS, Findings, span_of
from maestroctl.core.workflow.graph import Scope, edges
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import ABORT, ASK, END, SKIP
from maestroctl.core.workflow.read import UNKNOWN_KEY, is_misread, words_in
from maestroctl.errors import closest

RULES = {
    "unknown-target": "An edge leads to no node.",
    "unreachable": "Nothing leads to a node.",
    "no-end": "A node has no way to `end` or `abort`.",
}
_EDGE_KEYS = ("next", "routes", "options", "on_fail", "on_timeout", "on_exhausted", UNKNOWN_KEY)
_WORDS: dict[str, tuple[str, ...]] = {"on_fail": (SKIP, ASK), "on_exhausted": (ASK,)}  # taken besides a target


def check(subject: Subject) -> None:
    for scope in subject.scopes:
        forward = {name: [edge.to for edge in edges(node)] for name, node in scope.nodes.items()}
        strays = [to for targets in forward.values() for to in targets if to not in forward and to not in (END, ABORT)]
        for edge in (edge for node in scope.nodes.values() for edge in edges(node)) if strays else ():
            if edge.to not in forward and edge.to not in (END, ABORT):
                words = _WORDS.get(edge.kind, ()) if edge.label != SKIP else ()  # a skip leads where `next` does
                _report_stray(subject.findings, scope, edge.to, [*forward, END, ABORT], words)
        if scope.nodes and scope.start not in forward:
            _report_stray(subject.findings, scope, scope.start, [*forward])
        elif len(strays) <= MAX_SUGGESTIONS:
            _check_reach(subject.findings, scope, _as_meant(scope, forward, strays))


def _report_stray(findings: Findings, scope: Scope, target: str, known: list[str], words: tuple[str, ...] = ()) -> None:
    if scope.is_finally and scope.holder(target):
        advice = "; a clean-up leads only to a later one, or to `end`"
    elif not scope.outer and target in scope.workflow.cleanups:
        advice = " in `nodes`; it is a clean-up, and runs by itself after `end` or `abort`"
    elif scope.holder(target):
        advice = "; a branch cannot jump out, only reach `end` or `abort`"
    else:
        otherwise = f"; expected a node, or one of: {', '.join([END, ABORT, *words])}" if words else ""
        advice = findings.suggestion(target, [*known, *words]) or otherwise
    where = " in this branch" if scope.owner else " in `finally`" if scope.outer else ""
    findings.error(span_of(target), "unknown-target", f"there is no node `{target}`{where}{advice}")


def _as_meant(scope: Scope, forward: dict[str, list[str]], strays: list[str]) -> dict[str, list[str]]:
    """The edges with their typos guessed at, so that one slip does not make all behind it unreachable too."""
    for target in strays:
        forward[target] = [closest(target, scope.nodes) or END, END]
    for name, node in scope.nodes.items():
        if is_misread(node, *_EDGE_KEYS):
            forward[name] += [word for word in words_in(node) if word in scope.nodes] + [END]
    return forward


def _check_reach(findings: Findings, scope: Scope, forward: dict[str, list[str]]) -> None:
    reached, ending = reachable([scope.start], forward), reachable([END, ABORT], reverse(forward))
    before = ""
    for name, node in scope.nodes.items():
        if name not in reached:
            on_failure = getattr(scope.nodes.get(before), "on_fail", None)
            forgot = before in reached and forward[before] in ([END], [END, on_failure])
            advice = f"; does `{before}` need `next: {name}`?" if forgot else ""
            findings.error(span_of(node.id), "unreachable", f"no path from `{scope.start}` leads to `{name}`{advice}")
        elif name not in ending:
            message = f"no path from `{name}` leads to `end` or `abort`, so only a cap can stop the run"
            findings.warning(span_of(node.id), "no-end", message)
        before = name
