"""Processes that end together, with all that they have started: a driver's workers, their tools and servers."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.syntax import without_escapes
from maestroctl.system import git_hook, logs
from maestroctl.system.processes import launch, reaper
from maestroctl.system.processes.pipes import Pipes, exit_code
from maestroctl.system.project import leads
from maestroctl.system.redaction import Secrets
from maestroctl.system.redactor import Stream

_LATE_OUTPUT = 0.3  # seconds for which a program's output is waited for after its exit


class Ended(Exception):
    """The tree has been ended, so it starts nothing more."""


class Overdue(Exception):
    """A program has been ended, since its time was up."""


class Exit(NamedTuple):
    code: int
    stderr: str  # its end


class ProcessTree:
    def __init__(self, mark: str, watch: launch.Job, parent: ProcessTree | None = None) -> None:
        self._mark = mark
        self._watch = watch
        self._line: tuple[ProcessTree, ...] = (self, *(parent._line if parent else ()))
        self._lock: threading.Lock = parent._lock if parent else threading.Lock()
        self._children: set[subprocess.Popen[bytes]] = set()  # with those of its parts
        self._is_ended = False

    def part(self, mark: str | None = None) -> ProcessTree:
        """A tree that can be ended alone, and else ends with this one. Whoever knows its `mark` can end it too."""
        return ProcessTree(mark or reaper.new_mark(), self._watch, self)

    def start(
        self, argv: Sequence[str], cwd: str, env: Mapping[str, str] | None = None, **streams: Any
    ) -> subprocess.Popen[bytes]:
        """Start a program. `env` takes the place of this process's environment. Raises OSError or Ended."""
        env = {**(os.environ if env is None else env), leads.WORKER: "1"}
        env = launch.child_environment(env, cwd, [tree._mark for tree in self._line])
        streams.setdefault("stdin", subprocess.DEVNULL)
        with self._lock:
            if any(tree._is_ended for tree in self._line):
                raise Ended
            child: subprocess.Popen[bytes] = subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, **streams)
            self._watch.order(b"+%d\n" % child.pid)
            for tree in self._line:
                tree._children.add(child)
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
        part, lines, errors = self.part(), _Lines(on_line), bytearray()
        env = {**(os.environ if env is None else env), **git_hook.variables_for(cwd)}

        def take_stderr(data: bytes) -> None:
            errors.extend(data)
            del errors[: -logs.TAIL_BYTES]

        with tempfile.TemporaryFile() as given:
            given.write(stdin.encode())
            given.seek(0)
            child = part.start(argv, cwd, env, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        said = Stream(Secrets(env, cwd), take_stderr)  # redacted before its start is cut off
        with Pipes(child, lines.add, said.take) as pipes:
            try:
                pipes.read_until_exit()
                pipes.read_the_rest(part._mark, _LATE_OUTPUT)
            finally:
                part.end()
        lines.flush()
        said.flush()
        return Exit(exit_code(child), without_escapes(errors.decode(errors="replace")).strip())

    @contextmanager
    def part_for(self, seconds: float) -> Iterator[ProcessTree]:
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
        reaper.end(self._mark, {child.pid for child in children})
        with self._lock:
            for child in children:
                child.poll()
                self._watch.order(b"-%d\n" % child.pid)
            for tree in self._line:
                tree._children -= children


class _Lines:
    """Gathers pieces of output into lines. One that is over the limit is passed on in parts."""

    def __init__(self, on_line: Callable[[str], None]) -> None:
        self._on_line = on_line
        self._line = bytearray()

    def add(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for piece in whole:
            self._line += piece + b"\n"
            self.flush()
        self._line += rest
        if len(self._line) >= MAX_FILE_BYTES:
            self.flush()

    def flush(self) -> None:
        line, self._line = self._line, bytearray()
        if line:
            self._on_line(line.decode(errors="replace"))


@contextmanager
def supervised(*locks: int) -> Iterator[ProcessTree]:
    """A tree that ends with the block, or with this process. The descriptors `locks` are held until it has."""
    mark = reaper.new_mark()
    watch = launch.Job({"mark": mark}, locks)
    tree = ProcessTree(mark, watch)
    try:
        yield tree
    finally:
        tree.end()
        watch.order(b"\n")
        watch.reply()  # there is none, but the line ends only when the locks are free
        watch.close()
