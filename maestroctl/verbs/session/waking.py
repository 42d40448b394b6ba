"""Record what time has brought to a run: deadlines, signals, and the ends of other runs. `polling` does the rest."""

from __future__ import annotations

import time
from typing import Iterator

from maestroctl.core.run import actions, sleeps
from maestroctl.core.run.events import Waited, Woke
from maestroctl.core.run.node_types import wait
from maestroctl.system import now
from maestroctl.verbs.session import Session, write
from maestroctl.verbs.session.alarms import Alarms

LOOK_EVERY = 0.25  # seconds between a sleeping call's looks at the clock and the ledger


def catch_up(session: Session) -> bool:
    """Record the times and signals that have come, and the runs that have ended. Returns whether the run has moved."""
    state, at = session.state, now()
    if not state.wakes_at or state.wakes_at > at:
        return False
    alarms, answers, in_vain = Alarms(session.store, state), [], []
    for path, attempt, sleep in alarms.sleepers:
        if sleep.runs and (statuses := alarms.statuses(sleep)):
            answers.append(Waited(step=path, claim=attempt.claim, outputs=wait.of_runs(statuses)))
        elif sleep.runs and sleep.until and sleep.until <= at:
            in_vain.append(attempt.claim)
    return record(session, answers, in_vain)


def record(session: Session, answers: list[Waited], looked: list[str]) -> bool:
    """Record these, unless another call has, and all that has ended. Returns whether the run has moved."""
    if not answers and not sleeps.ended(session.state, now(), looked):
        return False
    seq = session.state.seq
    with session.lock():
        session.load()
        before = session.state
        for answer in answers:
            if (attempt := session.state.attempts.get(answer.step)) and attempt.claim == answer.claim:
                write.record(session, answer)
        if sleeps.ended(session.state, now(), looked):
            write.record(session, Woke(looked=looked))
        if session.state is not before:
            session.store.save(session.state)
    return session.state.seq != seq


def due_polls(session: Session) -> list[str]:
    """The steps whose command is to be tried now, the longest overdue first. None is while the run is held back."""
    alarms, at = Alarms(session.store, session.state), now()
    times = [(alarms.next_poll(attempt.claim, sleep), path) for path, attempt, sleep in alarms.sleepers if sleep.poll]
    due = [path for next_, path in sorted(times) if next_ <= at]
    return [] if due and session.hold() else due


def wakings(session: Session, seconds: float) -> Iterator[None]:
    """Sleep with the run, for at most so long. Yields whenever there may be something to do."""
    end, stamp = time.monotonic() + seconds, object()
    is_asleep = isinstance(session.next_action()[0], actions.Sleep)
    while is_asleep and time.monotonic() < end:
        time.sleep(LOOK_EVERY)
        if stamp != session.store.stamp() or Alarms(session.store, session.state).is_due():
            stamp = session.store.stamp()
            session.load()
            yield
            is_asleep = isinstance(session.next_action()[0], actions.Sleep)
