"""Run one script: in a process group of its own, with no stdin, and with its output going straight to files.

Files, not pipes, so that a script neither blocks on a child that it leaves running nor dies with the engine.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Callable, Iterator

if TYPE_CHECKING:
    from maestroctl.run.state import Command

TIMED_OUT = 124
GRACE = 2.0  # seconds between SIGTERM and SIGKILL
MOMENT, FIRST_REPORT, REPORT_EVERY = 0.02, 1.0, 10.0
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(
    command: Command,
    root: str,
    stdout: str,
    stderr: str,
    lock: int | None = None,
    report: Callable[[float], None] = lambda seconds: None,
) -> tuple[int, str | None]:
    """The exit code, and the fault if the script did not end by itself. It inherits the descriptor `lock`.

    If the engine is told to stop meanwhile, the script is ended first, and then KeyboardInterrupt is raised.
    """
    folder = os.path.normpath(os.path.join(root, command.cwd or "."))
    watch = _Watch(command.timeout, report)
    with open(stdout, "wb") as out, open(stderr, "wb") as err, watch.taking_signals():
        try:
            child = subprocess.Popen(
                command.argv,
                cwd=folder,
                env={**os.environ, "PWD": folder, **command.env},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                pass_fds=[] if lock is None else [lock],
                start_new_session=True,
            )
        except OSError as error:
            what = f"the folder {command.cwd}" if error.filename == folder else command.argv[0][:200]
            return 127 if isinstance(error, FileNotFoundError) else 126, f"could not start: {what}: {error.strerror}"
        code = watch.wait_for(child)
    if watch.timed_out:
        return TIMED_OUT, f"timed out after {command.timeout:g} s"
    return code if code >= 0 else 128 - code, None


class _Watch:
    """A thread keeps the time, so that the main one can block in `wait` and wake the moment the script ends."""

    def __init__(self, timeout: float, report: Callable[[float], None]) -> None:
        self.timeout = timeout
        self.report = report
        self.timed_out = False
        self.stopped = False
        self.ended = threading.Event()
        self.wakeups: SimpleQueue[None] = SimpleQueue()  # the one primitive that a signal handler may use

    @contextmanager
    def taking_signals(self) -> Iterator[None]:
        """An exception between the fork and the wait would leave the script running, so signals only set a flag."""

        def stop(*_: object) -> None:
            self.stopped = True
            self.wakeups.put(None)

        heeded = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
        before = {n: signal.signal(n, stop) for n in heeded if signal.getsignal(n) != signal.SIG_IGN}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            if self.stopped:
                raise KeyboardInterrupt

    def wait_for(self, child: subprocess.Popen[bytes]) -> int:
        if _ends_within(child, min(MOMENT, self.timeout)) and not self.stopped:
            return child.wait()
        thread = threading.Thread(target=self._keep_time, args=[child.pid], daemon=True)
        thread.start()
        code = child.wait()
        self.ended.set()
        self.wakeups.put(None)
        thread.join()
        return code

    def _keep_time(self, group: int) -> None:
        started, pause = time.monotonic(), FIRST_REPORT
        while not self.timed_out:
            try:
                self.wakeups.get(timeout=max(min(pause, started + self.timeout - time.monotonic()), 0))
                break
            except Empty:
                elapsed, pause = time.monotonic() - started, REPORT_EVERY
                self.timed_out = elapsed >= self.timeout
                if not self.timed_out:
                    self.report(elapsed)
        if self.timed_out or self.stopped:
            _signal(group, signal.SIGTERM)
            self.ended.wait(GRACE)
            _signal(group, signal.SIGKILL)


def _ends_within(child: subprocess.Popen[bytes], seconds: float) -> bool:
    """It spares a quick script the thread, which would cost as much as the script. Only Linux can tell."""
    try:
        with open(os.pidfd_open(child.pid), "rb", buffering=0) as handle:
            return bool(select.select([handle], [], [], seconds)[0])
    except (AttributeError, OSError, ValueError):
        return False


def _signal(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # it has ended already
        os.killpg(group, number)
