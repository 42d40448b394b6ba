"""What is decided about clean-ups once every sequence has come to rest. Only a flow with `finally` loads this."""

from __future__ import annotations

from maestroctl.core.run import cleanups
from maestroctl.core.run.locations import Sequence, location_at
from maestroctl.core.run.state import DONE, ROOT, Ending
from maestroctl.core.run.transitions import moves, reopen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.transitions import Transition


def go_on(t: Transition) -> bool:
    """Make one such move. Returns whether there was any."""
    has_moved = _go_back(t) or _begin_the_last(t) or _give_up_what_is_held(t)
    t.run_agenda()
    return has_moved


def _go_back(t: Transition) -> bool:
    """Carry out a reset that has waited for clean-ups."""
    state = t.state
    if not state.returns or cleanups.are_under_way(state):
        return False
    wish, *state.returns = state.returns
    target = location_at(t.flow, wish.step)
    if reopen.is_still_behind(state, target):
        reopen.go_back(t, target, wish.told, renew=wish.renew)
    return True


def _begin_the_last(t: Transition) -> bool:
    """A run that has reached `end` is done only if no hold is raised, and its clean-ups must know that."""
    root = t.state.frames[ROOT]
    is_due = root.status == DONE and root.has_cleanups and not (root.ending or t.state.hold or t.state.is_over)
    if is_due:
        moves.end_early(t, Sequence.root(t.flow), Ending(status=DONE))
    return is_due


def _give_up_what_is_held(t: Transition) -> bool:
    """A clean-up may not run on results that no longer stand, and those after it do not wait for a person."""
    state, hold = t.state, t.state.hold
    if hold is None or hold.kind not in ("changed", "stale") or not cleanups.lift(t.flow, state):
        return False
    relying = (location_at(t.flow, path) for path, _ in state.attempts.having("relying"))
    for location in cleanups.guarded(t.flow, state) if hold.kind == "changed" else relying:
        if cleanup := cleanups.running_around(state, location):
            state.hold = None
            moves.give_up(t, cleanup, hold.reason)
            return True
    return False
