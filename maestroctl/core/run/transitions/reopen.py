"""Go back to a step by a person's wish (`reset`, `redo`, `review`), through all the frames around it.

Each frame on the way is rewound and left pending with its cursor set. `moves.resume` takes it from there, as it does
for any branch whose turn has come, so `max_parallel` and `depends_on` hold here too.
"""

from __future__ import annotations

from maestroctl.core.run import cleanups, node_types
from maestroctl.core.run.state import CANCELLED, DONE, PENDING, RUNNING, Return
from maestroctl.core.run.transitions import branches, moves, rewind
from maestroctl.core.workflow.model import Parallel
from maestroctl.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import State
    from maestroctl.core.run.transitions import Transition

_WHY = "the run was reset"


def reset_to(t: Transition, location: StepLocation) -> None:
    """Take the run back to a step that it has come through."""
    _refuse_if_ahead(t.state, location)
    if location.node.HAS_OWN_MOVES:
        node_types.named(location.node.type).forget(t, location)
    go_back(t, location, [], renew=True)


def _refuse_if_ahead(state: State, location: StepLocation) -> None:
    """Refuse a reset to a step that does not lie behind the run.

    Only the way that the run has come can be gone back along. Any other step may lie behind a gate.
    """
    hint = f"`maestroctl status --slug {state.slug}` lists the steps that have run."
    if location.path not in state.steps:
        raise Refused("not_visited", f"`{location.path}` has not run, and reset only goes back", hint)
    for outer in location.outward():
        at_its_cap = outer is location and location.path in state.questions
        if state.steps[outer.path].status == PENDING and not at_its_cap:
            raise Refused("not_visited", f"`{location.path}` has not run since it was last reset", hint)


def is_still_behind(state: State, target: StepLocation) -> bool:
    """Whether a reset that has waited for clean-ups still only goes back. Another may have gone further meanwhile."""
    _, *holders = target.outward()
    frame, step = state.frames.get(target.sequence.path), state.steps.get(target.path)
    if frame is None or any(state.steps[holder.path].status == PENDING for holder in holders):
        return False
    return step is not None and (step.status != PENDING or target.id == frame.cursor)


def _waits_for_cleanups(t: Transition, way: list[StepLocation]) -> bool:
    """Stop the work that going back will undo, so that its clean-ups can read its results before they are reset."""
    state = t.state
    for location, inner in zip(way, [*way[1:], None]):
        frame, step = state.frames[location.sequence.path], state.steps.get(location.path)
        if frame.status == RUNNING and frame.ending:
            break
        if inner is None or step is None or not step.status == frame.status == RUNNING:
            moves.clean_up(t, rewind.interrupt(t, location.sequence, _WHY))
            break
        if step.stopping:
            break
        if inner.sequence.branch is not None:
            names = branches.downstream(state, location, [inner.sequence.branch], step.branches)
            begun = [name for name in names if branches.frame_of(state, location, name).status == RUNNING]
            moves.clean_up(t, rewind.cancel(t, [location.enter(name) for name in begun], _WHY))
            state.steps.edit(location.path).running = rewind.count_running(state, location)
    return cleanups.are_under_way(state)


def go_back(t: Transition, target: StepLocation, told: list[str], *, renew: bool) -> None:
    """Rewind the run to a step. With `renew`, the caps of each sequence that is rewound start afresh."""
    state = t.state
    way = list(target.outward())[::-1]
    if t.flow.has_cleanups and _waits_for_cleanups(t, way):
        state.returns = [*state.returns, Return(step=target.path, told=told, renew=renew)]
        return
    rewound = []
    for location, inner in zip(way, [*way[1:], None]):
        if (
            inner is None
            or not state.steps[location.path].status == state.frames[location.sequence.path].status == RUNNING
        ):
            lap = _rewind(t, location, told, keep_it=inner is not None)
            rewound.append(location.sequence)
            if renew:
                moves.renew_caps(t, location.sequence)
            else:
                for undone in lap:  # or a cap would send the run round the very step that is to be done again
                    moves.allow_visits(t, undone, 1)
        if inner:
            _reopen(t, location, inner.sequence.branch)
    top = rewound[0]
    if top.owner and state.frames[top.path].status == PENDING:
        moves.advance_branches(t, top.owner, recount=True)
    else:
        moves.resume(t, top)


def _rewind(t: Transition, location: StepLocation, told: list[str], keep_it: bool) -> list[StepLocation]:
    """Reset what ran after the step, and the step too, unless it is a container that keeps what it has done.

    Returns the steps that were reset.
    """
    state, sequence = t.state, location.sequence
    rewind.interrupt(t, sequence, _WHY)
    lap = {}
    if location.node.id == sequence.start and not keep_it:  # after a rebase, it may never have run
        lap = rewind.lap_since(state, sequence, 0)
    elif (step := state.steps[location.path]).status != PENDING:
        lap = rewind.lap_since(state, sequence, step.order + keep_it)
    rewind.reset(t, location, lap, told)
    frame = state.frames.edit(sequence.path)
    frame.status = RUNNING if frame.status == RUNNING else PENDING
    frame.cursor, frame.carry, frame.outputs, frame.reason, frame.aborted = location.node.id, None, {}, "", False
    frame.ending = frame.ending if location.is_cleanup else None
    return [*map(sequence.location, lap)]


def _reopen(t: Transition, location: StepLocation, branch: str | None) -> None:
    """Make a container run again. Of a parallel step's other branches, those that its join may still need do too."""
    state = t.state
    step = state.steps.edit(location.path)
    if branch is not None:
        state.questions.discard(location.enter(branch).path)
        again = set(branches.downstream(state, location, [branch], step.branches))
        if step.status == DONE:
            again.update(name for name in step.branches if branches.frame_of(state, location, name).status == CANCELLED)
        elif step.status != RUNNING:
            again.update(branches.unfinished(state, location))
        names = [name for name in step.branches if name in again and name != branch]
        rewind.cancel(t, [location.enter(name) for name in names], _WHY)
        branches.afresh(state, location, names)
        if names and branches.frame_of(state, location, branch).status == RUNNING:
            assert isinstance(location.node, Parallel)
            branches.recount(
                state, location, location.node
            )  # a classic ledger can have them run beside what they depend on
        for name in names:
            t.record("redo", location.enter(name).path, to=location.enter(branch).path)
    rewind.set_aside(state, step)
    step.status, step.ended_at = RUNNING, ""
