"""What a rule looks at: the flow, already walked and parsed once for all rules."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator, NamedTuple

from maestroctl.syntax.template import BadSyntax, Reference
from maestroctl.workflow.findings import Findings, Span, span_of
from maestroctl.workflow.graph import Phrase, Scope, phrases, scopes

if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.workflow.model import Flow, Node


class Use(NamedTuple):
    """One reference. `node` is None for one in a workflow's own keys."""

    scope: Scope
    node: Node | None
    phrase: Phrase
    reference: Reference
    offset: int  # in the phrase

    @property
    def span(self) -> Span:
        text, source = self.phrase.text, self.reference.source
        return span_of(text).narrowed(source, text.count(source, 0, self.offset))


def _uses(scope: Scope, node: Node | None, phrase: Phrase) -> Iterator[Use]:
    offset = -1
    for reference in phrase.references():  # in the order of the text
        offset = phrase.text.find(reference.source, offset + 1)
        while phrase.text.endswith("$", 0, offset) and offset > 0:
            offset = phrase.text.find(reference.source, offset + 1)
        yield Use(scope, node, phrase, reference, offset)


class Subject:
    def __init__(self, flow: Flow, config: dict[str, Json], findings: Findings) -> None:
        self.flow = flow
        self.config = config
        self.findings = findings
        self.scopes = [scope for workflow in flow.workflows.values() for scope in scopes(workflow)]
        self.nodes = [(scope, node) for scope in self.scopes for node in scope.nodes.values()]
        self.uses: list[Use] = []
        for scope, node, phrase in self._phrases():
            try:
                self.uses += _uses(scope, node, phrase)
            except BadSyntax as error:
                findings.error(span_of(phrase.text).narrowed(error.near, error.skip), phrase.language, str(error))

    def _phrases(self) -> Iterator[tuple[Scope, Node | None, Phrase]]:
        yield from ((self.scopes[0], None, phrase) for phrase in phrases(self.flow.defaults))
        for scope in self.scopes:
            if scope.outer is None:
                yield from ((scope, None, phrase) for phrase in phrases(scope.workflow))
            for node in scope.nodes.values():
                yield from ((scope, node, phrase) for phrase in phrases(node))
