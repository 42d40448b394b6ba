"""Run a command under the supervisor: in a session of its own, with no terminal, and with a time limit.

A command that exits by itself may leave a server running. One that is ended is ended with all that it has started.
"""

from __future__ import annotations

import os
import selectors
import signal
import threading
import time
from contextlib import contextmanager

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import Setup
from maestroctl.system import git_hook
from maestroctl.system.processes import launch, reaper
from maestroctl.system.processes.outcome import Outcome
from maestroctl.system.redaction import Secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator, Mapping, Sequence

    from maestroctl.core.run.state import Command

_LOOK_EVERY = 0.05
_signals: list[int] = []  # those that the main thread is heeding now. They stop the commands of every thread.


class Tracking:
    """How other processes reach a command, and learn what became of it."""

    def __init__(self, *, mark: str, stop_file: str, record: int, started: bytes, outlives_engine: bool) -> None:
        self.mark = mark  # of its processes
        self.stop_file = stop_file  # it is stopped as soon as this exists
        self.record = record  # the descriptor that its result is written to
        self.started = started  # written there just before it starts, and synced if it is to run only once
        self.outlives_engine = outlives_engine  # whether it goes on if this process is killed


def run(
    command: Command,
    root: str,
    logs: tuple[int, int],
    *,
    env: Mapping[str, str] | None = None,
    stdin: int | None = None,
    locks: Sequence[int] = (),
    tracking: Tracking | None = None,
    is_wanted: Callable[[float], bool] = lambda seconds: True,
) -> Outcome | None:
    """Run it to its end. The outcome is None if the supervisor was killed, and the command was therefore ended.

    `logs` are descriptors for its stdout and stderr, and `stdin` is one too. `env` takes the place of this process's
    environment. `locks` are held until it has ended.
    `is_wanted` is asked often, with the seconds so far, and stops it by answering False.
    If this process is told to stop meanwhile, the command is ended first, and then KeyboardInterrupt is raised.
    """
    folder = os.path.abspath(os.path.join(root, command.cwd or "."))
    mark = tracking.mark if tracking else reaper.new_mark()
    inherited = {**os.environ, **git_hook.variables_for(folder)} if env is None else env
    variables = launch.child_environment({**inherited, **command.env}, folder, [mark])
    description = {
        "argv": [os.fsencode(word) for word in command.argv],
        "env": {os.fsencode(name): os.fsencode(value) for name, value in variables.items()},
        "secrets": Secrets(variables, folder).names,
        "folder": os.fsencode(folder),
        "program_name": command.argv[0][:200],
        "folder_name": f"the folder {command.cwd or folder}",
        "timeout": command.timeout,
        "stdout_bytes": MAX_FILE_BYTES + 1,
        "has_stdin": stdin is not None,
        "mark": mark,
        "started": tracking.started if tracking else None,
        "once": command.once,
        "stop_file": os.fsencode(tracking.stop_file if tracking else ""),
        "outlives_engine": bool(tracking and tracking.outlives_engine),
    }
    with heeding_signals() as signals:  # an exception in their place could leave the command running
        descriptors = (*logs, tracking.record if tracking else None, *locks, stdin)
        job = launch.Job(description, [each for each in descriptors if each is not None])
        pid, _, data = _reply(job, lambda seconds: not _signals and is_wanted(seconds)).partition(b"\n")
        if not (outcome := Outcome.loads(data)):
            reaper.end(mark, [int(pid)] if pid else [])
        is_cut_short = bool(_signals) and not (outcome and outcome.is_result)
    if signals or is_cut_short:
        raise KeyboardInterrupt
    if outcome and not outcome.is_result and not pid:
        raise OSError(outcome.code, outcome.fault, f"{root}: the record of a script's start")
    return outcome


def cut_off(what: str) -> Setup:
    """The error for a command that has no outcome."""
    return Setup("killed", f"the process that ran {what} was killed", "Send the call again to run it anew.")


def _reply(job: launch.Job, is_wanted: Callable[[float], bool]) -> bytes:
    started, reply, is_over = time.monotonic(), bytearray(), False
    try:
        with selectors.DefaultSelector() as selector:
            selector.register(job.reply, selectors.EVENT_READ)
            while not is_over and is_wanted(time.monotonic() - started):
                if selector.select(_LOOK_EVERY):
                    reply += (data := job.reply.read(2**16))
                    is_over = not data
    finally:
        if not is_over:
            job.order(b"stop")
        reply += job.finish()
    return bytes(reply)


@contextmanager
def heeding_signals(then: Callable[[], None] = lambda: None) -> Iterator[list[int]]:
    """Within the block, a signal to stop raises nothing. It stops every command, and then calls the function.

    The list gathers those signals. Only the main thread gets any, so in another the block changes nothing.
    """
    heard: list[int] = []

    def hear(number: int, _: object) -> None:
        heard.append(number)
        _signals.append(number)
        then()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    before = {number: signal.signal(number, hear) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield heard
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        del _signals[len(_signals) - len(heard) :]
