"""The driver's loop: start what is due, withdraw what no longer is, and say how it all ended."""

from __future__ import annotations

import threading
from contextlib import ExitStack, suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Callable, Iterator, NamedTuple, TypeVar

from maestroctl.core.run.state import DONE, ENDS, PAUSED
from maestroctl.core.workflow.model import RELAYED
from maestroctl.errors import Interrupted, Problem
from maestroctl.headless.driver.activities import Activity, Asking, Scripts
from maestroctl.headless.driver.agent_attempt import AgentAttempt
from maestroctl.headless.driver.budget import Budget
from maestroctl.headless.driver.contract import Person, Question, Runtime, SetAside, Unavailable
from maestroctl.headless.driver.sleeping import Patience, Polls
from maestroctl.record import Json
from maestroctl.system import now, redaction
from maestroctl.system.processes import tree
from maestroctl.system.processes.command import heeding_signals
from maestroctl.system.project import drivers, leads, running
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init
from maestroctl.verbs.drive.agenda import Agenda, Due
from maestroctl.verbs.session.alarms import PATIENCE

V = TypeVar("V")

PARKED = "parked"
LOOK_EVERY = 0.2  # seconds between looks at the ledger, for what scripts and other processes have recorded
_SCRIPTS, _POLLS = "", " "  # the keys of the activities that are not for one step


class DriverOptions(NamedTuple):
    """How a run is to be driven."""

    runtime_name: str
    runtime: Callable[[tree.ProcessTree], Runtime]
    jobs: int
    budget: Budget
    person: Person | None
    report: Callable[[dict[str, Json]], None]  # each event, one at a time, from any thread
    via: str = RELAYED  # the way that the person's choices come by
    max_sleep: float = PATIENCE  # seconds
    flags: list[str] | None = None  # with which `run` would go on in the same way


def drive(context: Context, init: Init, options: DriverOptions) -> dict[str, Json]:
    """Start or resume a run, and take it as far as it goes. It must be called from the main thread.

    Returns the last event: `done`, `failed` or `parked`. Raises a Problem. Either way no worker is left.
    """
    leads.disown()
    with ExitStack() as stack:
        stack.enter_context(drivers.take(context.project, init.slug))
        held = stack.enter_context(drivers.wait_for_old_workers(context.project, init.slug))
        everyone = stack.enter_context(tree.supervised(*held.descriptors))
        runtime = options.runtime(everyone.part())
        stack.callback(runtime.close)
        return Driver(context, Agenda(context, init), options, runtime, everyone).drive()


