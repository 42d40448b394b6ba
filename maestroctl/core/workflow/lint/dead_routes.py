"""A route that is never taken: its condition cannot hold, or earlier routes take every case in which it does."""

from __future__ import annotations

from maestroctl.core.workflow.analysis.ranges import Range
from maestroctl.core.workflow.analysis.routing import Routing, ranges_at
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint import impossible_values
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Routed

RULES = {
    "dead-route": "A route's condition can never hold.",
    "shadowed-route": "Earlier routes take every case in which a route's condition holds.",
}


def check(subject: Subject) -> None:
    for scope, node in subject.nodes:
        if isinstance(node, Routed) and node.routes:
            _check_routes(subject, scope, node)


def _check_routes(subject: Subject, scope: Scope, node: Routed) -> None:
    """The last route must be there even if no case is left for it."""
    routing, findings = Routing(node, ranges_at(subject.flow, scope, node)), subject.findings
    for number, when in enumerate(route.when or "" for route in node.routes[:-1]):
        if number in routing.open or any(impossible_values.faults(subject.flow, scope, when)):
            continue
        if number in routing.holding:
            message = "this route is never taken: whenever its condition holds, so does an earlier one"
            findings.warning(span_of(when), "shadowed-route", message)
        elif "${" in when and number not in Routing(node, lambda reference: Range()).holding:
            findings.error(span_of(when), "dead-route", "this condition contradicts itself, so it can never hold")
        else:
            advice = ""
            if any(f"${{steps.{node.id}.{part}" in when for part in ("status", "outputs.exit_code")):
                advice = "; routes are tried only after a success, and `on_fail` says where a failure goes"
            findings.warning(span_of(when), "dead-route", f"this condition can never hold{advice}")
