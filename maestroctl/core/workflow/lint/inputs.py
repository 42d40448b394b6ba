"""An input that nothing reads, and an optional one that a step cannot do without."""

from __future__ import annotations

from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.lint.subject import Subject, Use, place_of
from maestroctl.core.workflow.model import Routed

RULES = {"unused-input": "Nothing reads an input."}


def check(subject: Subject) -> None:
    uses = [use for use in subject.uses if use.reference.names[0] == "inputs" and use.reference.names[1:]]
    read = {(use.scope.workflow, use.reference.names[1]) for use in uses}
    for workflow in subject.flow.workflows.values():
        for name in workflow.inputs:
            if (workflow, name) not in read and (workflow, None) not in read:
                subject.findings.warning(span_of(name), "unused-input", f"nothing reads the input `{name}`")
    tested = {(use.scope.workflow, use.reference.names[1]) for use in uses if _decides_a_way(subject, use)}
    for use in uses:
        if (use.scope.workflow, use.reference.names[1]) not in tested and _may_fail_its_step(subject, use):
            message = (
                f"{use.reference.source} is missing when the input is not given, so the step fails; "
                "make the input `required`, or give it a default"
            )
            subject.findings.warning(use.span, "missing-value", message)


def _decides_a_way(subject: Subject, use: Use) -> bool:
    """A workflow that routes on an input is taken to go round the steps that need it."""
    return isinstance(use.node, Routed) and use.phrase.keys[0] == "routes" and not place_of(subject.flow, use).vital


def _may_fail_its_step(subject: Subject, use: Use) -> bool:
    workflow, name = use.scope.workflow, use.reference.names[1] or ""
    declared = workflow.inputs.get(name)
    if declared is None or declared.required or declared.default is not None:
        return False
    callers, place = subject.callers.get(workflow), place_of(subject.flow, use)
    always_given = callers is not None and all(caller.inputs.get(name) is not None for caller in callers)
    return place.vital and not place.optional and not always_given
