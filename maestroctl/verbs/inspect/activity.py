"""What is going on at each open step. The ledger calls them all running, also while no process knows of them."""

from __future__ import annotations

from typing import Collection, Iterable, NamedTuple

from maestroctl.core.run import sleeps
from maestroctl.core.run.state import PAUSED, RUNNING, WANTS, Attempt, Outline
from maestroctl.system import now
from maestroctl.system.project import Project, drivers, leads, running, turns

OPEN = "open"  # all that the ledger tells, and so all that is known of the past
SERVED = "served"  # to a lead, whose work nobody here can see
DUE = "due"  # and nothing will start it before the next call of a lead or a driver
WAITING = "waiting"  # on a person
SLEEPING = "sleeping"
QUEUED = "queued"
HELD = "held"  # by a pause, a halt or a gate that holds back all work
_LIVELIEST_FIRST = (RUNNING, OPEN, SERVED, DUE, WAITING, SLEEPING, QUEUED, HELD)


class Activity(NamedTuple):
    status: str
    text: str
    since: str | None = None  # when it was served


_ASKING = Activity(WAITING, "It waits on a person.")


def liveliest(statuses: Iterable[str]) -> str:
    """What is going on in a run, or in a step that has others inside."""
    return min(statuses, key=_LIVELIEST_FIRST.index)


def of_ledger(state: Outline, asking: Collection[str], *, is_held: bool) -> dict[str, Activity]:
    """As far as the ledger tells, so it also does for the past. `asking` are the steps that need a person."""
    found = dict.fromkeys(asking, _ASKING)
    held = Activity(HELD, "The run is paused." if state.status == PAUSED else "It is held back, with the whole run.")
    for path in () if state.is_over else state.cursors:
        if path not in found:
            found[path] = held if is_held else _of_attempt(state.attempts.get(path))
    return found


def _of_attempt(attempt: Attempt | None) -> Activity:
    if attempt is None:  # a recovery gate
        return _ASKING
    if attempt.lacks_slot:
        return Activity(QUEUED, "It waits for room under `max_parallel`.")
    if attempt.is_queued:
        return Activity(QUEUED, "It waits for its worktree's setup, which another step runs.")
    if attempt.sleep:
        return Activity(SLEEPING, f"It waits for {sleeps.what_for(attempt)}.")
    return Activity(OPEN, f"It waits on {_work_of(attempt)}.")


def _work_of(attempt: Attempt) -> str:
    if attempt.setup:
        return "its worktree's setup"
    if attempt.check is not None:
        return "its check"
    return "its script" if attempt.command else WANTS[attempt.wants].shown


def _turn_awaited(project: Project, state: Outline, attempt: Attempt) -> str | None:
    """The other command that has this one's `exclusive`."""
    name = attempt.command.exclusive if attempt.command else None
    holder = turns.at_work(project, turns.exclusive(name)) if name else None
    if holder is None or holder.attempt.name == running.name_of(state, attempt.claim):
        return None
    return f"{holder}, which has `exclusive: {name}`"


def of_run(project: Project, state: Outline, asking: Collection[str], *, is_held: bool) -> dict[str, Activity]:
    """With what this checkout's locks and notes add. Work that has begun goes on while a run is held."""
    found, is_driven = of_ledger(state, asking, is_held=is_held), drivers.is_driven(project, state.slug)
    names = running.open_steps(state, running.names(project, state.slug))
    records = {path: running.Running(project, name) for name, path in names.items()}
    served, time = {} if is_driven else leads.served(project, state), now()
    late = {path for path, end in sleeps.ends(state).items() if end <= time and not is_driven}
    for path, (status, _, _) in found.items():
        attempt, record = state.attempts.get(path), records.get(path)
        if attempt is None or status == WAITING:
            continue
        work = _work_of(attempt)
        if record and record.is_at_work():
            found[path] = Activity(RUNNING, f"{'The driver' if is_driven else 'Maestro'} is running {work}.")
        elif record and record.was_started() and status == OPEN and not is_driven:
            fate = "has ended. The next call records its result" if record.has_result() else "was cut off"
            found[path] = Activity(DUE, f"{work.capitalize()} {fate}.")
        elif status == OPEN and (turn := _turn_awaited(project, state, attempt)):
            found[path] = Activity(QUEUED, f"It waits for {turn}.")
        elif attempt.claim in served:
            found[path] = Activity(
                SERVED, "Maestro cannot see whether the lead is still at work.", served[attempt.claim]
            )
        elif status == OPEN and is_driven:
            found[path] = Activity(RUNNING, f"It waits on {work}, and the driver is at work on the run.")
        elif status == OPEN:
            found[path] = Activity(DUE, f"Nothing has started {work}." if attempt.command else "No lead has it yet.")
        elif status == SLEEPING and path in late:
            found[path] = Activity(DUE, "Its wait is over. The next call records that.")
    return found
