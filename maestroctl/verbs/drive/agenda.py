"""All that is due in a run at once, for a lead that can do several things. `next` serves one kind at a time."""

from __future__ import annotations

import heapq
from contextlib import contextmanager
from typing import Iterator, NamedTuple

from maestroctl.core.run import actions, ledger, serving, sleeps
from maestroctl.core.run.events import Ran, Waited, Woke
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import DONE, RUNNING, WANTS, Question, State, Tested
from maestroctl.core.run.table import ALL
from maestroctl.core.run.tested import telling
from maestroctl.record import Json
from maestroctl.system import redaction
from maestroctl.system.project import leads
from maestroctl.verbs import replies
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init, start
from maestroctl.verbs.inspect import summaries
from maestroctl.verbs.session import Session, waking
from maestroctl.verbs.session.alarms import Alarms


class Due(NamedTuple):
    step: str
    claim: str
    wants: str  # worker, script or person


class Agenda:
    def __init__(self, context: Context, init: Init) -> None:
        """Starts the run or resumes it, as `init` does."""
        self._session = Session(context, init, resuming=True)
        self._session.starts_workers = context.is_driving = True
        context.stores[init.slug] = self._session.store
        self.slug = init.slug
        self.created = start.begin(self._session, init)
        leads.forget_served(context.project, self.slug)
        self._read: State | None = None  # by the latest `refresh`
        self._hold: Question | None = None
        self._summarized: list[str] = []
        self._seen = 0 if self.created else self.state.seq
        self._stamp: object = ()

    @property
    def state(self) -> State:
        return self._session.state

    def refresh(self) -> list[dict[str, Json]]:
        """Record what time has brought, and read the ledger if it has changed.

        Returns what scripts, time and autopilot have done since the last call.
        """
        session = self._session
        session.own_call = None  # each waking is a call of its own
        waking.catch_up(session)
        if (stamp := session.store.stamp()) == self._stamp:
            return []
        session.load()
        self._hold, self._summarized = session.hold(), [*session.summarized()]
        self._read, self._stamp = self.state, stamp
        session.resuming = bool(self._hold) and session.resuming  # the files are searched until they are found sound
        return list(self._news())

    def forget(self) -> None:
        """Have the next `refresh` look again, even at the same ledger."""
        self._stamp, self._session.written = (), None

    def due(self, *who: str) -> Iterator[Due]:
        """What was due from any of these at the latest `refresh`, oldest first. The first few cost only those."""
        state = self._read
        if state is None or state.status != RUNNING:
            return
        if self._hold:
            yield from [Due(self._hold.step, self._hold.claim, "person")] if "person" in who else ()
            return
        kinds = (state.due(wants) for wants, wanted in WANTS.items() if wanted.who in who)
        for path, attempt in heapq.merge(*kinds, key=lambda row: row[1].order):
            yield Due(path, attempt.claim, WANTS[attempt.wants].who)
        for path, question in state.questions.ranked(ALL) if "person" in who else ():
            yield Due(path, question.claim, "person")

    def is_due(self, step: str, claim: str) -> bool:
        """Whether `due` has it."""
        state = self._read
        if state is None or state.status != RUNNING:
            return False
        rows = [self._hold] if self._hold and self._hold.step == step else []
        candidates = rows if self._hold else (state.attempts.get(step), state.questions.get(step))
        return any(row and row.claim == claim and not getattr(row, "is_queued", False) for row in candidates)

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Within the block, a large ledger waits for `write_ledger`, and each result goes only into the record."""
        self._session.store.defers = True
        try:
            yield
        finally:
            self._session.store.defers = False
            self._session.write_what_was_deferred()

    def write_ledger(self) -> None:
        store = self._session.store
        store.defers = False
        try:
            self._session.write_what_was_deferred()
        finally:
            store.defers = True

    def _news(self) -> Iterator[dict[str, Json]]:
        for event in ledger.events_after(self.state, self._seen):
            if isinstance(event, Ran):
                outcome = {"exit_code": event.exit_code, "check": event.check, "fault": _fault_of(event)}
                if event.tests or (event.exit_code and not _refusal_of(event)):  # a step with `tests` may expect that
                    outcome["tests"] = telling.counts_line(event.tests or Tested())
                if event.setup:
                    outcome["setup"] = True
                yield {"event": "ran", "step": event.step, "claim": event.claim, **outcome}
            for move in event.trace if isinstance(event, (Woke, Waited)) else ():
                step = self.state.steps.get(move.step) if move.did == "finish" else None
                if step and step.type in ("wait", "gate"):
                    yield {"event": "woke", "step": move.step, "reason": move.reason}
            yield from (
                {"event": "autopilot", "step": m.step, "option": m.option} for m in event.trace if m.did == "auto"
            )
        self._seen = self.state.seq

    def due_poll(self) -> Due | None:
        """A wait whose command is to be tried now."""
        steps = waking.due_polls(self._session) if self.state.wakes_at and not self._hold else []
        return Due(steps[0], self.state.attempts[steps[0]].claim, "time") if steps else None

    def is_worth_staying(self, idle: float, patience: float) -> bool:
        """Whether to sleep on, after so many seconds with nothing to do. A hold needs a person first."""
        alarms = Alarms(self._session.store, self.state)
        return not self._hold and alarms.is_worth_staying(idle, patience, for_others=True)

    def wakes_at(self) -> str | None:
        return Alarms(self._session.store, self.state).next()

    def why_asleep(self) -> str:
        return redaction.redact(sleeps.why(self.state))

    def is_open(self, due: Due) -> bool:
        """Whether its result is still wanted. A hold or a pause keeps work from starting, but not from finishing."""
        attempt = self.state.attempts.get(due.step)
        return attempt is not None and attempt.claim == due.claim

    def action(self, due: Due) -> dict[str, Json]:
        session = self._session
        builder = serving.ActionBuilder(session.flow, self.state, session.facts())
        if self._hold:
            action: actions.Action = builder.recovery_gate(self._hold)
            session.remember_hold(action)
        elif due.wants == "worker":
            location = location_at(session.flow, due.step)
            action = actions.RunAgent(**builder.assignment(location, self.state.attempts[due.step]))
        else:
            action = builder.other(due.step)
        session.make_folders([action])
        return replies.redacted(actions.ACTION.dump(action))

    def is_in_a_summary(self, due: Due) -> bool:
        """Whether it is a question that a parallel step's `summary` tells of."""
        is_asked = due.wants == "person" and not self._hold
        return is_asked and any(due.step.startswith(path + "[") for path in self._summarized)

    def summary(self) -> list[str]:
        return [redaction.redact(line) for line in summaries.lines(self._session)]

    def tidy_up(self) -> None:
        self._session.tidy_up()

    def result(self) -> dict[str, Json]:
        """The `outputs` or the `reason` of a run that is over."""
        if not self.state.is_over:
            return {}
        key = "outputs" if self.state.status == DONE else "reason"
        return {key: getattr(self._session.next_action()[0], key)}


def _fault_of(ran: Ran) -> str | None:
    """What its exit code does not say. A script that exits with 0 can still lack an output, or reject the work."""
    return ran.fault if ran.fault or (ran.exit_code and not ran.tests) else _refusal_of(ran)


def _refusal_of(ran: Ran) -> str | None:
    outcomes = (move for move in ran.trace if move.step == ran.step and move.did in ("check", "retry", "finish"))
    return next((move.reason for move in outcomes), None)
