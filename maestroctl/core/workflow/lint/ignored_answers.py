"""A gate whose answer changes nothing: two options lead to the same success, and nothing reads which was chosen."""

from __future__ import annotations

import re
from typing import NamedTuple

from maestroctl.core.workflow.analysis.dataflow import last_nodes, producers, sole_reference
from maestroctl.core.workflow.analysis.digraph import Search
from maestroctl.core.workflow.analysis.trails import OPTION, Point
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import END, Agent, Gate, Node, Option, Parallel, Subworkflow

RULES = {"ignored-answer": "A gate's answer changes nothing."}
RULE = "ignored-answer"
_REJECTION = re.compile("reject|den[yi]|declin|refus|veto|cancel|abort|abandon|stop|block|disapprov")
_APPROVAL = re.compile("approv|accept|confirm|proceed")


def check(subject: Subject) -> None:
    gates = [(scope, node) for scope, node in subject.nodes if isinstance(node, Gate)]
    heard = _heard(subject) if gates else set()
    for scope, gate in gates:
        ends = [option.to for option in gate.options.values()]
        may_be_ignored = len(set(ends)) < len(ends) or any(map(_rejects, gate.options.values()))
        if (gate, "choice") in heard or not may_be_ignored:
            continue
        succeeds = subject.trails(scope).distance_to_end
        options = [option for option in gate.options.values() if Point(gate.id, OPTION, option.id) in succeeds]
        for option in options:
            if fault := _Answer(subject, scope, gate, option, heard).fault(options):
                advice = "; to stop here, write `to: abort`" if _rejects(option) or option.id == "no" else ""
                message = f"`{option.id}` {fault}, and nothing reads the choice{advice}"
                subject.findings.warning(span_of(option.id), RULE, message)


def _rejects(option: Option) -> bool:
    return _REJECTION.match(option.id.lower()) is not None


class _Answer(NamedTuple):
    subject: Subject
    scope: Scope
    gate: Gate
    option: Option
    heard: set[tuple[Node, str]]

    def fault(self, options: list[Option]) -> str | None:
        option, scope = self.option, self.scope
        for other in options:
            if other is not option and other.to == option.to and self._repeats(other, options):
                return f"goes on to `{option.to}` just as `{other.id}` does"
            if _rejects(option) and _APPROVAL.match(other.id.lower()) and self._rejoins(other):
                return f"goes on by way of `{option.to}` to `{other.to}`, as `{other.id}` does"
        if _rejects(option) and option.to == END and self._is_nested:
            return f"ends {'its branch' if scope.outer else 'the subworkflow'} as a success, so the run goes on"
        return None

    @property
    def _is_nested(self) -> bool:
        return self.scope.outer is not None or self.scope.workflow in self.subject.callers

    def _repeats(self, other: Option, options: list[Option]) -> bool:
        """Approved files and text that reaches someone are a difference, but do not make a rejection one."""
        says_no = [_rejects(each) or each.id == "no" for each in (self.option, other)]
        if says_no[0] != says_no[1]:
            return says_no[0] and not (self._is_told(self.option) and self._is_told(other))
        is_plain = not (self._is_told(self.option) or self._is_told(other)) and self.option.approves == other.approves
        is_plain = is_plain and not (self.option.is_restricted or other.is_restricted)
        return is_plain and not says_no[0] and options.index(other) < options.index(self.option)

    def _is_told(self, option: Option) -> bool:
        """Whether its typed text is read, or can reach an agent."""
        if option.input is None or (self.gate, option.input) in self.heard or self._is_nested:
            return option.input is not None
        onward = Search([Point(option.to or END)], self.subject.trails(self.scope).forward.get)
        return any(isinstance(self.scope.nodes.get(point.node), (Agent, Parallel, Subworkflow)) for point in onward)

    def _rejoins(self, approval: Option) -> bool:
        """Whether it comes to the step that the approval leads to, with nobody asked again."""
        trails, target = self.subject.trails(self.scope), approval.to or END

        def onward(point: Point) -> list[Point] | None:
            node = self.scope.nodes.get(point.node)
            stops = isinstance(node, Gate) or trails.is_before(point.node, self.gate.id)
            return None if stops else trails.forward.get(point)

        is_ahead = target in self.scope.nodes and trails.is_before(self.gate.id, target) and target != self.option.to
        return is_ahead and Point(target) in Search([Point(self.option.to or END)], onward)


def _heard(subject: Subject) -> set[tuple[Node, str]]:
    """The outputs that are read, other than by a subworkflow that only hands it to its caller."""
    found: set[tuple[Node, str]] = set()
    for use in subject.step_uses:
        names, scope = use.reference.names, use.scope
        holder = scope.holder(names[1])
        hands_on = use.node is None and scope.workflow in subject.callers and sole_reference(use.phrase.text)
        if holder is None or hands_on or names[2] in ("status", "visits"):
            continue
        node = holder.nodes[names[1] or ""]
        sources = producers(subject.flow, scope, use.reference)
        found.update((source.node, source.output) for source in sources)
        if not sources or names[3] == "results":  # all its outputs are read at once
            lasts = (last for inner in holder.inside(node).values() for last in last_nodes(inner))
            found.update((whole, "choice") for whole in (node, *lasts))
    return found
