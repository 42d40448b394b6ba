"""Keeps a pipe whose reader has stalled from holding up the driver. What the reader has not taken waits for it."""

from __future__ import annotations

import os
import select
import stat
import threading
import time
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import Iterator

from maestroctl.errors import Interrupted
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.terminal import ERR, OUT
from maestroctl.system.processes.command import heeding_signals
from maestroctl.wording import counted

MAX_IN_MEMORY = 2**20  # bytes. More than that waits in a temporary file.
PATIENCE = 2.0  # seconds that a reader is given after a signal
_LOOK_EVERY = 0.005


class Relay:
    """A queue of lines for one pipe, and the thread that writes them."""

    def __init__(self, stream: int) -> None:
        self.stream = stream
        self.unsent = 0  # lines
        self._spool = SpooledTemporaryFile(MAX_IN_MEMORY)  # noqa: SIM115
        self._sent = self._size = 0  # bytes of the spool
        self._is_closed = False
        self._failure: OSError | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._pass_on, daemon=True).start()

    def put(self, data: bytes) -> None:
        """Queue data for the pipe. Raises OSError if there is no room for it, or if the pipe has refused a line."""
        if self._failure:
            raise self._failure
        with self._changed:
            self._spool.seek(self._size)
            self._spool.write(data)
            self._spool.flush()
            self._size += len(data)
            self.unsent += data.count(b"\n")
            self._changed.notify()

    def is_clear(self) -> bool:
        """Whether all is written, and the pipe has room for the call's last words."""
        return bool(self._failure or (self._sent == self._size and select.select([], [self.stream], [], 0)[1]))

    def close(self) -> None:
        with self._changed, suppress(OSError):
            self._is_closed = True
            self._changed.notify()
            self._spool.close()

    def _pass_on(self) -> None:
        while line := self._next_line():
            try:
                terminal.send(line, self.stream)
            except OSError as error:
                self._failure = error
                return
            with self._changed:
                self._sent += len(line)
                self.unsent -= line.count(b"\n")
                if self._sent == self._size and not self._is_closed:
                    self._sent = self._size = 0
                    self._spool.truncate(0)

    def _next_line(self) -> bytes:
        """The next line to write. Empty once it is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._sent < self._size)
            if self._is_closed:
                return b""
            self._spool.seek(self._sent)
            return self._spool.readline(self._size - self._sent)


@contextmanager
def never_blocking() -> Iterator[None]:
    """Within the block, no write to stdout or stderr waits for a pipe. Its end does, until a signal comes."""
    relays = {stream: Relay(stream) for stream in (OUT, ERR) if _is_a_pipe(stream)}
    if len(relays) == 2 and os.path.sameopenfile(OUT, ERR):  # their lines must stay whole, and in order
        relays[ERR].close()
        relays[ERR] = relays[OUT]
    terminal.relays.update({stream: relay.put for stream, relay in relays.items()})
    was_interrupted = False
    try:
        yield
    except (Interrupted, KeyboardInterrupt):
        was_interrupted = True
        raise
    finally:
        stalled = _wait_for(relays, was_interrupted)
        terminal.relays.clear()
        for relay in relays.values():
            relay.close()
        _give_up_on(stalled)
        if stalled and not was_interrupted:
            raise Interrupted("The driver had stopped, and `status` shows where the run stands.")


def _is_a_pipe(stream: int) -> bool:
    mode = os.fstat(stream).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _wait_for(relays: dict[int, Relay], was_interrupted: bool) -> dict[int, Relay]:
    """Let the relays drain. Returns those whose readers have not caught up in time."""
    with heeding_signals() as heard:
        deadline = time.monotonic() + PATIENCE
        while stalled := {stream: relay for stream, relay in relays.items() if not relay.is_clear()}:
            if not (was_interrupted or heard):
                deadline = time.monotonic() + PATIENCE
            elif time.monotonic() > deadline:
                break
            time.sleep(_LOOK_EVERY)
    return stalled


def _give_up_on(stalled: dict[int, Relay]) -> None:
    """Nothing more is written to these, so that the process can exit."""
    unsent = stalled[OUT].unsent + 1 if OUT in stalled else 0  # with the last line, which is yet to come
    for stream in stalled:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream)
    if unsent:
        terminal.tell(f"maestroctl: nothing read stdout, so it lacks the last {counted(unsent, 'line')}")
