"""One attempt at a script, a check or a setup: its locks, its start, and the recording of what became of it.

The ledger's lock is not held while a script runs. Instead each attempt has a lock of its own, which the supervisor
holds too. Whoever gets that lock and finds the attempt still open knows that nobody else is running it, and reads in
its record whether somebody has: see `system/project/running.py`.
"""

from __future__ import annotations

import os
import time
from contextlib import ExitStack

from maestroctl import Deferred
from maestroctl.core.run import claims
from maestroctl.core.run.events import CutOff, Discarded, Event, Ran
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import RUNNING, Command
from maestroctl.core.run.transitions import results
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.record import cached_property
from maestroctl.syntax import reply
from maestroctl.syntax.template import Unusable
from maestroctl.system import logs
from maestroctl.system.processes import command
from maestroctl.system.processes.outcome import Outcome
from maestroctl.system.project import running
from maestroctl.verbs.replies import ScriptRun
from maestroctl.verbs.session import Session, own_argv, script_variables, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Mapping

    from maestroctl.system.project import turns
    from maestroctl.verbs.session import script_tests
else:
    script_tests = Deferred("verbs.session.script_tests")
    turns = Deferred("system.project.turns")

_RUNS_ELSEWHERE = "waiting for the process that is already running it"


def may_start(session: Session) -> bool:
    """The files are looked at, unless that has just been done, as for a script's result."""
    state = session.state
    if state.status != RUNNING or (state.hold if state is session.looked_in else session.hold()):
        return False
    session.looked_in = state
    return True


class Busy(Exception):
    """An attempt cannot start yet. `turn` is what it waits for, unless another process is running it."""

    def __init__(self, reason: str | None, turn: str | None = None) -> None:
        self.reason, self.turn = reason, turn


