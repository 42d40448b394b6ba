"""Autopilot answers a gate or an interview where the workflow and the mode let it. In any doubt a person is asked.

It looks at each attempt once, before anyone has been asked, and never while the run is held back. It renews no cap.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.core.run import node_types, policies, votes
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import UNASKED
from maestroctl.core.run.transitions import choices, moves
from maestroctl.core.workflow.model import AUTOPILOT, Auto, Gate
from maestroctl.core.workflow.restrictions import is_restricted
from maestroctl.errors import Refused
from maestroctl.syntax import condition
from maestroctl.syntax.template import Unusable

if TYPE_CHECKING:
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.transitions import Transition


def answer_one(t: Transition) -> bool:
    """Answer the first attempt that autopilot may. Returns whether there was one."""
    state = t.state
    for path, _ in state.attempts.ranked(UNASKED):
        attempt = state.attempts.edit(path)
        attempt.unasked = False
        location = location_at(t.flow, path)
        if attempt.option is None and _may_answer(t, location) and _answer(t, location):
            t.run_agenda()
            return True
    if t.share_out_slots():  # what it has left to people
        t.run_agenda()
        return True
    return False


def _may_answer(t: Transition, location: StepLocation) -> bool:
    node = location.node
    auto: Auto | None = getattr(node, "auto", None)
    if auto is None or t.state.mode not in auto.modes:
        return False
    if isinstance(node, Gate) and (is_restricted(node) or policies.is_required(location)):
        return False
    try:
        return all(condition.parse(when).holds(Values(t.state, location.sequence)) for when in auto.when)
    except Unusable:
        return False


def _answer(t: Transition, location: StepLocation) -> bool:
    node = location.node
    if not isinstance(node, Gate):
        t.record("auto", location.path)
        moves.carry_on(t, location, node_types.named(node.type).assume(t, location, t.state.attempts[location.path]))
        return True
    assert node.auto
    option = node.options[node.auto.option]
    try:
        approved = votes.Ballot(t.state, location, option, t.files).files
    except Refused:
        return False
    t.record("auto", location.path, option=option.id)
    choices.settle_rounds(t, location, option)
    choices.take(t, location, option, approved, AUTOPILOT)
    return True
