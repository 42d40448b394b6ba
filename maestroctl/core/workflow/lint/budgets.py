"""A `budget` that cannot be worked out when the run starts, or that would never count."""

from __future__ import annotations

from maestroctl.core.workflow import amounts
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Budget
from maestroctl.syntax.values import show

RULES = {
    "budget": "A value of `budget` is no amount, or reads more than the inputs and the config.",
    "unused-budget": "A subworkflow has a limit that the run's own workflow lacks, and only that one's count.",
}


def check(subject: Subject) -> None:
    findings, entry = subject.findings, subject.flow.workflow
    for use in subject.uses:
        if use.node is None and use.phrase.keys[0] == "budget" and use.reference.names[0] not in ("inputs", "config"):
            findings.error(use.span, "budget", "`budget` may read only `inputs` and `config`: it is set at the start")
    for workflow in subject.flow.workflows.values():
        if budget := workflow.budget:
            _check_amounts(subject, budget)
            lacking = [key for key in amounts.MEASURES if getattr(budget, key) and not getattr(entry.budget, key, None)]
            if lacking:
                message = f"a subworkflow's budget does not count, and {subject.flow.entry} sets no `{lacking[0]}`"
                cure = ". Set one there, or `none`"
                findings.error(span_of(budget, lacking[0]), "unused-budget", message + cure)


def _check_amounts(subject: Subject, budget: Budget) -> None:
    for key, text in budget.dump().items():
        try:
            if "${" not in text and text != amounts.NO_LIMIT:
                amounts.parse(key, text)
        except ValueError as expected:
            subject.findings.error(span_of(text), "budget", f"`{key}` must be {expected}, not {show(text)}")
