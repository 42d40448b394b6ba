"""What a rule looks at: the flow, walked and parsed once for all rules, and where each reference is read."""

from __future__ import annotations

from functools import cached_property
from typing import Iterator, NamedTuple

from maestroctl.core.workflow.analysis.dataflow import branch_scope, sole_reference
from maestroctl.core.workflow.analysis.trails import Trails
from maestroctl.core.workflow.findings import Findings, Span, span_of
from maestroctl.core.workflow.graph import Phrase, Scope, phrases, scopes
from maestroctl.core.workflow.model import Flow, Node, Subworkflow, Wait, Workflow
from maestroctl.record import Json
from maestroctl.syntax import condition, template
from maestroctl.syntax.condition import Test
from maestroctl.syntax.template import BadSyntax, Reference, references

_VITAL_KEYS = {"artifact", "questions_artifact", "skill", "model", "env", "cwd", "for_each", "isolate", "writes"}
_VITAL_KEYS |= {*Wait.KINDS, "timeout"}


class Use(NamedTuple):
    """One reference. `node` is None for one in a workflow's own keys."""

    scope: Scope
    node: Node | None
    phrase: Phrase
    reference: Reference
    offset: int  # in the phrase
    has_default: bool  # it has one, or is part of a reference that has

    @property
    def span(self) -> Span:
        text, source = self.phrase.text, self.reference.source
        return span_of(text).narrowed(source, text.count(source, 0, self.offset))


def uses_in(scope: Scope, node: Node | None, phrase: Phrase) -> Iterator[Use]:
    offset, found = -1, phrase.references()
    covered = {inner for outer in found if outer.default is not None for inner in references([outer])}
    for reference in found:  # in the order of the text
        offset = phrase.text.find(reference.source, offset + 1)
        while phrase.text.endswith("$", 0, offset) and offset > 0:
            offset = phrase.text.find(reference.source, offset + 1)
        yield Use(scope, node, phrase, reference, offset, reference in covered)


class Subject:
    def __init__(self, flow: Flow, config: dict[str, Json], findings: Findings) -> None:
        self.flow = flow
        self.config = config
        self.findings = findings
        self.scopes = [scope for workflow in flow.workflows.values() for scope in scopes(workflow)]
        self.nodes = [(scope, node) for scope in self.scopes for node in scope.nodes.values()]
        self.uses: list[Use] = []
        self.unknown: set[Reference] = set()  # those that have been reported as naming nothing
        self._trails: dict[int, Trails] = {}
        for scope, node, phrase in self._phrases():
            try:
                self.uses += uses_in(scope, node, phrase)
            except BadSyntax as error:
                findings.error(span_of(phrase.text).narrowed(error.near, error.skip), phrase.language, str(error))

    def trails(self, scope: Scope) -> Trails:
        """The ways through a sequence. Only for a flow whose graphs are sound."""
        if id(scope.nodes) not in self._trails:
            self._trails[id(scope.nodes)] = Trails(scope)
        return self._trails[id(scope.nodes)]

    @cached_property
    def step_uses(self) -> list[Use]:
        """The sound references to steps. Each has at least three names."""
        return [use for use in self.uses if use.reference.names[0] == "steps" and use.reference not in self.unknown]

    @cached_property
    def callers(self) -> dict[Workflow, list[Subworkflow]]:
        """For each workflow but the first, the nodes that call it."""
        found: dict[Workflow, list[Subworkflow]] = {}
        for _, node in self.nodes:
            if isinstance(node, Subworkflow):
                found.setdefault(self.flow.workflows[node.file], []).append(node)
        return found

    def _phrases(self) -> Iterator[tuple[Scope, Node | None, Phrase]]:
        yield from ((self.scopes[0], None, phrase) for phrase in phrases(self.flow.defaults))
        for scope in self.scopes:
            if scope.outer is None:
                yield from ((scope, None, phrase) for phrase in phrases(scope.workflow))
            for node in scope.nodes.values():
                for phrase in phrases(node):
                    items = branch_scope(scope, node, None) if phrase.keys[0] == "isolate" else None
                    yield (items, None, phrase) if items else (scope, node, phrase)


class Place(NamedTuple):
    afterwards: bool = False  # it is read once the step has its own result
    recalls: bool = False  # results that a loop has reset are readable
    vital: bool = False  # a missing value fails the step
    prose: bool = False  # a person or a model reads it
    optional: bool = False  # a missing value is provided for
    test: Test | None = None


def place_of(flow: Flow, use: Use) -> Place:
    return _without_defaults(flow, use)._replace(optional=True) if use.has_default else _without_defaults(flow, use)


def _without_defaults(flow: Flow, use: Use) -> Place:
    keys, node = use.phrase.keys, use.node
    alone = sole_reference(use.phrase.text) is not None
    if use.phrase.language == "condition":
        return _in_a_condition(use)
    if isinstance(node, Subworkflow) and keys[0] == "inputs":
        declared = flow.workflows[node.file].inputs.get(keys[1]) if alone and len(keys) == 2 else None
        optional = declared is not None and declared.default is not None
        return Place(recalls=True, vital=bool(declared and declared.required), optional=optional)
    if keys[0] == "stdin" or (keys[0], *keys[2:3]) == ("check", "stdin"):
        return Place(afterwards=keys[0] == "check", vital=alone and len(keys) == (3 if keys[0] == "check" else 1))
    if keys[0] in ("run", "check"):
        is_an_argument = alone and keys[-1] not in ("run", "0", "exclusive")
        return Place(afterwards=keys[0] == "check", vital=not is_an_argument)
    if keys[0] in (*_VITAL_KEYS, "exclusive") or (keys[0], *keys[2:3]) == ("options", "approves"):
        return Place(vital=True)
    return Place(recalls=node is not None and keys[0] in ("instruction", "inputs", "discuss", "knowledge"), prose=True)


def _in_a_condition(use: Use) -> Place:
    for test in condition.parse(use.phrase.text).tests():
        words = [word for side in (test.left, test.right) if side for word in side.items or [side]]
        if any(use.reference in template.references(word.parts) for word in words):
            asks_if_missing = any(word.is_literal and word.value(template.always(None)) in (None, "") for word in words)
            if use.phrase.keys[0] == "auto":  # if it cannot be decided, a person is asked
                return Place(optional=asks_if_missing)
            return Place(afterwards=True, vital=test.sign in condition.ORDERINGS, optional=asks_if_missing, test=test)
    raise AssertionError(f"{use.reference.source} is in no test")
