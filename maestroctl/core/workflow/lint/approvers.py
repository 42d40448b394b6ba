"""An option that nobody could ever choose, or whose restriction is for nothing."""

from __future__ import annotations

import re
from typing import Iterator

from maestroctl.core.workflow import restrictions
from maestroctl.core.workflow.findings import Span, span_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import ABORT, Gate, Option
from maestroctl.syntax.values import show
from maestroctl.wording import counted

RULES = {
    "approvers": "An option's `approvers`, `quorum` or `via` can never be met.",
    "side-door": "Anybody can get where a restricted option leads, by another way out of its gate.",
}
_ADDRESS = re.compile(r"[^\s@<>,;*?]+@[^\s@<>,;*?]+")


def check(subject: Subject) -> None:
    findings = subject.findings
    uses = [use for use in subject.uses if use.phrase.keys[:3:2] == ("options", "approvers")]
    for use in uses:
        if use.reference.names[0] != "config":
            message = "`approvers` may read only `config`, since an agent gives a run its inputs and outputs"
            findings.error(use.span, "approvers", message)
    unknown = {use.node for use in uses if use.reference.names[0] != "config" or use.reference in subject.unknown}
    for _, gate in subject.nodes:
        if isinstance(gate, Gate) and restrictions.is_restricted(gate) and gate not in unknown:
            for at, message in _faults(subject, gate):
                findings.error(at, "approvers", message)
            _check_side_doors(subject, gate)


def _faults(subject: Subject, gate: Gate) -> Iterator[tuple[Span, str]]:
    if gate.auto:
        yield span_of(gate, "auto"), "autopilot never answers a gate that has `approvers`, `quorum` or `via`"
    for option in gate.options.values():
        if option.approvers:
            yield from _list_faults(option, restrictions.approvers(option, subject.config))


def _list_faults(option: Option, named: list[str]) -> Iterator[tuple[Span, str]]:
    strays = [name for name in named if not _ADDRESS.fullmatch(name)]
    for name in strays:
        yield span_of(option, "approvers"), f"an approver is one address, as in git's `user.email`, not {show(name)}"
    if not named:
        yield span_of(option, "approvers"), f"`approvers` names nobody, so `{option.id}` can never be chosen"
    elif len(named) < option.quorum and not strays:
        message = f"`quorum` is {option.quorum}, and `{option.id}` has only {counted(len(named), 'approver')}"
        yield span_of(option, "quorum"), message


def _check_side_doors(subject: Subject, gate: Gate) -> None:
    guarded = {option.to: option.id for option in gate.options.values() if option.is_restricted and option.to}
    for option in gate.options.values():
        if not option.is_restricted and option.to in guarded:
            message = f"anybody can choose `{option.id}`, which leads to `{option.to}` as `{guarded[option.to]}` does"
            subject.findings.warning(span_of(option, "to"), "side-door", message)
    if gate.on_timeout in guarded and gate.on_timeout != ABORT:
        message = f"with no answer at all, the run goes to `{gate.on_timeout}` as by `{guarded[gate.on_timeout]}`"
        subject.findings.warning(span_of(gate, "on_timeout"), "side-door", message)
