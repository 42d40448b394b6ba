"""What starting any child takes: its environment, and this process's supervisor."""

from __future__ import annotations

import marshal
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from maestroctl.system.processes import messages, reaper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Sequence

_HOME = os.path.abspath(f"{__file__}/../../../..")  # where this very package is imported from
_PROGRAM = "import sys; sys.path.append(sys.argv[1]); from maestroctl.system.processes.supervisor import main; main()"


def child_environment(env: Mapping[str, str], folder: str, marks: Sequence[str]) -> dict[str, str]:
    """The whole environment of a script, a command or a worker: `env`, and what the engine adds to it."""
    return {**env, "PWD": folder, reaper.MARKS: " ".join([*os.environ.get(reaper.MARKS, "").split(), *marks])}


class Job:
    """Something that the supervisor does for this process. It holds the descriptors `files` until it has done it."""

    def __init__(self, description: dict[str, Any], files: Sequence[int]) -> None:
        self.line = _supervisor.hand_over(marshal.dumps(description), files)
        self._has_orders = False

    def order(self, data: bytes) -> None:
        self._has_orders = True
        with suppress(OSError):  # the job is over, or the supervisor was killed
            messages.write(self.line, data)

    def reply(self) -> bytes | None:
        """Wait for its next reply. None if there are no more, or the supervisor was killed."""
        message = messages.receive(self.line)
        return message and message[0]

    def close(self, *, is_done: bool = False) -> None:
        """The line of one that is done serves another job, unless an order may still be on its way."""
        if is_done and not self._has_orders:
            _supervisor.idle.append(self.line)
        else:
            self.line.close()


class _Supervisor:
    """The way to the supervisor, which is started at the first need, and again if it has been killed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self.idle: list[socket.socket] = []  # lines whose jobs are done, each with a thread that waits for another

    def prepare(self) -> None:
        with self._lock:
            self._socket = self._socket or self._start()

    def hand_over(self, job: bytes, files: Sequence[int]) -> socket.socket:
        """Returns the job's line."""
        with self._lock:
            while self.idle:
                try:
                    messages.send(line := self.idle.pop(), job, files)
                    return line
                except ConnectionError:
                    line.close()
            line, theirs = socket.socketpair()
            with theirs:
                self.connect(theirs)
        with suppress(ConnectionError):  # it was killed just now, which the missing reply will show
            messages.send(line, job, files)
        return line

    def connect(self, theirs: socket.socket) -> None:
        if self._socket:
            if _passes(self._socket, theirs):
                return
            self._socket.close()
        self._socket = self._start()
        _passes(self._socket, theirs)

    def _start(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        argv = [sys.executable, "-ISB" if sys.dont_write_bytecode else "-IS", "-c", _PROGRAM, _HOME]
        nowhere = subprocess.DEVNULL
        with theirs:
            child = subprocess.Popen(
                argv, cwd="/", stdin=theirs.fileno(), stdout=nowhere, stderr=nowhere, start_new_session=True
            )
        self._waiter = threading.Thread(target=child.wait, daemon=True)
        self._waiter.start()
        return ours

    def dismiss(self) -> None:
        with self._lock, suppress(ConnectionError):
            while self.idle:
                self.idle.pop().close()
            connection, self._socket = self._socket, None
            if connection:
                with connection:
                    messages.send(connection, b"")
                    if not messages.receive(connection):  # else it has a job to finish
                        self._waiter.join()


def _passes(connection: socket.socket, line: socket.socket) -> bool:
    """Wait until the supervisor has the line, since macOS may shut a socket that is closed on its way."""
    with suppress(ConnectionError):
        messages.send(connection, b"", [line.fileno()])
    return messages.receive(connection) is not None


def prepare_supervisor() -> None:
    """Start it ahead of the first job, so that it loads while this process does."""
    _supervisor.prepare()


def dismiss_supervisor() -> None:
    """Have the supervisor exit before this process does, unless a server or a script still needs it."""
    _supervisor.dismiss()


def _start_afresh() -> None:
    """A fork needs a supervisor of its own, which has its limits and sees its death."""
    global _supervisor
    _supervisor = _Supervisor()


_supervisor = _Supervisor()
os.register_at_fork(after_in_child=_start_afresh)