class ScriptAttempt:
    """`take` it, `settle` it or else `start`, `finish` and `record` it, and `release` it however that ends."""

    def __init__(self, session: Session, step: str) -> None:
        self.session, self.step = session, step
        attempt = session.state.attempts[step]
        assert attempt.command
        self.claim: str = attempt.claim
        self.command: Command = attempt.command
        self.is_check, self.is_setup = attempt.check is not None, bool(attempt.setup)
        self.files = running.Running(session.context.project, running.name_of(session.state, self.claim))
        self.work = [step, self.command.dump()]
        self.process: command.Started | None = None  # from its start until it is gone
        self.started_at = 0.0
        self.outcome: Outcome | None = None
        self.has_result = False  # in the ledger
        self._locks: list[int] = []
        self._held, self._while_it_runs = ExitStack(), ExitStack()

    @cached_property
    def turns(self) -> dict[str, str]:
        """The turns that it needs, each with the reason. The attempt must be open."""
        name, reading = self.command.exclusive, self._reading()
        found = {turns.exclusive(name): f"`exclusive: {name}`"} if name else {}
        if self.is_setup:  # no key could keep them apart, and they may install into one place
            found[f"setup {self.session.state.slug}"] = "the turn to run a `setup`"
        elif reading and (checkout := reading.checkout_with_reports(self.command)):
            found[turns.REPORTS + checkout] = "the test reports of this checkout"
        return found

    def take(self, *, to_start: bool = True) -> None:
        """Take its lock and, to start it, its turns. Raises Busy, and never waits."""
        for name in self.turns if to_start else ():
            self._take_turn(name)
        if (lock := self.files.take(0)) is None:
            raise Busy(_RUNS_ELSEWHERE)
        self._locks += self._held.enter_context(lock).descriptors

    def _take_turn(self, name: str) -> None:
        try:
            turn = self._held.enter_context(turns.Turn(name, turns.Holder(self.files, self.step)))
        except turns.Taken as taken:
            if (holder := taken.holder) is None:
                raise Busy(None, name) from None
            if holder.attempt.name == self.files.name:
                raise Busy(_RUNS_ELSEWHERE) from None
            reason = f"waiting for {holder}, which has {self.turns[name]}"
            raise Busy(reason, name) from None
        self._locks += turn.lock.descriptors

    def release(self) -> None:
        """End it, if it still runs, and give back its locks."""
        self._locks = []
        with self._held:
            self.finish()

    def settle(self) -> bool:
        """Record what became of an earlier start. Returns False if the script is still to be run."""
        if not self.files.was_started():
            return False
        self.files.end_leftovers()
        outcome = self.files.result(self.work)
        if outcome or self.command.once:
            self._record(outcome, is_own=False)
        return bool(outcome or self.command.once)

    def look_again(self) -> bool:
        """Load the run, and say whether this very script is still wanted."""
        self.session.load()
        self._tidy()
        if not self._is_open() or not (now := self.session.state.attempts[self.step].command):
            return False
        return [self.step, now.dump()] == self.work

    def start(self, env: Mapping[str, str] | None, *, outlives_engine: bool) -> None:
        """Start it, unless it is no longer wanted or the run is held. `env` takes the place of this process's."""
        record = self._while_it_runs.enter_context(self.files.open_record(durably=self.command.once))
        if not (self.look_again() and may_start(self.session)):
            return None
        try:
            stdin = None if self.command.stdin is None else self._stdin()
        except Unusable as fault:
            return self._record(Outcome(126, f"could not start: {fault}"), is_own=True)
        own = self.command.copy()
        own.argv, own.env = own_argv(own.argv), {**script_variables.of(self.session, self.step), **own.env}
        if reading := self._reading():
            own.env.update(reading.variables({**(os.environ if env is None else env), **own.env}))
        tracking = command.Tracking(
            mark=self.files.mark,
            stop_file=self.files.stop_file,
            record=record.descriptor,
            started=running.started_line(self.work),
            outlives_engine=outlives_engine,
        )
        root, both = self.session.context.project.root, (self._open_log("out"), self._open_log("err"))
        with command.uninterrupted():
            self.process = command.Started(own, root, both, env=env, stdin=stdin, locks=self._locks, tracking=tracking)
        self.started_at = time.monotonic()
        return None

    def _stdin(self) -> int:
        """A nameless file, which it may read at any pace, or not at all."""
        from tempfile import TemporaryFile

        from maestroctl.core.run.stdin import text_for

        text = text_for(self.session.state, location_at(self.session.flow, self.step), self.command)
        file = self._while_it_runs.enter_context(TemporaryFile())  # noqa: SIM115
        file.write(text.encode())
        file.seek(0)
        return file.fileno()

    def _open_log(self, kind: str) -> int:
        log = self._while_it_runs.enter_context(open(self._log_path(kind), "w+b"))  # noqa: SIM115
        self._while_it_runs.callback(self._put_back, log, kind)
        return log.fileno()

    def stop(self) -> None:
        """Have it ended. It does not wait for that."""
        if self.process:
            self.process.stop()

    def finish(self) -> None:
        """End it, if it still runs, and take its outcome."""
        with self._while_it_runs:
            if self.process:
                with command.uninterrupted():
                    process, self.process = self.process, None
                    self.outcome = process.finish()

    def record(self, *, is_withdrawn: bool) -> None:
        """Record its outcome. One that is withdrawn and has no result is left for the next call to settle."""
        if self.outcome is None and not self.command.once:
            raise command.cut_off(f"`{self.step}`")
        if self.outcome is None or self.outcome.is_result or not is_withdrawn:
            self._record(self.outcome, is_own=True)

    def _reading(self) -> script_tests.Reading | None:
        """What reads its tests' results, if it has `tests`. The attempt must be open."""
        state, location = self.session.state, location_at(self.session.flow, self.step)
        tests = results.tests_at(location.node, state.attempts[self.step])
        return script_tests.Reading(self.files, state, location, tests) if tests else None

    def _log_path(self, kind: str) -> str:
        return logs.path_for_writing(self.session.store, self.claim, kind)

    def _put_back(self, log: IO[bytes], kind: str) -> None:
        """Write a log again if it was removed while the script ran, as `git clean` does."""
        if not os.fstat(log.fileno()).st_nlink:
            log.seek(0)
            with open(self._log_path(kind), "wb") as again:
                again.writelines(iter(lambda: log.read(2**20), b""))

    def _is_open(self) -> bool:
        state = self.session.state
        attempt = state.attempts.get(self.step)
        return attempt is not None and running.name_of(state, attempt.claim) == self.files.name

    def _tidy(self) -> None:
        """Remove its files, unless the claim is open: at this step, or at one that a rebase has renamed it to."""
        if not self._is_open() and not running.open_steps(self.session.state, {self.files.name}):
            self.files.remove()

    def _record(self, outcome: Outcome | None, *, is_own: bool) -> None:
        """Record its result, or that it was cut off. `is_own` says that this call ran it."""
        session = self.session
        with session.lock():
            session.load(despite_edits=True)  # an edit halts what comes next, and must not cost this result
            if not self._is_open():  # an earlier call's result may have been recorded just before it was killed
                event: Event | None = Discarded(step=self.step, exit_code=outcome.code) if outcome and is_own else None
            elif outcome and outcome.is_result:
                event = self._ran(outcome)
            else:
                event = CutOff(step=self.step, claim=self.claim) if self.command.once else None
            if event:
                write.commit(session, event)
                session.looked_in = session.written if isinstance(event, Ran) else None
        self.has_result = isinstance(event, Ran)
        self._tidy()
        if outcome and event:
            session.extras.ran = [*session.extras.ran, ScriptRun(step=self.step, exit_code=outcome.code)]

    def _ran(self, outcome: Outcome) -> Ran:
        event = Ran(step=self.step, claim=self.claim, exit_code=outcome.code, fault=outcome.fault, observed=True)
        if outcome.code == 0:
            text = outcome.stdout[-MAX_FILE_BYTES:].decode("utf-8-sig", errors="replace")
            event.outputs, event.fault = reply.script_fields(text, is_cut := len(outcome.stdout) > MAX_FILE_BYTES)
            event.stand_ins = outcome.stand_ins if event.outputs else {}
            if self.is_check and "valid" not in event.outputs:
                verdict = reply.last_verdict(text)
                if is_cut and not verdict:
                    verdict = reply.last_verdict(logs.around_last(self._log_path("out"), b'"valid"', MAX_FILE_BYTES))
                claims.heed(event, verdict)
        if not outcome.fault and (reading := self._reading()):
            reading.add_to(event, self.command, [self._log_path("out"), self._log_path("err")])
        return event
