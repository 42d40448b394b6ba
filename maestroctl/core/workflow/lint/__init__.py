"""The checks that shapes cannot make.

A rule is one module, listed here, with a `check(subject)` and the `RULES` that it brings in. `dead_routes` is a short
one to copy. `subject` is what each is given.
"""

from __future__ import annotations

from maestroctl.core.workflow.lint import (
    approvers,
    artifact_clashes,
    budgets,
    cleanups,
    conditions,
    dead_routes,
    declarations,
    ignored_answers,
    impossible_values,
    inputs,
    missing_values,
    paths,
    policies,
    programs,
    references,
    required_tests,
    shell,
    silent_caps,
    skips,
    structure,
    unreachable_caps,
)
from maestroctl.core.workflow.lint.subject import Subject

FORM = (structure, declarations, paths, cleanups, references, conditions, shell, programs, required_tests, budgets)
# These follow runs through the graph, which must first be whole. A slip in it would make them report only its echoes.
FLOW = (
    missing_values,
    impossible_values,
    dead_routes,
    ignored_answers,
    approvers,
    artifact_clashes,
    inputs,
    unreachable_caps,
    silent_caps,
    skips,
    policies,
)
_LEAVE_THE_GRAPH_WHOLE = ("unknown-reference", "unreachable", "shell-text", "program", "subworkflow-input")
# Every rule that a finding can name, with what it finds. docs/lint.md has an example of each.
RULES = {
    "file": "A file is missing, or is not readable UTF-8 text.",
    "yaml": "A file is not YAML that can be read exactly.",
    "limit": "A file is past a stated limit.",
    "unknown-key": "A key is not part of the format.",
    "missing-key": "A required key is absent.",
    "type": "A value is of the wrong kind.",
    "duplicate-id": "An id is used twice.",
    "template": "A template cannot be parsed.",
    "subworkflow": "A subworkflow is missing or recursive.",
    "schema": "A `schema` is missing, or could not be checked in full.",
    **{name: finds for module in (*FORM, *FLOW) for name, finds in getattr(module, "RULES", {}).items()},
    "bad-ignore": "A `maestro: ignore` comment names no rule.",
}

__all__ = ["RULES", "Subject", "run_rules"]


def run_rules(subject: Subject) -> None:
    for rule in FORM:
        rule.check(subject)
    if all(error.rule in _LEAVE_THE_GRAPH_WHOLE for error in subject.findings.errors):
        for rule in FLOW:
            rule.check(subject)
