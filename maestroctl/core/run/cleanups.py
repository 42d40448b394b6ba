"""What a state says of `finally`: which clean-ups are due, which are still owed, and which have failed.

A workflow's clean-ups are steps of its own frame. When its work ends, the frame stays running, and keeps in `ending`
the status that it is to have. The same goes for each frame that is stopped while one inside it has clean-ups to run.
"""

from __future__ import annotations

from maestroctl.core.run import policies
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import ROOT, RUNNING
from maestroctl.errors import Refused
from maestroctl.syntax.values import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.state import State
    from maestroctl.core.workflow.model import Flow


def running_around(state: State, location: StepLocation) -> StepLocation | None:
    """The innermost clean-up under way that is this step, or holds it."""
    for outer in location.outward():
        frame = state.frames[outer.sequence.path]
        if outer.is_cleanup and frame.status == RUNNING and frame.cursor == outer.id:
            return outer
    return None


def are_under_way(state: State) -> bool:
    return any(frame.status == RUNNING for _, frame in state.frames.having("ending"))


def lift(flow: Flow, state: State, kind: str | None = None) -> bool:
    """Whether holds of this kind are off, since all they could hold back is clean-ups.

    A clean-up that a policy guards still needs the approved files to be as they were. `stale` is never off, since it
    is only raised for a step that a policy guards, or that binds.
    """
    if kind == "stale" or (kind == "changed" and guarded(flow, state)):
        return False
    if state.frames[ROOT].ending or state.returns:
        return True
    due = (running_around(state, location_at(flow, path)) for path in state.attempts)
    return bool(state.attempts) and all(due)


def guarded(flow: Flow, state: State) -> list[StepLocation]:
    """The steps with an open attempt that are, or lie in, a clean-up that a policy guards."""
    found = []
    for location in (location_at(flow, path) for path in (state.attempts if flow.has_policies else ())):
        way, cleanup = [*location.outward()], running_around(state, location)
        if cleanup and any(policies.is_guarded(step) for step in way if step.path.startswith(cleanup.path)):
            found.append(location)
    return found


def with_failures(state: State, sequence: Sequence, reason: str) -> str:
    """Why a sequence did not succeed, and after that each clean-up in it that has failed."""
    inside = [(path, why) for path, why in state.failed_cleanups.items() if path.startswith(sequence.prefix)]
    failures = [f"the clean-up `{path}` failed: {why}" for path, why in inside if f"clean-up `{path}`" not in reason]
    return "; ".join(filter(None, [reason, clip("; ".join(failures), 2000)]))


def refuse_to_drop(state: State) -> None:
    """Raise Refused if to start over would lose a clean-up that has not run."""
    owing = (path for path, frame in state.frames.having("has_cleanups") if frame.status == RUNNING or path == ROOT)
    if not state.is_over and any(owing):
        hint = f"`maestroctl cancel --slug {state.slug}` stops the run, and serves them. Start over once it has ended."
        raise Refused("cleanups_owed", f"`{state.slug}` has clean-ups (`finally`) that have yet to run", hint)
