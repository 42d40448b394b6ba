"""What may be skipped, by a person at a recovery gate or by `on_fail: skip`."""

from __future__ import annotations

from maestroctl.core.run import policies
from maestroctl.core.run.locations import StepLocation, branch_path
from maestroctl.core.workflow import restrictions


def is_allowed(location: StepLocation, branch: str | None = None) -> bool:
    """No skip may pass unchecked work, or leave out what a policy requires.

    Nor may anybody's word stand in for that of the people whom a gate asks for.
    """
    path = branch_path(location.path, branch) if branch else location.path
    is_checked = getattr(location.node, "check", None) or _spares_a_gate(location, branch)
    return not is_checked and policies.may_skip(location.sequence, path)


def _spares_a_gate(location: StepLocation, branch: str | None) -> bool:
    sequence = location.sequence
    if branch:
        return any(restrictions.gates_in(sequence.flow, location.enter(branch).nodes.values()))
    return restrictions.is_passed_by_skipping(sequence.flow, sequence.nodes, sequence.start, location.node)
