"""An enum or a default that does not fit the type declared beside it."""

from __future__ import annotations

from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Input, Output, Work
from maestroctl.core.workflow.read import is_misread
from maestroctl.core.workflow.types import clean_input, conform
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text


def check(subject: Subject) -> None:
    for workflow in subject.flow.workflows.values():
        for name, declared in workflow.inputs.items():
            _check_enum(subject, declared)
            _check_default(subject, name, declared)
    for _, node in subject.nodes:
        for output in node.outputs.values() if isinstance(node, Work) else ():
            _check_enum(subject, output)


def _check_enum(subject: Subject, declared: Input | Output) -> None:
    try:
        for value in declared.enum:
            conform(value, None if declared.type == "list" else declared.type, [], "each value of this `enum`")
    except Unusable as fault:
        subject.findings.error(span_of(declared, "enum"), "type", str(fault))


def _check_default(subject: Subject, name: str, declared: Input) -> None:
    if declared.default is None or "${" in as_text(declared.default) or is_misread(declared, "type"):
        return
    try:
        clean_input(name, declared, declared.default)
    except Unusable as fault:
        subject.findings.error(span_of(declared, "default"), "type", f"bad default: {fault}")
