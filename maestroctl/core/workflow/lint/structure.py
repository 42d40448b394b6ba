"""Keys that are each well formed, and do not go together."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.workflow.analysis.dataflow import sole_reference
from maestroctl.core.workflow.findings import Span, span_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import (
    ABORT,
    ASK,
    END,
    MAX_ITEMS,
    MAX_QUESTIONS,
    Gate,
    Interview,
    Node,
    Parallel,
    Routed,
    Wait,
    Work,
)
from maestroctl.core.workflow.read import UNKNOWN_KEY, is_misread, was_written
from maestroctl.errors import did_you_mean

RULES = {"structure": "Keys do not go together."}


def check(subject: Subject) -> None:
    for scope, node in subject.nodes:
        for at, message in _faults(node):
            subject.findings.error(at, "structure", message)
        for key in ("on_fail", "on_exhausted") if ASK in scope.nodes else ():
            if was_written(node, key) and getattr(node, key, None) == ASK:
                message = f"`{key}: ask` asks a person, and cannot lead to the node `ask`; rename that node"
                subject.findings.error(span_of(node, key), "structure", message)


def _faults(node: Node) -> Iterator[tuple[Span, str]]:
    if node.id in (END, ABORT):
        yield span_of(node.id), f"`{node.id}` is a target of its own, and cannot be a node's id"
    if isinstance(node, Routed):
        yield from _route_faults(node)
    if isinstance(node, Gate):
        yield from _option_faults(node)
        yield from _auto_faults(node)
    if isinstance(node, (Gate, Wait)):
        yield from _timeout_faults(node)
    if isinstance(node, Wait):
        yield from _wait_faults(node)
    if isinstance(node, Work) and node.retry_delay and not node.retries and not is_misread(node, "retries"):
        yield span_of(node, "retry_delay"), "`retry_delay` needs `retries`: no attempt would come after it"
    if isinstance(node, Interview):
        yield from _interview_faults(node)
    if isinstance(node, Parallel):
        yield from _parallel_faults(node)
        yield from _join_faults(node)


def _route_faults(node: Routed) -> Iterator[tuple[Span, str]]:
    if node.next and node.routes:
        yield span_of(node, "next"), "a node has `next` or `routes`, not both; make this the last route"
    for route in node.routes:
        if route is node.routes[-1] and route.when:
            yield span_of(route, "when"), "the last route must have no `when`; add one such as `{to: end}`"
        elif route is not node.routes[-1] and not route.when and not is_misread(route, "when", UNKNOWN_KEY):
            yield span_of(route), "only the last route may have no `when`: those after this one are never tried"


def _option_faults(gate: Gate) -> Iterator[tuple[Span, str]]:
    for option in (gate.options or {}).values():
        if option.pause and option.to:
            yield span_of(option, "to"), "an option that pauses has no `to`: the gate is asked again on resume"
        if option.pause and option.approves:
            yield span_of(option, "approves"), "an option that pauses decides nothing, so it cannot approve files"
        if not option.pause and not option.to and not is_misread(option, "to", "pause", UNKNOWN_KEY):
            yield span_of(option), f"the option `{option.id}` needs `to`, or `pause: true`"
        if option.input in ("choice", "by", "true", "false"):
            message = f"`input` names the output that keeps the text, such as `feedback`; it cannot be `{option.input}`"
            yield span_of(option, "input"), message


def _auto_faults(gate: Gate) -> Iterator[tuple[Span, str]]:
    if gate.auto and gate.auto.option and not is_misread(gate, "options"):
        name, option = gate.auto.option, gate.options.get(gate.auto.option)
        if option is None:
            yield span_of(name), f"`{gate.id}` has no option `{name}`{did_you_mean(name, gate.options)}"
        elif option.input or option.pause:
            does = "pauses" if option.pause else "asks for text"
            yield span_of(name), f"autopilot cannot choose `{name}`, which {does}"


def _timeout_faults(node: Gate | Wait) -> Iterator[tuple[Span, str]]:
    if is_misread(node, "timeout", "on_timeout", UNKNOWN_KEY):
        return
    if node.on_timeout and not node.timeout:
        yield span_of(node, "on_timeout"), "`on_timeout` needs `timeout`"
    elif isinstance(node, Gate) and node.timeout and not node.on_timeout:
        yield span_of(node, "timeout"), "a gate's `timeout` needs `on_timeout`, such as `abort`"


def _wait_faults(node: Wait) -> Iterator[tuple[Span, str]]:
    if is_misread(node, *Wait.KINDS, UNKNOWN_KEY):
        return
    if sum(bool(getattr(node, key)) for key in Wait.KINDS) != 1:
        yield span_of(node), "a wait needs exactly one of `for`, `until`, `signal` and `runs`"
    elif node.duration and node.timeout:
        yield span_of(node, "timeout"), "a wait with `for` ends by itself, and takes no `timeout`"
    elif node.outputs and (node.duration or node.runs):
        yield span_of(node, "outputs"), "only a signal or an `until` command can report `outputs`"


def _interview_faults(node: Interview) -> Iterator[tuple[Span, str]]:
    if bool(node.sections) == bool(node.questions_artifact) and not is_misread(node, "sections", "questions_artifact"):
        yield span_of(node), "an interview needs either `sections` or `questions_artifact`"
    elif len(node.sections) > MAX_QUESTIONS:
        yield span_of(node, "sections"), f"an interview takes at most {MAX_QUESTIONS} questions"
    elif node.artifact and node.artifact == node.questions_artifact:
        yield span_of(node.artifact), "the engine writes `artifact`, so it cannot also be the queue of questions"


def _join_faults(node: Parallel) -> Iterator[tuple[Span, str]]:
    listed = node.branches or (node.for_each if isinstance(node.for_each, list) else None)
    if node.join.isdecimal() and listed and int(node.join) > len(listed) and not is_misread(node, "branches"):
        yield span_of(node, "join"), f"`join` waits for {node.join} successes, and `{node.id}` has only {len(listed):,}"
    is_lenient = node.join == "settled" or node.join.isdecimal()
    if is_lenient and was_written(node, "on_branch_fail") and node.on_branch_fail == "fail_all":
        yield span_of(node, "on_branch_fail"), f"`join: {node.join}` outlasts a failed branch, and `fail_all` does not"


def _parallel_faults(node: Parallel) -> Iterator[tuple[Span, str]]:
    keys = [key for key in ("branches", "for_each", "steps") if was_written(node, key)]
    given = bool(node.branches or (node.steps and node.for_each is not None))
    if keys not in (["branches"], ["for_each", "steps"]) or not (given or is_misread(node, *keys)):
        yield span_of(node), "a parallel node needs either `branches`, or `for_each` with `steps`"
    elif isinstance(node.for_each, list):
        if len(node.for_each) > MAX_ITEMS:
            yield span_of(node, "for_each"), f"`for_each` takes at most {MAX_ITEMS:,} items"
    elif node.for_each is not None and not sole_reference(node.for_each):
        yield span_of(node, "for_each"), "`for_each` must be a list, or exactly one reference to a list"
