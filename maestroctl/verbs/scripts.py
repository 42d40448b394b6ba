"""`--exec`: run the scripts that are due, one at a time, and record what was observed.

The ledger's lock is not held while a script runs. Instead each attempt has a lock of its own, which the script
inherits: whoever gets that lock and finds the attempt still open knows that nobody else is running it.
"""

from __future__ import annotations

import time

from maestroctl.errors import Setup
from maestroctl.run import actions, serve
from maestroctl.run.events import Discarded, Ran
from maestroctl.run.state import RUNNING, Attempt
from maestroctl.syntax.reply import script_fields
from maestroctl.system import logs, process
from maestroctl.system.lock import Lock, patience
from maestroctl.verbs import write
from maestroctl.verbs.replies import ScriptRun
from maestroctl.verbs.session import Session, own_argv
from maestroctl.workflow.model import MAX_FILE_BYTES


def run_all(session: Session) -> None:
    quiet_until = time.monotonic() + process.FIRST_REPORT
    while due := _due(session):
        taken = _take_one(session, due)
        if taken is None:
            return
        lock, path, attempt = taken
        if time.monotonic() > quiet_until:  # many short scripts are long work too
            session.context.tell(f"{path}: starting, after {len(session.extras.ran)} others")
            quiet_until = time.monotonic() + process.FIRST_REPORT
        with lock:
            session.load()
            if (path, attempt.claim) in ((path, open_.claim) for path, open_ in _due(session)):
                _run(session, path, session.state.attempts[path], lock)


def _due(session: Session) -> list[tuple[str, Attempt]]:
    return [] if session.state.status != RUNNING or session.hold() else serve.open_attempts(session.state, "script")


def _take_one(session: Session, due: list[tuple[str, Attempt]]) -> tuple[Lock, str, Attempt] | None:
    """A script that nobody is running. Failing that, wait for one, unless there are workers to serve meanwhile."""
    for path, attempt in due:
        if lock := Lock.take(logs.path_for_writing(session.store, attempt.claim, "lock"), 0):
            return lock, path, attempt
    if isinstance(session.next_action()[0], (actions.RunAgent, actions.RunAgents)):
        return None
    path, attempt = due[0]
    assert attempt.command
    session.context.tell(f"{path}: waiting for the process that is already running it")
    seconds = attempt.command.timeout + process.GRACE + patience()
    file = logs.path_for_writing(session.store, attempt.claim, "lock")
    if lock := Lock.take(file, seconds):
        return lock, path, attempt
    hint = f"End it (lsof names it), then go on with `maestroctl next --slug {session.store.slug} --exec`."
    raise Setup("lock_timeout", f"a process from an earlier start of `{path}` still holds {file}", hint)


def _run(session: Session, path: str, attempt: Attempt, lock: Lock) -> None:
    assert attempt.command
    command = attempt.command.copy()
    command.argv = own_argv(command.argv)
    stdout, stderr = (logs.path_for_writing(session.store, attempt.claim, kind) for kind in ("out", "err"))

    def report(seconds: float) -> None:
        session.context.tell(f"{path}: running for {seconds:.0f} s, of at most {command.timeout:g}")

    code, fault = process.run(command, session.context.project.root, stdout, stderr, lock.descriptor, report)
    event = Ran(step=path, claim=attempt.claim, exit_code=code, fault=fault, observed=True)
    if code == 0:
        event.outputs, event.fault = script_fields(*logs.read_end(stdout, MAX_FILE_BYTES))
    with session.lock():
        session.load(despite_edits=True)  # an edit made meanwhile halts what comes next, and must not cost this result
        still_open = path in session.state.attempts and session.state.attempts[path].claim == attempt.claim
        write.commit(session, event if still_open else Discarded(step=path, exit_code=code))
    session.extras.ran = [*session.extras.ran, ScriptRun(step=path, exit_code=code)]
