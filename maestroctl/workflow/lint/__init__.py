"""The checks that shapes cannot make. A rule is one module with a `check(subject)`, listed here."""

from __future__ import annotations

from maestroctl.workflow.lint import conditions, declarations, paths, references, shell, structure, subworkflows
from maestroctl.workflow.lint.subject import Subject

RULES = (structure, declarations, paths, references, conditions, shell, subworkflows)

__all__ = ["Subject", "run_rules"]


def run_rules(subject: Subject) -> None:
    for rule in RULES:
        rule.check(subject)
