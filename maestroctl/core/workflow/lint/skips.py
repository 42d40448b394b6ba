"""`on_fail: skip` on a step that no person may skip either.

A policy of a file that calls this one is not looked at here. The engine heeds it, and asks a person instead.
"""

from __future__ import annotations

from maestroctl.core.workflow import restrictions
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Flow, Routed
from maestroctl.core.workflow.requirements import forbids_skipping

RULES = {"bad-skip": "`on_fail: skip` would pass a check, a restricted gate or what a policy requires."}


def check(subject: Subject) -> None:
    for scope, node in subject.nodes:
        if isinstance(node, Routed) and node.skips and (lost := _what_is_passed(subject.flow, scope, node)):
            message = f"to skip `{node.id}` would pass {lost}; send its failure to `ask`, or to a step that mends it"
            subject.findings.error(span_of(node, "on_fail"), "bad-skip", message)


def _what_is_passed(flow: Flow, scope: Scope, node: Routed) -> str | None:
    if getattr(node, "check", None):
        return "work that its `check` has not accepted"
    if restrictions.is_passed_by_skipping(flow, scope.nodes, scope.start, node):
        return "a gate that has `approvers`, `quorum` or `via`"
    parts = [node.id]
    for inner in scope.outward():
        if inner.owner:
            names = (name for name, branch in inner.owner.branches.items() if branch.steps is inner.nodes)
            parts.insert(0, f"{inner.owner.id}[{next(names, '*')}]")
    policy = next((policy for policy in scope.workflow.policies if forbids_skipping(policy, parts)), None)
    return f"what the policy of `{policy.step}` requires" if policy else None
