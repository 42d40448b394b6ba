"""Processes that end together, with all that they have started."""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from typing import IO, Any, Callable, Iterator, Mapping, NamedTuple, Sequence

from maestroctl.driver import keeper
from maestroctl.system import logs
from maestroctl.workflow.model import MAX_FILE_BYTES

_numbers = itertools.count(1)


class Ended(Exception):
    """The family has been ended, so it starts nothing more."""


class Overdue(Exception):
    """A program has been ended, since its time was up."""


class Exit(NamedTuple):
    code: int
    stderr: str  # its end


class Family:
    def __init__(self, mark: str, pipe: IO[bytes], parent: Family | None = None) -> None:
        self._mark = mark
        self._pipe = pipe  # to the keeper
        self._line: tuple[Family, ...] = (self, *(parent._line if parent else ()))
        self._lock: threading.Lock = parent._lock if parent else threading.Lock()
        self._children: set[subprocess.Popen[bytes]] = set()  # with those of its parts
        self._is_ended = False

    def part(self) -> Family:
        """A family that can be ended alone, and else ends with this one."""
        return Family(f"{self._mark}{next(_numbers)}-", self._pipe, self)

    def start(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        *,
        marked: bool = True,
        **streams: Any,
    ) -> subprocess.Popen[bytes]:
        """`env` is the whole environment: the driver's, if None. Raises OSError or Ended.

        What a process that is not `marked` leaves running in a group of its own is no part of the family.
        """
        env = {**(os.environ if env is None else env), "PWD": cwd, **({keeper.MARK: self._mark} if marked else {})}
        streams.setdefault("stdin", subprocess.DEVNULL)
        with self._lock:
            if any(family._is_ended for family in self._line):
                raise Ended
            child: subprocess.Popen[bytes] = subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, **streams)
            self._tell_keeper(f"+{child.pid}")
            for family in self._line:
                family._children.add(child)
        return child

    def run(
        self,
        argv: Sequence[str],
        cwd: str,
        stdin: str,
        on_line: Callable[[str], None],
        env: Mapping[str, str] | None = None,
    ) -> Exit:
        """Run a program, and then end what it has left running. Whatever `on_line` raises ends it, and is raised."""
        part, raised = self.part(), []

        def read(stdout: IO[bytes]) -> None:
            try:
                with stdout:
                    while line := stdout.readline(MAX_FILE_BYTES):
                        on_line(line.decode(errors="replace"))
            except Exception as error:
                raised.append(error)
                part.end()

        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin.encode())
            given.seek(0)
            child = part.start(argv, cwd, env, stdin=given, stdout=subprocess.PIPE, stderr=errors)
            reader = threading.Thread(target=read, args=[child.stdout], daemon=True)
            reader.start()
            code = child.wait()
            part.end()
            reader.join()
            if raised:
                raise raised[0]
            errors.seek(max(errors.seek(0, os.SEEK_END) - logs.TAIL_BYTES, 0))
            said = logs.without_colours(errors.read().decode(errors="replace")).strip()
            return Exit(code if code >= 0 else 128 - code, said)

    @contextmanager
    def part_for(self, seconds: float) -> Iterator[Family]:
        """A part that is ended after so long. The block then raises Overdue."""
        part, overdue = self.part(), threading.Event()

        def end() -> None:
            overdue.set()
            part.end()

        timer = threading.Timer(seconds, end)
        timer.daemon = True
        timer.start()
        try:
            yield part
        except Ended:
            if not overdue.is_set():
                raise
        finally:
            timer.cancel()
        if overdue.is_set():
            raise Overdue

    def end(self) -> None:
        self._is_ended = True
        self.sweep()

    def sweep(self) -> None:
        """End every process that there is now, and wait until they are gone."""
        with self._lock:
            children = set(self._children)
        if not children:
            return
        keeper.end(self._mark, {child.pid for child in children})
        with self._lock:
            for child in children:
                child.poll()
                self._tell_keeper(f"-{child.pid}")
            for family in self._line:
                family._children -= children

    def _tell_keeper(self, line: str) -> None:
        with suppress(OSError, ValueError):  # someone has killed it, or the driver is closing
            self._pipe.write(f"{line}\n".encode())


@contextmanager
def kept(*locks: int) -> Iterator[Family]:
    """A family that ends with the block, or with this process. Its keeper holds these descriptors until it has."""
    mark = f"{os.getpid()}.{os.urandom(6).hex()}-"
    argv = [sys.executable, "-I", "-S", keeper.__file__, mark]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, 0, stdin=subprocess.PIPE, pass_fds=locks, start_new_session=True, **quiet) as watcher:
        assert watcher.stdin
        family = Family(mark, watcher.stdin)
        try:
            yield family
        finally:
            family.end()
