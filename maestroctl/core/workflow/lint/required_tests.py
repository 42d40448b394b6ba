"""A `tests` key that cannot work."""

from __future__ import annotations

from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Agent, Tests, Work, tests_of
from maestroctl.core.workflow.read import is_misread

RULES = {"tests": "A `tests` key contradicts itself, or its `baseline` is no step with tests."}
RULE = "tests"


def check(subject: Subject) -> None:
    error = subject.findings.error
    for scope, node in subject.nodes:
        if not (isinstance(node, Work) and (tests := tests_of(node))):
            continue
        for name in filter(Tests.OUTPUTS.__contains__, node.outputs):
            error(span_of(name), RULE, f"the engine gives a step with `tests` the output `{name}`; do not declare it")
        for later in [each for each in node.check if each.tests][1:] if isinstance(node, Agent) else ():
            error(span_of(later, "tests"), RULE, "only one check of an agent may have `tests`; join their commands")
        if tests.failed and tests.expected == "pass":
            error(span_of(tests, "expect"), RULE, "the tests cannot all pass while those under `failed` fail")
        if tests.baseline:
            _check_baseline(subject, scope, node, tests.baseline)
        elif not is_misread(tests, "baseline") and (tests.excused or tests.expected == "no_worse"):
            key, what = ("excused", "`excused`") if tests.excused else ("expect", "`no_worse`")
            error(span_of(tests, key), RULE, f"{what} needs a `baseline` to compare with")


def _check_baseline(subject: Subject, scope: Scope, node: Work, name: str) -> None:
    earlier = scope.baseline(name, node)
    if earlier is None:
        advice = subject.findings.suggestion(name, [each for outer in scope.outward() for each in outer.nodes])
        subject.findings.error(span_of(name), RULE, f"there is no step `{name}`{advice}")
    elif earlier is node:
        subject.findings.error(span_of(name), RULE, "a step cannot be its own baseline")
    elif not tests_of(earlier) and not is_misread(earlier, "tests", "check"):
        subject.findings.error(span_of(name), RULE, f"the baseline `{name}` has no `tests`; give it `tests: any`")
