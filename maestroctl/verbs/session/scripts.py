"""`--exec`: run the scripts that are due, one at a time, and record what was observed.

The ledger's lock is not held while a script runs. Instead each attempt has a lock of its own, which the supervisor
holds too. Whoever gets that lock and finds the attempt still open knows that nobody else is running it, and reads in
its record whether somebody has: see `system/running.py`.
"""

from __future__ import annotations

import os
import threading
import time

from maestroctl import Deferred
from maestroctl.core.run import actions, claims, serving
from maestroctl.core.run.events import CutOff, Discarded, Event, Ran
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import RUNNING, Command
from maestroctl.core.run.transitions import results
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.syntax import reply
from maestroctl.syntax.template import Unusable
from maestroctl.system import logs
from maestroctl.system.lock import Lock, patience
from maestroctl.system.processes import command, reaper
from maestroctl.system.processes.outcome import Outcome
from maestroctl.system.project import running
from maestroctl.verbs.replies import ScriptRun
from maestroctl.verbs.session import Session, own_argv, script_variables, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Mapping

    from maestroctl.verbs.session import script_tests
else:
    script_tests = Deferred("verbs.session.script_tests")

FIRST_REPORT, REPORT_EVERY = 1.0, 10.0  # seconds


class Runner:
    """Runs a session's scripts. They go on if this process is killed, and the next call records their results.

    A driver gives them an `env` in place of its own, and sets `withdrawn` to stop them. They then end with it.
    """

    def __init__(
        self, session: Session, env: Mapping[str, str] | None = None, withdrawn: threading.Event | None = None
    ) -> None:
        self.session = session
        self.env = env
        self.outlives_engine = withdrawn is None
        self.withdrawn = withdrawn or threading.Event()

    def run_all(self) -> None:
        self.session.store.defers = True
        try:
            self._run_each()
        finally:
            self.session.store.defers = False
            self.session.write_what_was_deferred()

    def _run_each(self) -> None:
        session, quiet_until = self.session, time.monotonic() + FIRST_REPORT
        while (due := self._due()) and (taken := self._take_one(due)):
            script, lock = taken
            if time.monotonic() > quiet_until:  # many short scripts are long work too
                session.context.tell(f"{script.step}: starting, after {len(session.extras.ran)} others")
                quiet_until = time.monotonic() + FIRST_REPORT
            with lock:
                if not script.settle():
                    script.run(lock)
            running.end_closed(session.store, session.state)

    def settle(self, steps: list[str]) -> None:
        """Record what became of these steps' scripts, where nobody is left to do so. It starts none."""
        for script in [_Script(self, step) for step in steps]:
            if lock := script.files.take(0):
                with lock:
                    if not script.settle():
                        script.look_again()
        running.end_closed(self.session.store, self.session.state)

    def _due(self) -> list[str]:
        if self.withdrawn.is_set() or not _may_start(self.session):
            return []
        return [step for step, _ in serving.open_attempts(self.session.state, "script")]

    def _take_one(self, due: list[str]) -> tuple[_Script, Lock] | None:
        """A script that nobody is running. Failing that, wait for one, unless there are workers to serve meanwhile."""
        for script in (_Script(self, step) for step in due):
            if lock := script.files.take(0):
                return script, lock
        if isinstance(self.session.next_action()[0], (actions.RunAgent, actions.RunAgents)):
            return None
        script = _Script(self, due[0])
        self.session.context.tell(f"{script.step}: waiting for the process that is already running it")
        deadline = time.monotonic() + script.command.timeout + 2 * reaper.GRACE + patience()
        while not self.withdrawn.is_set():
            if lock := script.files.take(0.2):
                return script, lock
            if time.monotonic() > deadline:
                raise script.files.still_locked()
        return None


def _may_start(session: Session) -> bool:
    return session.state.status == RUNNING and not session.hold()


class _Script:
    """One attempt at a script or a check. Its methods need the attempt's lock to be held."""

    def __init__(self, runner: Runner, step: str) -> None:
        self.runner, self.session, self.step = runner, runner.session, step
        attempt = self.session.state.attempts[step]
        assert attempt.command
        self.claim: str = attempt.claim
        self.command: Command = attempt.command
        self.is_check = attempt.check is not None
        self.files = running.Running(self.session.context.project, running.name_of(self.session.state, self.claim))
        self._work = [step, self.command.dump()]
        self._next_report = FIRST_REPORT

    def settle(self) -> bool:
        """Record what became of an earlier start. Returns False if the script is still to be run."""
        if not self.files.was_started():
            return False
        self.files.end_leftovers()
        outcome = self.files.result(self._work)
        if outcome or self.command.once:
            self._record(outcome, is_own=False)
        return bool(outcome or self.command.once)

    def run(self, lock: Lock) -> None:
        with self.files.open_record(durably=self.command.once) as record:
            if not (self.look_again() and _may_start(self.session)):
                return
            outcome = self._start(lock, record) if self.command.stdin is None else self._start_with_stdin(lock, record)
        if outcome is None and not self.command.once:
            raise command.cut_off(f"`{self.step}`")
        if outcome is None or outcome.is_result or not self.runner.withdrawn.is_set():
            self._record(outcome, is_own=True)

    def look_again(self) -> bool:
        """Load the run, and say whether this very script is still wanted."""
        self.session.load()
        self._tidy()
        return self._is_open() and _Script(self.runner, self.step)._work == self._work

    def _start_with_stdin(self, lock: Lock, record: Lock) -> Outcome | None:
        """Start it on a nameless file, which it may read at any pace, or not at all."""
        from tempfile import TemporaryFile

        from maestroctl.core.run.stdin import text_for

        try:
            text = text_for(self.session.state, location_at(self.session.flow, self.step), self.command)
        except Unusable as fault:
            return Outcome(126, f"could not start: {fault}")
        with TemporaryFile() as file:
            file.write(text.encode())
            file.seek(0)
            return self._start(lock, record, file.fileno())

    def _start(self, lock: Lock, record: Lock, stdin: int | None = None) -> Outcome | None:
        own = self.command.copy()
        own.argv, own.env = own_argv(own.argv), {**script_variables.of(self.session, self.step), **own.env}
        if reading := self._reading():
            inherited = os.environ if self.runner.env is None else self.runner.env
            own.env.update(reading.variables({**inherited, **own.env}))
        tracking = command.Tracking(
            mark=self.files.mark,
            stop_file=self.files.stop_file,
            record=record.descriptor,
            started=running.started_line(self._work),
            outlives_engine=self.runner.outlives_engine,
        )
        with open(self._log_path("out"), "w+b") as out, open(self._log_path("err"), "w+b") as err:
            outcome = command.run(
                own,
                self.session.context.project.root,
                (out.fileno(), err.fileno()),
                env=self.runner.env,
                stdin=stdin,
                locks=lock.descriptors,
                tracking=tracking,
                is_wanted=self._is_wanted,
            )
            self._put_back(out, "out")
            self._put_back(err, "err")
        return outcome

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

    def _is_wanted(self, seconds: float) -> bool:
        if seconds >= self._next_report:
            self._next_report = seconds + REPORT_EVERY
            self.session.context.tell(f"{self.step}: running for {seconds:.0f} s, of at most {self.command.timeout:g}")
        return not self.runner.withdrawn.is_set()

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
