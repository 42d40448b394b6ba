"""Go back to a step by a person's wish (`reset`, `redo`, `review`), through all the frames around it."""

from __future__ import annotations

from maestroctl.errors import Refused
from maestroctl.run import branches, moves, rewind
from maestroctl.run.state import DONE, PENDING, RUNNING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.run.sites import Site
    from maestroctl.run.state import State
    from maestroctl.run.transition import Transition

_WHY = "the run was reset"


def refuse_if_ahead(state: State, site: Site) -> None:
    """Only the way that the run has come can be gone back along. Any other step may lie behind a gate."""
    step = state.steps.get(site.path)
    hint = f"`maestroctl status --slug {state.slug}` lists the steps that have run."
    if step is None:
        raise Refused("not_visited", f"`{site.path}` has not run, and reset only goes back", hint)
    for outer in site.outward():
        at_its_cap = outer is site and site.path in state.questions
        if state.steps[outer.path].status == PENDING and not at_its_cap:
            raise Refused("not_visited", f"`{site.path}` has not run since it was last reset", hint)


def go_back(t: Transition, target: Site, told: list[str]) -> None:
    state = t.state
    way = list(target.outward())[::-1]
    for site, inner in zip(way, [*way[1:], None]):
        step = state.steps[site.path]
        if inner is None or step.status != RUNNING:
            rewind.interrupt(t, site.sequence, _WHY)
            since = step.order + (inner is not None)  # a container keeps what it has done so far
            lap = rewind.lap_since(state, site.sequence, since) if step.status != PENDING else []
            rewind.reset(t, site, lap, told)
            frame = state.frames.edit(site.sequence.path)
            frame.status, frame.outputs, frame.reason, frame.aborted = RUNNING, {}, "", False
            frame.cursor, frame.carry = site.node.id, None
            moves.renew_caps(t, site.sequence)
        if inner:
            _reopen(t, site, inner)
    moves.head_for(t, target)
    for site, inner in zip(way, way[1:]):
        if inner.sequence.branch is not None:
            branches.recount(state, site)
            moves.advance_branches(t, site)


def _reopen(t: Transition, site: Site, inner: Site) -> None:
    """Make a container run again. Of a parallel step's other branches, only those that must run again do."""
    state, branch = t.state, inner.sequence.branch
    step = state.steps.edit(site.path)
    if branch is not None:
        state.questions.discard(inner.sequence.path)
        again = set(branches.downstream(state, site, [branch], step.branches))
        if step.status not in (RUNNING, DONE):
            again.update(branches.unfinished(state, site))
        names = [name for name in step.branches if name in again and name != branch]
        rewind.cancel(t, [site.enter(name) for name in names], _WHY)
        branches.afresh(state, site, names)
    step.status, step.outputs, step.reason, step.ended_at, step.chose = RUNNING, {}, "", "", False
