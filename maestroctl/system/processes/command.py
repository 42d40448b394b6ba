"""Run a command under the supervisor: in a session of its own, with no terminal, and with a time limit.

A command that exits by itself may leave a server running. One that is ended is ended with all that it has started.
"""

from __future__ import annotations

import os
import selectors
import signal
import sys
import threading
import time
from contextlib import contextmanager

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import Setup
from maestroctl.system import git_hook
from maestroctl.system.processes import launch, reaper
from maestroctl.system.processes.outcome import Outcome
from maestroctl.system.processes.pipes import Selector
from maestroctl.system.redaction import Secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable, Iterator, Mapping, Sequence

    from maestroctl.core.run.state import Command

_LOOK_EVERY = 0.05
_FILES_IN_USE, _FILES_OF_A_COMMAND = 64, 20  # at most, here or in the supervisor
_AS_BYTES = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()  # as `os.fsencode`, which is slower
# The main thread's `heeding_signals` blocks, the innermost last. What one has heard stops the commands of every thread.
_heeding: list[tuple[list[int], Callable[[], None]]] = []


class Tracking:
    """How other processes reach a command, and learn what became of it."""

    def __init__(self, *, mark: str, stop_file: str, record: int, started: bytes, outlives_engine: bool) -> None:
        self.mark = mark  # of its processes
        self.stop_file = stop_file  # it is stopped as soon as this exists
        self.record = record  # the descriptor that its result is written to
        self.started = started  # written there just before it starts, and synced if it is to run only once
        self.outlives_engine = outlives_engine  # whether it goes on if this process is killed


class Started:
    """A command that the supervisor runs. Make it while signals are heeded, or an exception could leave it running.

    `logs` are descriptors for its stdout and stderr, and `stdin` is one too. `env` takes the place of this process's
    environment. `locks` are held until it has ended.
    """

    def __init__(
        self,
        command: Command,
        root: str,
        logs: tuple[int, int],
        *,
        env: Mapping[str, str] | None = None,
        stdin: int | None = None,
        locks: Sequence[int] = (),
        tracking: Tracking | None = None,
    ) -> None:
        folder = os.path.abspath(os.path.join(root, command.cwd or "."))
        mark = tracking.mark if tracking else reaper.new_mark()
        inherited = {**os.environ, **git_hook.variables_for(folder)} if env is None else env
        variables = launch.child_environment({**inherited, **command.env}, folder, [mark])
        description = {
            "argv": [os.fsencode(word) for word in command.argv],
            "env": {name.encode(*_AS_BYTES): value.encode(*_AS_BYTES) for name, value in variables.items()},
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
        descriptors = (*logs, tracking.record if tracking else None, *locks, stdin)
        self.job = launch.Job(description, [each for each in descriptors if each is not None])
        self.is_over = False
        self._root, self._mark, self._is_stopped = root, mark, False
        self._replies: list[bytes] = []  # its pid, which is empty if it was not started, and then its outcome

    def read(self) -> None:
        reply = self.job.reply()
        self._replies += [] if reply is None else [reply]
        self.is_over = reply is None or len(self._replies) == 2

    def stop(self) -> None:
        """Have it ended. It does not wait for that."""
        if not (self.is_over or self._is_stopped):
            self._is_stopped = True
            self.job.order(b"stop")

    def finish(self) -> Outcome | None:
        """End it, unless it is over, and wait until it is gone. None if the supervisor was killed."""
        self.stop()
        while not self.is_over:
            self.read()
        pid, data, *_ = *self._replies, b"", b""
        self.job.close(is_done=bool(data))
        if not (outcome := Outcome.loads(data)):
            reaper.end(self._mark, [int(pid)] if pid else [])
        elif not outcome.is_result and not pid:
            raise OSError(outcome.code, outcome.fault, f"{self._root}: the record of a script's start")
        return outcome


def wait_for_any(commands: Iterable[Started], seconds: float = _LOOK_EVERY) -> bool:
    """Wait until one of them is over. False if none is after so long."""
    deadline = time.monotonic() + seconds
    with Selector() as selector:
        for each in commands:
            selector.register(each.job.line.fileno(), selectors.EVENT_READ, each)
        while ready := [key.data for key, _ in selector.select(deadline - time.monotonic())]:
            for each in ready:
                each.read()
            if any(each.is_over for each in ready):
                return True
    return False


def run(
    command: Command,
    root: str,
    logs: tuple[int, int],
    *,
    env: Mapping[str, str] | None = None,
    locks: Sequence[int] = (),
) -> Outcome | None:
    """Run it to its end. The outcome is None if the supervisor was killed, and the command was therefore ended.

    If this process is told to stop meanwhile, the command is ended first, and then KeyboardInterrupt is raised.
    """
    with uninterrupted():
        started = Started(command, root, logs, env=env, locks=locks)
        try:
            while not (is_told_to_stop() or wait_for_any([started])):
                pass
        finally:
            outcome = started.finish()
        if is_told_to_stop() and not (outcome and outcome.is_result):
            raise KeyboardInterrupt
    return outcome


def most_at_once() -> int:
    """How many commands the limit on open files leaves room for."""
    return max(1, (os.sysconf("SC_OPEN_MAX") - _FILES_IN_USE) // _FILES_OF_A_COMMAND)


def cut_off(what: str) -> Setup:
    """The error for a command that has no outcome."""
    return Setup("killed", f"the process that ran {what} was killed", "Send the call again to run it anew.")


def is_told_to_stop() -> bool:
    """Whether the main thread is heeding a signal to stop."""
    return any(heard for heard, _ in _heeding)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal to stop raises KeyboardInterrupt only at the end of the block."""
    with heeding_signals() as signals:
        yield
    if signals:
        raise KeyboardInterrupt


@contextmanager
def heeding_signals(then: Callable[[], None] = lambda: None) -> Iterator[list[int]]:
    """Within the block, a signal to stop raises nothing. It stops every command, and then calls the function.

    The list gathers those signals. Only the main thread gets any, so in another the block changes nothing.
    """
    heard: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield heard
        return
    numbers = () if _heeding else (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)  # an outer block has set the handlers
    _heeding.append((heard, then))
    before = {number: signal.signal(number, _hear) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield heard
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        _heeding.pop()


def _hear(number: int, _: object) -> None:
    heard, then = _heeding[-1]
    heard.append(number)
    then()
