"""Try the commands of `until` waits. Only a success, or a failure at the deadline, reaches the ledger."""

from __future__ import annotations

import time
from typing import Callable, Mapping

from maestroctl.core.run import actions
from maestroctl.core.run.events import Waited
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.syntax import reply
from maestroctl.system import logs, now
from maestroctl.system.processes import command
from maestroctl.system.processes.outcome import Outcome
from maestroctl.system.redaction import quoted
from maestroctl.verbs.session import Session, own_argv, script_variables, waking
from maestroctl.verbs.session.alarms import Alarms

MOST_AT_ONCE = 8
BETWEEN_WORK = 2  # seconds for which polls may keep a lead from other work
_CANNOT_START = (126, 127)  # as a shell has it. Such a command would be waited for in vain
_NEEDS_A_PERSON = ("no_gh", "not_logged_in", "no_remote", "several_remotes", "fork", "unknown_host", "not_github")


def poll(session: Session, is_wanted: Callable[[], bool], env: Mapping[str, str] | None = None) -> bool:
    """Try each command that is due, once, while that is wanted. Returns whether the run has moved."""
    seq, due = session.state.seq, waking.due_polls(session)
    while due and is_wanted() and session.state.seq == seq:
        began, steps, due = now(), due[:MOST_AT_ONCE], due[MOST_AT_ONCE:]
        in_vain, answers, last_looks = [], [], []
        for step, outcome in zip(steps, _side_by_side(session, steps, is_wanted, env)):
            attempt = session.state.attempts[step]
            if outcome and (answer := _answer(outcome, step, attempt.claim)):
                answers.append(answer)
            elif outcome and attempt.sleep and attempt.sleep.until and attempt.sleep.until <= began:
                last_looks.append(attempt.claim)
            else:
                in_vain.append(attempt.claim)
        Alarms(session.store, session.state).note_polls(in_vain)
        waking.record(session, answers, last_looks)
    return session.state.seq != seq


def poll_between_work(session: Session) -> bool:
    """`poll`, for a lead. A slow command is ended, and tried again later, if other work is waiting to be served."""
    is_idle = isinstance(session.next_action()[0], (actions.Sleep, actions.Wait))
    end = time.monotonic() + BETWEEN_WORK
    return poll(session, lambda: is_idle or time.monotonic() < end)


def _side_by_side(
    session: Session, steps: list[str], is_wanted: Callable[[], bool], env: Mapping[str, str] | None
) -> list[Outcome | None]:
    """None stands for a try that was cut short."""
    started: list[command.Started] = []
    with command.uninterrupted():
        try:
            for step in steps:
                started.append(_start(session, step, env))
            while (left := [each for each in started if not each.is_over]) and is_wanted():
                if command.is_told_to_stop():
                    break
                command.wait_for_any(left)
        finally:
            for each in started:
                each.stop()
            outcomes = [each.finish() for each in started]
    return [outcome if outcome and outcome.is_result else None for outcome in outcomes]


def _start(session: Session, step: str, env: Mapping[str, str] | None) -> command.Started:
    """Each try writes over the log of the one before."""
    attempt = session.state.attempts[step]
    assert attempt.sleep and attempt.sleep.poll
    own = attempt.sleep.poll.copy()
    own.argv, own.env = own_argv(own.argv), {**script_variables.of(session, step), **own.env}
    out_path, err_path = (logs.path_for_writing(session.store, attempt.claim, kind) for kind in ("out", "err"))
    with open(out_path, "w+b") as out, open(err_path, "w+b") as err:  # the supervisor has its own descriptors
        return command.Started(own, session.context.project.root, (out.fileno(), err.fileno()), env=env)


def _answer(outcome: Outcome, step: str, claim: str) -> Waited | None:
    """None if a later try may go better."""
    event = Waited(step=step, claim=claim)
    text = outcome.stdout[-MAX_FILE_BYTES:].decode("utf-8-sig", errors="replace")
    fields, fault = reply.script_fields(text, len(outcome.stdout) > MAX_FILE_BYTES)
    if not outcome.code:
        event.outputs, event.fault, event.stand_ins = fields, fault, outcome.stand_ins if fields else {}
    elif outcome.code in _CANNOT_START:
        event.fault = outcome.fault or f"exited with {outcome.code}: a program in it is missing, or cannot be run"
    elif isinstance(error := fields.get("error"), dict) and error.get("code") in _NEEDS_A_PERSON:
        event.fault = quoted(f"cannot go on: {error.get('message')}. {error.get('hint') or ''}")
    else:
        return None
    return event
