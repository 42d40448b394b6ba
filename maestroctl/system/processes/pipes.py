"""Read a program's stdout and stderr from pipes.

A file would not do: a program that reopens it truncates it, and nothing shows when its last writer has finished.
"""

from __future__ import annotations

import os
import selectors
import time

from maestroctl.system.processes import reaper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from typing import Callable

MAX_FILTERING = 10.0  # seconds for which a filter may go on after its program has exited
_LOOK_EVERY = 0.02
_WHOLE_PIPE = 2**20  # bytes: the most that Linux lets one hold
# For a few files, poll() takes the fewest calls. Some Pythons on macOS lack it.
Selector: Callable[[], selectors.BaseSelector] = getattr(selectors, "PollSelector", selectors.DefaultSelector)


class Pipes:
    """Passes what a child prints to two functions, piece by piece. The pipes are closed with the `with` block."""

    def __init__(self, child: Popen[bytes], on_out: Callable[[bytes], None], on_err: Callable[[bytes], None]) -> None:
        assert child.stdout and child.stderr
        self._child = child
        self._streams = (child.stdout, child.stderr)
        self._selector = Selector()
        for stream, take in zip(self._streams, (on_out, on_err)):
            self._selector.register(stream.fileno(), selectors.EVENT_READ, take)

    def __enter__(self) -> Pipes:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._selector.close()
        for stream in self._streams:
            stream.close()

    @property
    def are_open(self) -> bool:
        return bool(self._selector.get_map())

    def read(self, seconds: float | None) -> None:
        """Pass on all that is in the pipes. If they are empty, wait at most so long for more."""
        for key, _ in self._selector.select(seconds):
            if data := os.read(key.fd, _WHOLE_PIPE):
                key.data(data)
            else:
                self._selector.unregister(key.fd)

    def read_until_exit(self, must_stop: Callable[[], bool] = lambda: False) -> bool:
        """Read until the child exits. Returns False if it was given up first."""
        pause = 0.00005
        while self._child.poll() is None:
            if must_stop():
                return False
            if self.are_open:
                self.read(_LOOK_EVERY)
            else:  # most often it is exiting just now
                time.sleep(pause)
                pause = min(pause * 2, _LOOK_EVERY)
        return True

    def read_the_rest(self, mark: str, seconds: float, must_stop: Callable[[], bool] = lambda: False) -> bool:
        """After the child's exit, read until the pipes close. Returns False if it was given up first.

        A server may hold them for ever, so the wait ends after so many seconds, unless a filter is still at work.
        """
        exited = time.monotonic()
        while self.are_open:
            if must_stop():
                return False
            if (waited := time.monotonic() - exited) > seconds:
                if waited > MAX_FILTERING or not reaper.has_unfinished_filter(mark, self._child.pid):
                    self.read(0)
                    break
                seconds = waited + 0.2
            self.read(_LOOK_EVERY)
        return True


def exit_code(child: Popen[bytes]) -> int:
    """The code of a child that has exited, as a shell gives it."""
    return child.returncode if child.returncode >= 0 else 128 - child.returncode
