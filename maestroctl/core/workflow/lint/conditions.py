"""A condition that parses, and cannot be what was meant: a forgotten `${}`, or a literal of the wrong kind."""

from __future__ import annotations

from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import conditions_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Node, Reporting
from maestroctl.syntax import condition
from maestroctl.syntax.template import BadSyntax
from maestroctl.syntax.values import as_number

RULES = {"condition": "A condition cannot be parsed, or lacks its `${}`."}
_LOOKS_LIKE_A_REFERENCE = ("steps.", "inputs.", "config.", "item.", "$", "{{")


def check(subject: Subject) -> None:
    for _, node in subject.nodes:
        for when in conditions_of(node):
            try:
                tests = list(condition.parse(when).tests())
            except BadSyntax:
                continue  # reported with the other syntax errors
            for test in tests:
                if fault := _fault(test) or _bare_output(test, node):
                    subject.findings.error(span_of(when).narrowed(fault[0]), "condition", fault[1])


def _bare_output(test: condition.Test, node: Node) -> tuple[str, str] | None:
    """A test that reads nothing, and has the name of one of its step's outputs where it should read that."""
    name, outputs = test.left.source, node.outputs if isinstance(node, Reporting) else {}
    if name in outputs and test.left.is_literal and (test.right is None or test.right.is_literal):
        return name, f"`{name}` is only text here; write ${{steps.{node.id}.outputs.{name}}}"
    return None


def _fault(test: condition.Test) -> tuple[str, str] | None:
    literals = [side for side in (test.left, test.right) if side and side.is_literal]
    for side in literals:
        value = side.value(lambda keys: None)
        if side.source.startswith(_LOOKS_LIKE_A_REFERENCE) and not side.source.startswith("$${"):
            return side.source, f"`{side.source}` is only text here; write ${{{side.source.strip('${}')}}}, or quote it"
        if test.sign in condition.ORDERINGS and as_number(value) is None:
            return side.source, f"`{test.sign}` compares numbers, and `{side.source}` is not one"
        if side is test.right and test.sign.endswith("in") and side.items is None:
            return side.source, f"`{test.sign}` needs a list, such as [{side.source}]"
    return None
