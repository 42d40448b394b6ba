"""A `finally` that would not run through: each clean-up leads to a later one, or to `end`."""

from __future__ import annotations

from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import edges
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import ABORT

RULES = {"finally": "A clean-up leads back, or to `abort`."}


def check(subject: Subject) -> None:
    findings = subject.findings
    for workflow in subject.flow.workflows.values():
        passed = set()
        for name, node in workflow.cleanups.items():
            passed.add(name)
            if name in (workflow.nodes or ()):
                findings.error(span_of(node.id), "duplicate-id", f"the id `{name}` is already used in `nodes`")
            for edge in edges(node):
                if edge.to == ABORT:
                    message = "a clean-up cannot lead to `abort`; to leave out those after it, lead to `end`"
                    findings.error(span_of(edge.to), "finally", message)
                elif edge.to in passed:
                    message = f"each clean-up runs once, so none leads back to `{edge.to}`; use `retries`"
                    findings.error(span_of(edge.to), "finally", message)
