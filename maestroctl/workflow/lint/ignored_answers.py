"""A gate whose answer changes nothing: two options lead to the same success, and nothing reads which was chosen."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from maestroctl.workflow.dataflow import last_nodes, producers, sole_reference
from maestroctl.workflow.findings import span_of
from maestroctl.workflow.model import END, Gate
from maestroctl.workflow.trails import DONE, OPTION, Point

if TYPE_CHECKING:
    from maestroctl.workflow.lint.subject import Subject
    from maestroctl.workflow.model import Node, Option

RULE = "ignored-answer"
_REJECTION = re.compile(r"(reject|den[yi]|declin|refus|veto|cancel|abort|abandon|stop|block|disapprov|no$|no[-_])")


def check(subject: Subject) -> None:
    gates = [(scope, node) for scope, node in subject.nodes if isinstance(node, Gate)]
    heard = _heard(subject) if gates else set()
    for scope, gate in gates:
        succeeds = subject.trails(scope).distance_to_end
        options = [option for option in gate.options.values() if Point(gate.id, OPTION, option.id) in succeeds]
        is_nested = scope.outer is not None or scope.workflow in subject.callers
        for option in options if gate not in heard and Point(gate.id, DONE) in succeeds else ():
            if twin := next((other for other in options if _only_repeats(option, other, options)), None):
                message = (
                    f"`{option.id}` goes on to `{option.to}` just as `{twin.id}` does, and nothing reads the choice"
                )
                subject.findings.warning(span_of(option.id), RULE, message + _advice(option))
            elif is_nested and option.to == END and _rejects(option):
                around = "its branch" if scope.outer else "the subworkflow"
                message = f"`{option.id}` ends {around} as a success, so the run goes on, and nothing reads the choice"
                subject.findings.warning(span_of(option.id), RULE, message + _advice(option))


def _rejects(option: Option) -> bool:
    return _REJECTION.match(option.id.lower()) is not None


def _advice(option: Option) -> str:
    return "; to stop here, write `to: abort`" if _rejects(option) else ""


def _only_repeats(option: Option, other: Option, options: list[Option]) -> bool:
    """Typed text and approved files are a difference, but do not make a rejection one."""
    if option is other or option.to != other.to:
        return False
    if _rejects(option) != _rejects(other):
        return _rejects(option) and not (option.input and other.input)
    is_plain = not (option.input or other.input) and option.approves == other.approves
    return is_plain and not _rejects(option) and options.index(other) < options.index(option)


def _heard(subject: Subject) -> set[Node]:
    """The nodes whose choice is read, other than by a subworkflow that only hands it to its caller."""
    found: set[Node] = set()
    for use in subject.step_uses:
        names, scope = use.reference.names, use.scope
        holder = scope.holder(names[1])
        hands_on = use.node is None and scope.workflow in subject.callers and sole_reference(use.phrase.text)
        if holder is None or hands_on or names[2] in ("status", "visits"):
            continue
        node = holder.nodes[names[1] or ""]
        sources = producers(subject.flow, scope, use.reference)
        found.update(source.node for source in sources if source.output == "choice")
        if not sources or names[3] == "results":  # all its outputs are read at once
            found.update([node, *(last for inner in holder.inside(node).values() for last in last_nodes(inner))])
    return found
