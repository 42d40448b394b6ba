"""A value that does not fit its declaration: an enum, a default, or the inputs that a subworkflow is given."""

from __future__ import annotations

import re

from maestroctl.core.workflow.findings import Findings, span_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Input, Output, Reporting, Subworkflow, Workflow
from maestroctl.core.workflow.read import is_misread
from maestroctl.core.workflow.types import clean_input, conform
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text

RULES = {"subworkflow-input": "A subworkflow lacks, needs or cannot take an input."}
RULE = "subworkflow-input"


def check(subject: Subject) -> None:
    for workflow in subject.flow.workflows.values():
        for name, declared in workflow.inputs.items():
            _check_enum(subject, declared)
            _check_default(subject, name, declared)
            _check_patterns(subject, declared)
    for _, node in subject.nodes:
        for output in node.outputs.values() if isinstance(node, Reporting) else ():
            _check_enum(subject, output)
        if isinstance(node, Subworkflow) and (child := subject.flow.workflows.get(node.file)):
            _check_call(subject.findings, node, child)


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


def _check_patterns(subject: Subject, declared: Input) -> None:
    for key in ("words", "not_words", "sentences"):
        try:
            re.compile(getattr(declared, key))
        except (re.error, OverflowError, RecursionError) as fault:
            subject.findings.error(span_of(declared, key), "type", f"`{key}` is no regular expression: {fault}")


def _check_call(findings: Findings, node: Subworkflow, child: Workflow) -> None:
    """Report the inputs that a subworkflow does not have, cannot take, or needs and is not given."""
    if is_misread(node, "inputs") or is_misread(child, "inputs"):
        return
    for name, value in node.inputs.items():
        if name not in child.inputs:
            if name != "slug":
                advice = findings.suggestion(name, child.inputs)
                findings.error(span_of(name), RULE, f"`{node.workflow}` has no input `{name}`{advice}")
        elif value is not None and "${" not in as_text(value):
            try:
                clean_input(name, child.inputs[name], value)
            except Unusable as fault:
                findings.error(span_of(name), RULE, str(fault))
    for name, declared in child.inputs.items():
        if declared.required and declared.default is None and node.inputs.get(name) is None:
            findings.error(span_of(node, "workflow"), RULE, f"`{node.workflow}` needs the input `{name}`")
