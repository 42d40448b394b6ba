"""A condition compares a value with one that its type or enum rules out."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.workflow.analysis.ranges import range_of
from maestroctl.core.workflow.analysis.routing import compared
from maestroctl.core.workflow.graph import Phrase, Scope, conditions_of
from maestroctl.core.workflow.lint.subject import Subject, uses_in
from maestroctl.core.workflow.model import Flow
from maestroctl.errors import did_you_mean
from maestroctl.syntax import condition, template
from maestroctl.syntax.template import Reference
from maestroctl.syntax.values import as_number, as_text, same

RULES = {"impossible-value": "A condition compares with a value outside the type or enum."}


def check(subject: Subject) -> None:
    for scope, node in subject.nodes:
        for when in conditions_of(node):
            for reference, message in faults(subject.flow, scope, when):
                uses = uses_in(scope, node, Phrase((), "condition", when))
                at = next(use.span for use in uses if use.reference is reference)
                subject.findings.error(at, "impossible-value", message)


def faults(flow: Flow, scope: Scope, when: str) -> Iterator[tuple[Reference, str]]:
    """Each reference at fault, with what is wrong."""
    for test in condition.parse(when).tests():
        if (found := compared(test)) is None:
            continue
        reference, literals = found
        known = range_of(flow, scope, reference)
        if not known.type and not known.enum:
            continue
        values = [template.evaluate([reference], template.always(sample)) for sample in known.samples(literals)]
        if test.sign in condition.ORDERINGS:
            if all(as_number(value) is None for value in values):
                yield reference, f"`{test.sign}` compares numbers, and {reference.source} is {known}"
            continue
        for literal in literals:
            if not any(same(value, literal) for value in values):
                advice = did_you_mean(as_text(literal), map(as_text, known.enum))
                yield reference, f"{reference.source} is {known}, never `{as_text(literal)}`{advice}"
