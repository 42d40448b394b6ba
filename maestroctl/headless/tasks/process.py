"""A task's process. It drives one turn after another, records why it stops, and exits."""

from __future__ import annotations

import os
import signal
import threading
import time
from contextlib import suppress

from maestroctl.core.run.state import DONE
from maestroctl.errors import Interrupted, Problem, Setup
from maestroctl.headless.driver import loop
from maestroctl.headless.driver.budget import Budget
from maestroctl.headless.tasks import control
from maestroctl.headless.tasks.journal import Task, status
from maestroctl.headless.tasks.runtime_adapter import MAX_IN_LEDGER, RuntimeAdapter
from maestroctl.headless.tasks.state import CANCELLED, COMPLETED, FAILED, RUNNING, WAITING
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system import redaction
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project, assets, leads
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init
from maestroctl.verbs.repair import Reset, steering
from maestroctl.verbs.session import Session

LOOK_EVERY = 0.1  # seconds between looks for a request to cancel


def main(root: str, id: str, lock: int) -> None:
    """`lock` is the descriptor of the task's lock, which whoever started this process has handed over."""
    os.set_inheritable(lock, False)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    leads.disown()
    task = Task(Project(root), id)
    with task.locked():
        task.record(status(RUNNING, pid=os.getpid()))
    threading.Thread(target=_heed_cancelling, args=[Task(task.project, id)], daemon=True).start()
    while True:
        budget = Budget()
        *before, ending = _take_a_turn(task, budget)
        with task.locked() as state:  # so a message either is seen here, or finds the lock free
            if state.is_cancelling:
                before, ending = [], status(CANCELLED)
            elif ending["status"] == COMPLETED and state.inbox:
                ending = status(RUNNING, pid=os.getpid())
            task.record(*before, {**ending, "usage": budget.usage.dump()})
            if not state.is_active:
                return os.close(lock)


def _heed_cancelling(task: Task) -> None:
    """End this process once its task is cancelled.

    Only the process itself can be sure of its pid. It also ends if its journal is gone.
    """
    with suppress(OSError, Problem):
        while not task.look().is_cancelling:
            time.sleep(LOOK_EVERY)
    os.kill(os.getpid(), signal.SIGTERM)


def _take_a_turn(task: Task, budget: Budget) -> list[Json]:
    """The events that say how it ended."""
    context, settings = Context(task.project, assets.command_words(), lambda _: None), task.state.settings
    reports: list[Json] = []
    unanswered: list[Json] = []

    def runtime(processes: ProcessTree) -> RuntimeAdapter:
        return RuntimeAdapter(start(processes), task, unanswered)

    try:
        start = control.runtime(task.project, settings)
        options = loop.DriverOptions(settings["runtime"], runtime, 1, budget, None, reports.append)
        ending = loop.drive(context, _ready_run(context, task), options)
    except (Interrupted, KeyboardInterrupt):
        return [_failed("its process was ended by a signal", died=True)]
    except Problem as problem:
        return [_failed(f"{problem.message.rstrip('.')}. {context.spell_out(problem.hint)}")]
    except Exception as error:  # there is no terminal to show it on
        return [_failed(f"{type(error).__name__}: {error}")]
    if ending["event"] == DONE:
        return [status(COMPLETED)]
    if ending["event"] == CANCELLED:
        return [status(CANCELLED)]
    if ending["event"] == loop.PARKED and unanswered:
        return [unanswered[0], status(WAITING)]
    return [_failed(next((e["reason"] for e in reports if e["event"] == "step_failed"), ending["reason"]))]


def _failed(reason: str, **more: Json) -> Json:
    return status(FAILED, reason=redaction.recordable(reason).strip(), **more)


def _ready_run(context: Context, task: Task) -> Init:
    """Each turn starts the run over. It holds nothing that the journal lacks, so one that cannot go on is replaced."""
    state = task.look()
    message = state.turn or "\n\n".join(state.inbox) or state.prompt
    given, resume = [f"message={clip(message, MAX_IN_LEDGER)}"], Init(slug=task.id)
    session = Session(context, resume)
    try:
        session.load()
    except Setup:
        return Init(slug=task.id, workflow=assets.shipped("workflows", "task.yaml"), input=given, force=True)
    if state.turn is None or session.state.is_over:
        steering.reset(context, Reset(slug=task.id, all=True, input=given))
    return resume
