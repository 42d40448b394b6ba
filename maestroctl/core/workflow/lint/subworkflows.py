"""Inputs that a subworkflow does not have, needs and is not given, or cannot take."""

from __future__ import annotations

from maestroctl.core.workflow.findings import Findings, span_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Subworkflow, Workflow
from maestroctl.core.workflow.read import is_misread
from maestroctl.core.workflow.types import clean_input
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text

RULES = {"subworkflow-input": "A subworkflow lacks, needs or cannot take an input."}
RULE = "subworkflow-input"


def check(subject: Subject) -> None:
    for _, node in subject.nodes:
        if isinstance(node, Subworkflow) and (child := subject.flow.workflows.get(node.file)):
            if is_misread(node, "inputs") or is_misread(child, "inputs"):
                continue
            _check_given(subject.findings, node, child)
            _check_required(subject.findings, node, child)


def _check_given(findings: Findings, node: Subworkflow, child: Workflow) -> None:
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


def _check_required(findings: Findings, node: Subworkflow, child: Workflow) -> None:
    for name, declared in child.inputs.items():
        if declared.required and declared.default is None and node.inputs.get(name) is None:
            findings.error(span_of(node, "workflow"), RULE, f"`{node.workflow}` needs the input `{name}`")
