"""`max_parallel` counts the branches at work. One that only waits for people rests, and another starts in its place.

When its answer leads to more work, it returns. That work is opened as ever, but is not served until the branch has a
slot again, for which it comes before those that have not started.
"""

from __future__ import annotations

from maestroctl.core.run.locations import branch_path, location_at
from maestroctl.core.run.state import NOT_FOR_PEOPLE, RUNNING, WANTS
from maestroctl.core.run.table import ALL
from maestroctl.core.run.transitions import moves
from maestroctl.core.workflow.model import Parallel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run.state import Attempt, State
    from maestroctl.core.run.transitions import Transition

_WORK = {"worker", "script"}


def share_out(t: Transition) -> bool:
    """Bring the slots up to date, once all has come to rest. Returns whether a branch may have started."""
    state = t.state
    paths = {path for name in ("queue", "resting", "returning") for path, _ in state.steps.having(name)}
    advanced = ""
    for path in sorted(paths, reverse=True):  # what an inner step starts is work of the outer one, which looks later
        if not advanced.startswith(path + "[") and _share_out_in(t, path):
            advanced = path
    if advanced:
        return True
    slotless = {branch_path(path, name) for path in paths for name in state.steps[path].returning}
    for path, attempt in state.attempts.ranked(NOT_FOR_PEOPLE):
        lacks_slot = _who(attempt) in _WORK and not attempt.setup and not slotless.isdisjoint(_branches_around(path))
        if lacks_slot != attempt.lacks_slot:
            _hold_or_release(t, path, lacks_slot)
    return False


def _share_out_in(t: Transition, path: str) -> bool:
    state, location = t.state, location_at(t.flow, path)
    node, step = location.node, state.steps[path]
    assert isinstance(node, Parallel)
    limit = None if node.takes_turns else node.max_parallel
    running, busy = _awaited(state, path) if limit else ({}, {})
    without = [name for name in (*step.returning, *step.resting) if name in busy]
    returning = [name for name in without if busy[name] & _WORK]
    active = busy.keys() - ({*without} - {*returning})
    resting = [name for name in running if name not in active]
    free = (limit or 0) - (step.running - len(resting) - len(returning))
    returning = returning[max(free, 0) :]
    if (resting, returning) == (step.resting, step.returning):
        return False
    step = state.steps.edit(path)
    step.resting, step.returning = resting, returning
    if step.queue and step.status == state.frames[location.sequence.path].status == RUNNING and not step.stopping:
        moves.advance_branches(t, location)
        return True
    return False


def _awaited(state: State, path: str) -> tuple[dict[str, None], dict[str, set[str]]]:
    """A step's running branches, and whom those wait for that do not only wait for people."""
    prefix = path + "["
    cursors = [*state.attempts.keys_in(ALL, prefix=prefix), *state.questions.keys_in(ALL, prefix=prefix)]
    others = state.attempts.keys_in(NOT_FOR_PEOPLE, prefix=prefix)
    busy: dict[str, set[str]] = {}
    for name, cursor in zip(_branches_of(others, prefix), others):
        busy.setdefault(name, set()).add(_who(state.attempts[cursor]))
    return dict.fromkeys(_branches_of(cursors, prefix)), busy


def _branches_of(cursors: list[str], prefix: str) -> list[str]:
    """A branch's own recovery gate lies outside it."""
    start = len(prefix)
    return [cursor[start:end] for cursor in cursors if (end := cursor.find("]/", start)) > 0]


def _who(attempt: Attempt) -> str:
    return "autopilot" if attempt.unasked else WANTS[attempt.wants].who


def _branches_around(path: str) -> Iterator[str]:
    return (path[: at + 1] for at in range(len(path)) if path.startswith("]/", at))


def _hold_or_release(t: Transition, path: str, lacks_slot: bool) -> None:
    attempt = t.state.attempts.edit(path)
    attempt.lacks_slot, attempt.call = lacks_slot, None if lacks_slot else t.call
    if not lacks_slot and t.flow.watches_code:
        from maestroctl.core.run.transitions import code

        code.retake_attempt(t, path)
