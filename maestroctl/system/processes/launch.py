"""What starting any child takes: its environment, and this process's supervisor."""

from __future__ import annotations

import array
import marshal
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from maestroctl.system.processes import reaper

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
        (their_orders, orders), (reply, their_reply) = os.pipe(), os.pipe()
        self._orders, self.reply = open(orders, "wb", buffering=0), open(reply, "rb", buffering=0)  # noqa: SIM115
        try:
            _supervisor.send([their_orders, their_reply, *files])
        finally:
            os.close(their_orders)
            os.close(their_reply)
        self.order(marshal.dumps(description))

    def order(self, data: bytes) -> None:
        with suppress(BrokenPipeError, ValueError):  # the job is over, or the supervisor was killed
            while data:
                data = data[self._orders.write(data) :]

    def finish(self) -> bytes:
        """Give no more orders, wait until the job is done, and return the rest of its reply."""
        self._orders.close()
        with self.reply:
            return self.reply.read()


class _Supervisor:
    """The way to the supervisor, which is started at the first need, and again if it has been killed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None

    def prepare(self) -> None:
        with self._lock:
            self._socket = self._socket or self._start()

    def send(self, descriptors: list[int]) -> None:
        message = [b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", descriptors))]
        with self._lock:
            if self._socket:
                with suppress(ConnectionError):
                    self._socket.sendmsg(*message)
                    return
                self._socket.close()
            self._socket = self._start()
            self._socket.sendmsg(*message)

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
            connection, self._socket = self._socket, None
            if connection:
                with connection:
                    os.write(connection.fileno(), b".")
                    if not os.read(connection.fileno(), 16):  # else it has a job to finish
                        self._waiter.join()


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
