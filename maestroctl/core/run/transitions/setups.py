"""A worktree's `setup`, which is an attempt of the first step that is to work there.

Whether a worktree lacks it is a fact of one machine, so `worktrees.ensure` is asked each time. Other steps that come
there meanwhile get an attempt with no command, and wait. A setup's attempt keeps the counts and the check's position
that its step goes on with.
"""

from __future__ import annotations

from maestroctl.core.run import feedback
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.transitions import moves, results, worktrees
from maestroctl.core.workflow.model import Agent
from maestroctl.syntax.template import Unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Ran
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt
    from maestroctl.core.run.transitions import Transition

_SUBJECT = "the worktree's `setup`"


def ran(t: Transition, location: StepLocation, attempt: Attempt, event: Ran, fault: str | None) -> None:
    """`fault` is what it has left wrong with the worktree. A failure is also that of each step that waits for it."""
    name = attempt.setup or ""
    sharing = [(location_at(t.flow, path), row) for path, row in t.state.attempts.having("setup") if row.setup == name]
    try:
        if event.exit_code:
            raise Unusable(f"{_SUBJECT} {event.fault or f'exited with {event.exit_code}'}")
        if fault:
            raise Unusable(fault)
        t.files.accept_setup(t.state.slug, name, t.state.worktrees[name], attempt.command)
    except Unusable as failure:
        t.state.attempts.discard(location.path)
        for each, row in sharing:
            results.failed(t, each, row, str(failure), log=attempt.claim)
    else:
        for each, _ in sharing:  # its earlier failures are no agent's to mend
            feedback.end(t, each.sequence, lambda item: item.kind == "failure" and item.text.startswith(_SUBJECT))
        go_on(t, location)


def go_on(t: Transition, location: StepLocation) -> None:
    """Replace the step's attempt with the work that it stands for, or with the setup that must come first."""
    attempt = t.state.attempts[location.path]
    if attempt.check is None or not isinstance(location.node, Agent):
        return moves.begin(t, location, attempt)
    try:
        setup = worktrees.plan_setup(t, location)
    except Unusable as fault:
        return moves.fail(t, location, str(fault))
    if setup:
        return moves.open_attempt(t, location, attempt, **setup, check=attempt.check)
    return results.check_from(t, location, location.node, attempt, attempt.check)


def release(t: Transition) -> bool:
    """Let the steps go on that wait for a setup which has passed, or has been cancelled. False if there are none."""
    rows = t.state.attempts.having("setup")
    busy = {row.setup for _, row in rows if row.command}
    idle = sorted((row.order, path) for path, row in rows if row.setup not in busy)
    for _, path in idle:
        go_on(t, location_at(t.flow, path))
    return bool(idle)
