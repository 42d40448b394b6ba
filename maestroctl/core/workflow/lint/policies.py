"""A policy that names no step or option, or that some path breaks."""

from __future__ import annotations

from maestroctl.core.workflow.analysis.proof import Level, counterexample
from maestroctl.core.workflow.analysis.trails import in_words
from maestroctl.core.workflow.findings import Span, span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Gate, Parallel, Subworkflow, Workflow, split_branch

RULES = {"policy": "A policy is malformed, or some path breaks it."}
RULE = "policy"
MAX_DEPTH = 100


class _Malformed(Exception):
    def __init__(self, at: Span, message: str) -> None:
        super().__init__(message)
        self.at = at


def check(subject: Subject) -> None:
    for workflow in subject.flow.workflows.values():
        for policy in workflow.policies:
            for requirement in policy.requires:
                try:
                    _prove(subject, workflow, policy.step, requirement)
                except _Malformed as fault:
                    subject.findings.error(fault.at, RULE, str(fault))


def _prove(subject: Subject, workflow: Workflow, step: str, requirement: str) -> None:
    at = span_of(requirement)
    path, dot, option = requirement.partition(".")
    guarded, required = _levels(subject, workflow, step, span_of(step)), _levels(subject, workflow, path, at)
    if dot:
        _check_option(subject, required[-1], option, at)
    if isinstance(node := required[-1].node, Parallel) and node.join == "settled":
        raise _Malformed(at, f"`{path}` has `join: settled`, so it succeeds even if no branch does, and proves nothing")
    if isinstance(gate := required[-1].node, Gate) and gate.auto:
        message = f"a policy requires a person's choice at `{gate.id}`, so autopilot never answers it"
        subject.findings.warning(span_of(gate, "auto"), RULE, message)
    if way := counterexample(subject.flow, workflow.policies, guarded, required, option if dot else None):
        subject.findings.error(at, RULE, f"`{step}` can be reached without `{requirement}`: {in_words(way)}")


def _check_option(subject: Subject, level: Level, option: str, at: Span) -> None:
    gate = level.node
    if not isinstance(gate, Gate):
        raise _Malformed(at, f"`{gate.id}` is no gate, so it has no option `{option}`; to require its success, name it")
    if option not in gate.options:
        raise _Malformed(at, f"`{gate.id}` has no option `{option}`{subject.findings.suggestion(option, gate.options)}")
    if gate.options[option].pause:
        raise _Malformed(at, f"`{option}` only pauses the run, so it is never a choice that stands")


def _levels(subject: Subject, workflow: Workflow, path: str, at: Span) -> list[Level]:
    """A branch is written `par[branch]/a`, and every item of a `for_each` as `par/a`."""
    scope, prefix, branch = Scope.of(workflow), "", None
    levels: list[Level] = []
    if path.count("/") >= MAX_DEPTH:
        raise _Malformed(at, f"a policy's path has at most {MAX_DEPTH} parts")
    for part in path.split("/"):
        if levels:
            scope = _inside(subject, levels[-1], branch, at)
        node_id, branch = split_branch(part)
        if not scope.outer and node_id in scope.workflow.cleanups:
            scope = scope.cleanups() or scope
        if node_id not in scope.nodes:
            advice = subject.findings.suggestion(node_id, scope.nodes)
            raise _Malformed(at, f"there is no step `{prefix}{node_id}`{advice}")
        levels.append(Level(scope, subject.trails(scope), scope.nodes[node_id], prefix))
        prefix += part + "/"
    if branch is not None:
        raise _Malformed(at, f"`{path}` is a branch; name a step in it, as in `{path}/STEP`")
    return levels


def _inside(subject: Subject, level: Level, branch: str | None, at: Span) -> Scope:
    node = level.node
    inner = level.scope.inside(node)
    if isinstance(node, Subworkflow):
        inner = {None: Scope.of(subject.flow.workflows[node.file])}
    if branch not in inner:
        ways = " or ".join(f"`{node.id}/STEP`" if name is None else f"`{node.id}[{name}]/STEP`" for name in inner)
        raise _Malformed(at, f"a path into `{node.id}` is written {ways}" if ways else f"`{node.id}` holds no steps")
    return inner[branch]
