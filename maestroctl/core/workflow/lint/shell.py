"""Free text in a shell's command text, where it would be run as code, and characters that a shell misreads."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.workflow.analysis.dataflow import Producer, producers
from maestroctl.core.workflow.commands import commands_of, lookalike_in, shell_text
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Flow, Gate, Reporting, given_outputs
from maestroctl.core.workflow.types import output_type
from maestroctl.syntax import about_lookalike, template

RULES = {
    "shell-text": "Free text stands in a shell's command.",
    "shell-lookalike": "A shell's command has a curly quote or a non-breaking space.",
}
_TAME = ("number", "boolean")


def check(subject: Subject) -> None:
    for scope, node in subject.nodes:
        for text in filter(None, (shell_text(each.run) for each in commands_of(node) if each.run)):
            if char := lookalike_in(text):
                subject.findings.warning(span_of(text).narrowed(char), "shell-lookalike", about_lookalike(char))
            try:
                inserted = list(_inserted(template.parse(text)))
            except template.BadSyntax:
                continue  # reported with the other syntax errors
            for reference in inserted:
                if not _is_tame(subject.flow, scope, reference):
                    message = (
                        f"{reference.source} is free text, and the shell would run it as code; "
                        'pass it through `env` and write "$NAME", or as an argument'
                    )
                    subject.findings.error(span_of(text).narrowed(reference.source), "shell-text", message)


def _inserted(parts: template.Parts) -> Iterator[template.Reference]:
    """The references whose values reach the text. One that only picks a key does not."""
    for part in parts:
        if isinstance(part, template.Reference):
            yield part
            yield from _inserted(part.default or [])


def _is_tame(flow: Flow, scope: Scope, reference: template.Reference) -> bool:
    kind, *rest = reference.names
    if kind == "inputs" and rest and rest[0]:
        declared = scope.workflow.inputs.get(rest[0])
        return declared is None or declared.type in _TAME or bool(declared.enum)  # the slug, or reported as unknown
    if reference.names[-2:-1] == ["worktree"] and "outputs" not in rest and kind in ("worktree", "steps"):
        return rest[-1] in ("commit", "base")
    if kind == "steps":
        if rest[1:] in (["status"], ["visits"]) or (rest[1:2], rest[3:]) == (["branches"], ["status"]):
            return True
        sources = producers(flow, scope, reference)
        return bool(sources) and all(map(_gives_tame, sources))
    if kind == "run":
        return rest[:1] not in (["reason"], [None])  # a reason quotes workers and people, and a computed key may be it
    return kind not in ("inputs", "item", "memory", "worktree")


def _gives_tame(producer: Producer) -> bool:
    node, name = producer.node, producer.output
    if isinstance(node, Gate):
        return name in ("choice", "by")
    if name in (given := given_outputs(node)):
        return given[name] in _TAME
    if not isinstance(node, Reporting) or name not in node.outputs:
        return False
    return bool(node.outputs[name].enum) or output_type(node, name) in _TAME
