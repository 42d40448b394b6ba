"""Autopilot answers a gate or an interview where the workflow and the mode let it. In any doubt a person is asked.

It looks at each attempt once, before anyone has been asked, and never while the run is held back. It renews no cap.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.core.run import policies
from maestroctl.core.run.locations import site_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.transitions import choices, interviews
from maestroctl.core.workflow.model import AUTOPILOT, Gate, Interview
from maestroctl.errors import Refused
from maestroctl.syntax import condition
from maestroctl.syntax.template import Unusable

if TYPE_CHECKING:
    from maestroctl.core.run.locations import Site
    from maestroctl.core.run.transitions import Transition


def answer_one(t: Transition) -> bool:
    """Whether it did."""
    state = t.state
    for _, path in sorted((attempt.order, path) for path, attempt in state.attempts.items() if attempt.unasked):
        attempt = state.attempts.edit(path)
        attempt.unasked = False
        site = site_at(t.flow, path)
        if attempt.option is None and _may_answer(t, site) and _answer(t, site):
            t.run_agenda()
            return True
    return False


def _may_answer(t: Transition, site: Site) -> bool:
    node = site.node
    if not isinstance(node, (Gate, Interview)) or node.auto is None or t.state.mode not in node.auto.modes:
        return False
    if isinstance(node, Gate) and policies.is_required(site):
        return False
    try:
        return all(condition.parse(when).holds(Values(t.state, site.sequence)) for when in node.auto.when)
    except Unusable:
        return False


def _answer(t: Transition, site: Site) -> bool:
    node = site.node
    if not isinstance(node, Gate):
        t.record("auto", site.path)
        interviews.assume_all(t, site, t.state.attempts[site.path])
        return True
    assert node.auto
    option = node.options[node.auto.option]
    try:
        approved = choices.approved_files(t, site, option)
    except Refused:
        return False
    t.record("auto", site.path, option=option.id)
    choices.settle_rounds(t, site, option)
    choices.take(t, site, option, approved, AUTOPILOT)
    return True