class Driver:
    def __init__(
        self, context: Context, agenda: Agenda, options: DriverOptions, runtime: Runtime, processes: tree.ProcessTree
    ) -> None:
        self.context, self.agenda, self.options, self.runtime = context, agenda, options, runtime
        self.processes = processes
        self.slug, self.runtime_name, self.budget = agenda.slug, options.runtime_name, options.budget
        self._activities: dict[str, Activity] = {}  # by step, so that none has two workers at once
        self._ended: SimpleQueue[tuple[str, Exception | None] | None] = SimpleQueue()  # safe in a signal handler
        self._set_aside: dict[Due, str] = {}
        self.unannounced: dict[str, str] = {}  # the steps of scripts that have started, by claim
        self._trouble: Exception | None = None  # nothing more starts, and what is under way may finish
        self._is_interrupted = self._has_summed_up = self._is_quiet = False
        self._patience = Patience(self)
        self.store_for_scripts = RunStore(context.project, self.slug)  # one thread at a time runs them
        self.store_for_scripts.defers = True
        self._engine, self._reporting, self._asking = threading.Lock(), threading.Lock(), threading.Lock()

    def call(self, handler: Callable[[Context, V], Json], verb: V) -> None:
        with self._engine:
            handler(self.context, verb)

    def report(self, event: str, **fields: Json) -> None:
        with self._reporting:
            self.options.report({"event": event, "at": now(), **fields})

    def ask(self, question: Question, withdrawn: threading.Event) -> str | None:
        with self._asking:
            person = self.options.person
            return person.ask(question, withdrawn) if person and not withdrawn.is_set() else None

    def drive(self) -> dict[str, Json]:
        self.report("driving", slug=self.slug, runtime=self.runtime_name or None, created=self.agenda.created)
        if self.options.flags is not None:
            drivers.note_flags(self.context.stores[self.slug], self.options.flags)
        self._note_parked()
        with heeding_signals(self._interrupt), self.agenda.deferring():
            while self._look():
                self._wait()
        if isinstance(self._trouble, Problem):
            self._trouble.message = redaction.redact(self._trouble.message)
        if not self._is_interrupted:
            unavailable = str(self._trouble) if isinstance(self._trouble, Unavailable) else None
            self._note_parked(unavailable or self.budget.lack_of_time() or self.budget.lack_for_a_worker())
        if self._trouble:
            raise self._trouble
        if self._is_interrupted and not self.agenda.state.is_over:
            raise Interrupted("Every worker was ended, and no finished step is lost.")
        return self._ending()

    def _interrupt(self) -> None:
        self._is_interrupted = True
        self._ended.put(None)

    def _look(self) -> bool:
        """Whether anything is under way, or worth sleeping for."""
        try:
            with self._engine:
                seq = self.agenda.state.seq
                news = self.agenda.refresh()
                if self._is_quiet and seq == self.agenda.state.seq:
                    self.agenda.write_ledger()
                running.end_closed(self.context.stores[self.slug], self.agenda.state)  # before anything new starts
            for event in news:
                self._announce(event.get("claim", ""))
                self.report(**event)
            for claim, step in [*self.unannounced.items()]:
                if self.agenda.is_due(step, claim):
                    self._announce(claim)
            self._start_what_is_due()
            self._poll_if_due()
        except Exception as error:
            self._trouble = self._trouble or error
        for activity in self._activities.values():
            if not activity.withdrawn.is_set() and not self._is_wanted(activity):
                activity.withdraw()
        return bool(self._activities) or (not (self._trouble or self._must_stop()) and self._patience.lasts())

    def _poll_if_due(self) -> None:
        if not (_POLLS in self._activities or self._trouble or self._must_stop()):
            with self._engine:
                due = self.agenda.due_poll()
            if due:
                self._start(_POLLS, Polls(self, due))

    def _must_stop(self) -> bool:
        return bool(self._is_interrupted or self.budget.lack_of_time() or self.agenda.state.is_over)

    def _is_wanted(self, activity: Activity) -> bool:
        if isinstance(activity, Asking):
            return not self._must_stop() and not self._trouble and self.agenda.is_due(*activity.due[:2])
        return not self._must_stop() and (isinstance(activity, (Scripts, Polls)) or self.agenda.is_open(activity.due))

    def _start_what_is_due(self) -> None:
        """Of each kind, it looks only as far as there is room."""
        for due in self._startable("script", lambda: _SCRIPTS not in self._activities):
            self._start(_SCRIPTS, Scripts(self, due))
        for due in self._startable("worker", self._has_room_for_a_worker):
            self.budget.started += 1
            self._start(due.step, AgentAttempt(self, due, self._action(due)))
        for due in self._startable("person", lambda: not self._count(Asking)):
            if self._may_ask(due):
                self._start(due.step, Asking(self, due))

    def _startable(self, who: str, has_room: Callable[[], bool]) -> Iterator[Due]:
        for due in self.agenda.due(who):
            if who == "script" or not (due in self._set_aside or due.step in self._activities):
                if self._trouble or self._must_stop() or not has_room():
                    return
                yield due

    def workers_at_once(self) -> int:
        """How many are at work or about to be. Any thread may ask."""
        with self._engine:
            return len(
                [*islice((due for due in self.agenda.due("worker") if due not in self._set_aside), self.options.jobs)]
            )

    def _has_room_for_a_worker(self) -> bool:
        return self._count(AgentAttempt) < self.options.jobs and not self.budget.lack_for_a_worker()

    def _may_ask(self, due: Due) -> bool:
        """The questions of a step with a `summary` come together, after that, once no other work is left."""
        if self._has_summed_up or not self.options.person or not self.agenda.is_in_a_summary(due):
            return True
        startable = ("script",) if self.budget.lack_for_a_worker() else ("script", "worker")
        if self._activities or any(each not in self._set_aside for each in self.agenda.due(*startable)):
            return False
        self._has_summed_up = True
        self.report("summary", lines=self.agenda.summary())
        return True

    def _announce(self, claim: str) -> None:
        """Report a script's start. It is done from here, so that it comes after the results that led to it."""
        if step := self.unannounced.pop(claim, None):
            self.report("script", step=step, claim=claim)

    def _action(self, due: Due) -> Json:
        with self._engine:
            return self.agenda.action(due)

    def _count(self, kind: type[Activity]) -> int:
        return sum(isinstance(activity, kind) for activity in self._activities.values())

    def _start(self, key: str, activity: Activity) -> None:
        def run() -> None:
            try:
                with suppress(KeyboardInterrupt):  # from a command that the driver's signal has stopped
                    activity.run()
                self._ended.put((key, None))
            except Exception as error:
                self._ended.put((key, error))

        threading.Thread(target=run, daemon=True).start()
        self._activities[key] = activity

    def _wait(self) -> None:
        self._is_quiet = True
        with suppress(Empty):
            ended = self._ended.get(timeout=LOOK_EVERY)
            self._is_quiet = False
            while ended:
                self._take_back(*ended)
                ended = self._ended.get_nowait()

    def _take_back(self, key: str, error: Exception | None) -> None:
        activity = self._activities.pop(key)
        if not isinstance(activity, AgentAttempt):  # a changed file may have stood in its way, which no ledger shows
            self.agenda.forget()
        if not isinstance(error, SetAside):
            self._trouble = self._trouble or error
        elif not activity.withdrawn.is_set():
            self._set_aside[activity.due] = reason = redaction.redact(f"`{activity.due.step}` {error}")
            self.report("set_aside", step=activity.due.step, claim=activity.due.claim, reason=reason)
            if activity.due.wants != "person":
                self._note_parked()

    def _note_parked(self, lack: str | None = None) -> None:
        """Leave word of the work that it has given up, which the ledger does not show. A `lack` stops all of it."""
        work = self.agenda.due("worker", "script")
        reasons = {(due.step, due.claim): why for due in work if (why := self._set_aside.get(due, lack))}
        drivers.note_parked(self.context.stores[self.slug], reasons)

    def _ending(self) -> dict[str, Json]:
        self.agenda.tidy_up()
        status = self.agenda.state.status
        ending = {"event": status if status in ENDS else PARKED, "ok": status == DONE, "at": now()}
        spent = {"seconds": round(self.budget.elapsed(), 3), "steps": self.budget.started, **self.budget.usage.dump()}
        result = self.agenda.result() or {"reason": self._why_parked(), "wakes_at": self.agenda.wakes_at()}
        summary = {"summary": lines} if (lines := self.agenda.summary()) else {}
        return {**ending, "slug": self.slug, **result, **summary, "spent": spent}

    def _why_parked(self) -> str:
        if self.agenda.state.status == PAUSED:
            return "a person has paused it"
        all_due = [*self.agenda.due("worker", "script", "person")]
        waiting = [due for due in all_due if due not in self._set_aside]
        lacks = [self.budget.lack_of_time() or self.budget.lack_for_a_worker()] if waiting else []
        unsaid = (due for due in all_due if not self.agenda.is_in_a_summary(due))
        reasons = [*lacks, *map(self._set_aside.get, unsaid), self.agenda.why_asleep()]
        return "; ".join(filter(None, reasons)) or "it waits for a person"
