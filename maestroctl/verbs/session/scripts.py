"""`--exec`: run the scripts that are due, side by side, and record each result as it comes.

One thread does it all, since the supervisor does the running. While it has a script it waits for no other process's
script, so two engines never wait for each other.
"""

from __future__ import annotations

import threading
import time
from contextlib import ExitStack, contextmanager, suppress

from maestroctl import Deferred
from maestroctl.core.run import actions
from maestroctl.errors import Problem, Setup
from maestroctl.system.lock import patience
from maestroctl.system.processes import command, reaper
from maestroctl.system.project import running
from maestroctl.verbs.session.script_attempt import Busy, ScriptAttempt, may_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator, Mapping

    from maestroctl.core.run.state import State
    from maestroctl.verbs.session import Session, waking
else:
    waking = Deferred("verbs.session.waking")

DEFAULT_JOBS = 4
FIRST_REPORT, REPORT_EVERY = 1.0, 10.0  # seconds
_LOOK_EVERY = 0.025  # seconds between looks at the ledger, and at the locks that others hold


class Runner:
    """Runs a session's scripts. They go on if this process is killed, and the next call records their results.

    A driver gives them an `env` in place of its own, and sets `withdrawn` to stop them. They then end with it.
    """

    def __init__(
        self, session: Session, env: Mapping[str, str] | None = None, withdrawn: threading.Event | None = None
    ) -> None:
        self.session = session
        self.env = env
        self.jobs = min(session.jobs or DEFAULT_JOBS, command.most_at_once())
        self.is_driven = withdrawn is not None
        self.withdrawn = withdrawn or threading.Event()
        self._own: dict[str, ScriptAttempt] = {}  # those whose locks this process has, by their files' name
        self._due_in: State | None = None  # the latest state in which it has looked whether scripts may start
        self._may_start = False
        self._clear_in: State | None = None  # the latest state in which no closed attempt had anything running
        self._may_have_workers = False
        self._waiting: dict[str, _Wait] = {}  # by claim
        self._has_to_wait = False
        self._reports: dict[str, float] = {}  # by claim: after how many seconds each is next said to be running
        self._quiet_until = time.monotonic() + FIRST_REPORT
        self._wake_at = 0.0
        self._trouble: Exception | None = None  # nothing more starts, and what is running may finish

    def settle(self, steps: list[str]) -> None:
        """Record what became of these steps' scripts, where nobody is left to do so. It starts none."""
        for script in [ScriptAttempt(self.session, step) for step in steps]:
            try:
                with suppress(Busy):
                    script.take(to_start=False)
                    if not script.settle():
                        script.look_again()
            finally:
                script.release()
        running.end_closed(self.session.store, self.session.state)

    def run_all(self) -> None:
        """The ledger is written at the end, unless the caller has deferred it too."""
        store = self.session.store
        had_deferred, store.defers = store.defers, True
        self.session.looked_in = None
        try:
            with command.heeding_signals(_interrupt):
                self._run_until_idle()
        finally:
            store.defers = had_deferred
            self.session.write_what_was_deferred()
        if self._trouble:
            raise self._trouble

    def _run_until_idle(self) -> None:
        try:
            while self._start_all():
                if not self._record_next():
                    self._look_around()
                self._keep_time()
        finally:
            with command.uninterrupted(), ExitStack() as stack:
                for script in self._own.values():
                    script.stop()  # all at once, so that their seconds of grace do not add up
                    stack.callback(script.release)

    @contextmanager
    def _noting_trouble(self) -> Iterator[None]:
        """A fault with one script must not cost the results of those beside it."""
        try:
            yield
        except (Problem, OSError) as error:
            self._trouble = self._trouble or error

    @property
    def _is_stopping(self) -> bool:
        return self.withdrawn.is_set() or command.is_told_to_stop()

    # Starting

    def _start_all(self) -> bool:
        """Start all that can start. Returns whether there is anything to wait for."""
        self._has_to_wait = False
        if self._is_stopping:
            for script in self._own.values():
                script.stop()
            return bool(self._own)
        with self._noting_trouble():
            while self._end_closed() and not self._trouble and len(self._own) < self.jobs and self._start_one():
                pass
        return bool(self._own) or self._has_to_wait

    def _end_closed(self) -> bool:
        """End what closed attempts have running. Returns whether it is all gone, as it must be before more starts."""
        store, state = self.session.store, self.session.state
        if self._clear_in is state:
            return True
        left = False
        if not self._own:
            running.end_closed(store, state)
        for attempt in running.closed(store, state) if self._own else ():
            if script := self._own.get(attempt.name):
                script.stop()
            left |= bool(script) or not attempt.end_without_waiting()
        self._clear_in = None if left else state
        return not left

    def _start_one(self) -> bool:
        """See to the first script that nobody has, and whose turn it is. False if there is none."""
        own = {script.claim for script in self._own.values()}
        taken: set[str] = set()
        waits: list[tuple[_Wait, Busy]] = []
        for step, claim in self._due():
            if claim in own:
                continue
            wait = self._waiting.get(claim)
            script = wait.script if wait else ScriptAttempt(self.session, step)
            if taken.isdisjoint(script.turns):  # of many that need the same turn, only the first asks
                try:
                    self._start(script)
                    return True
                except Busy as busy:
                    taken.update(filter(None, [busy.turn]))
                    waits.append((self._waiting.setdefault(claim, _Wait(script)), busy))
            elif not wait:
                self._waiting[claim] = _Wait(script)
        if waits and not self._own and self._has_workers_to_serve():
            return False
        for wait, why in waits:
            if wait.note(why):
                self.waits(wait.script, str(why.reason))
        self._has_to_wait = bool(waits)
        return False

    def _due(self) -> Iterator[tuple[str, str]]:
        """Steps and claims, oldest first."""
        session = self.session
        if self._due_in is not session.state:
            self._may_start = session.state.waits_for("script") and may_start(session)
            self._due_in, self._may_have_workers = session.state, not self.is_driven
        return ((step, row.claim) for step, row in (session.state.due("script") if self._may_start else ()))

    def _has_workers_to_serve(self) -> bool:
        """A lead is given those in place of a wait, and its next call comes back to the scripts."""
        if self._may_have_workers:
            self._may_have_workers = isinstance(self.session.next_action()[0], (actions.RunAgent, actions.RunAgents))
        return self._may_have_workers

    def _start(self, script: ScriptAttempt) -> None:
        """Start it, or record what an earlier start has left. Raises Busy."""
        self._own[script.files.name] = script
        try:
            script.take()
            self._waiting.pop(script.claim, None)
            if not script.settle():
                script.start(self.env, outlives_engine=not self.is_driven)
            if script.process:
                self.has_started(script)
            else:
                self._due_in = None  # a file may hold the run, which no ledger shows
        finally:
            if not script.process:
                self._release(script)

    def _release(self, script: ScriptAttempt) -> None:
        script.release()
        del self._own[script.files.name]

    # Waiting

    def _record_next(self) -> bool:
        """Wait a moment for scripts to end, and record those that have. False if none has."""
        with command.uninterrupted():
            command.wait_for_any([script.process for script in self._own.values() if script.process], _LOOK_EVERY)
        over = [script for script in self._own.values() if script.process and script.process.is_over]
        for script in over:
            with self._noting_trouble():
                try:
                    script.finish()
                    script.record(is_withdrawn=self._is_stopping)
                finally:
                    self._release(script)
            if not script.has_result:
                self.was_stopped(script)
        return bool(over)

    def _look_around(self) -> None:
        """Say what takes long, and take in what other processes have recorded."""
        self.session.looked_in = None
        for script in self._own.values():
            seconds = time.monotonic() - script.started_at
            if seconds >= self._reports.get(script.claim, FIRST_REPORT):
                self._reports[script.claim] = seconds + REPORT_EVERY
                self._show_progress(script, f"running for {seconds:.0f} s")
        if not self._trouble and len(self._own) < self.jobs:
            with self._noting_trouble():
                if self._has_news():
                    self.session.load()

    def _show_progress(self, script: ScriptAttempt, text: str) -> None:
        """At most a line a second, however many scripts there are, since a lead reads them all."""
        if time.monotonic() > self._quiet_until:
            self.session.context.tell(f"{script.step}: {text}")
            self._quiet_until = time.monotonic() + FIRST_REPORT

    def _keep_time(self) -> None:
        """Record the deadlines that pass meanwhile: one may win a race or make a script due. A driver does that."""
        if self.session.state.wakes_at and not (self.is_driven or self._trouble) and time.monotonic() > self._wake_at:
            self._wake_at = time.monotonic() + waking.LOOK_EVERY
            with self._noting_trouble():
                waking.catch_up(self.session)

    def _has_news(self) -> bool:
        """Beside a script, only new work counts: a load would put back a ledger that the script's git has moved."""
        session = self.session
        if not self._own:
            return session.store.find().state is not session.state
        try:
            state = session.store.find().state
        except (Setup, OSError):
            return False
        if (state.epoch, state.seq) == (session.state.epoch, session.state.seq):
            return False
        known = set(self._due())
        return any((step, row.claim) not in known for step, row in state.due("script"))

    # What a driver reports in its own way

    def has_started(self, script: ScriptAttempt) -> None:
        self._show_progress(script, f"starting ({len(self.session.extras.ran)} done so far)")

    def waits(self, script: ScriptAttempt, reason: str) -> None:
        self.session.context.tell(f"{script.step}: {reason}")

    def was_stopped(self, script: ScriptAttempt) -> None:
        """It has ended, and the ledger has no result of it."""


class _Wait:
    """A script that cannot start yet, and what it was last found to wait for."""

    def __init__(self, script: ScriptAttempt) -> None:
        self.script = script
        self.reason: str | None = None
        self.since = time.monotonic()

    def note(self, busy: Busy) -> bool:
        """Returns whether that is news. Raises Setup if another process has had the script itself for too long."""
        if is_news := busy.reason not in (None, self.reason):
            self.reason, self.since = busy.reason, time.monotonic()
        if (
            not busy.turn
            and time.monotonic() - self.since > self.script.command.timeout + 2 * reaper.GRACE + patience()
        ):
            raise self.script.files.still_locked()
        return is_news


def _interrupt() -> None:
    raise KeyboardInterrupt
