"""Run one script: in a process group of its own, with no stdin, and with its output going straight to files.

Files, not pipes, so that a script neither blocks on a child that it leaves running nor dies with the engine.
"""

from __future__ import annotations

import os
import signal
import subprocess
import threading
import time
from typing import TYPE_CHECKING, Callable

if TYPE_CHECKING:
    from maestroctl.run.state import Command

TIMED_OUT = 124
GRACE = 2.0  # seconds between SIGTERM and SIGKILL
FIRST_REPORT, REPORT_EVERY = 1.0, 10.0


def run(
    command: Command, root: str, stdout: str, stderr: str, lock: int, report: Callable[[float], None]
) -> tuple[int, str | None]:
    """The exit code, and the fault if the script did not end by itself. It inherits the descriptor `lock`."""
    folder = os.path.normpath(os.path.join(root, command.cwd or "."))
    with open(stdout, "wb") as out, open(stderr, "wb") as err:
        try:
            child = subprocess.Popen(
                command.argv,
                cwd=folder,
                env={**os.environ, "PWD": folder, **command.env},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                pass_fds=[lock],
                start_new_session=True,
            )
        except OSError as error:
            what = f"the folder {command.cwd}" if error.filename == folder else command.argv[0][:200]
            return 127 if isinstance(error, FileNotFoundError) else 126, f"could not start: {what}: {error.strerror}"
    watch = _Watch(child.pid, command.timeout, report)
    watch.start()
    try:
        code = child.wait()
    except BaseException:  # the engine was interrupted, and its script must not go on unwatched
        watch.end_group()
        raise
    finally:
        watch.ended.set()
        watch.join()
    if watch.timed_out:
        return TIMED_OUT, f"timed out after {command.timeout:g} s"
    return code if code >= 0 else 128 - code, None


class _Watch(threading.Thread):
    """Keeps the time, so that the main thread can block in `wait` and wake the moment the script ends."""

    def __init__(self, group: int, timeout: float, report: Callable[[float], None]) -> None:
        super().__init__(daemon=True)
        self.group_id = group
        self.timeout = timeout
        self.report = report
        self.ended = threading.Event()
        self.timed_out = False

    def run(self) -> None:
        started, pause = time.monotonic(), FIRST_REPORT
        while not self.ended.wait(min(pause, started + self.timeout - time.monotonic())):
            elapsed, pause = time.monotonic() - started, REPORT_EVERY
            if elapsed >= self.timeout:
                self.timed_out = True
                self.end_group()
                return
            self.report(elapsed)

    def end_group(self) -> None:
        self._signal(signal.SIGTERM)
        self.ended.wait(GRACE if self.timed_out else 0.2)
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        try:
            os.killpg(self.group_id, number)
        except (ProcessLookupError, PermissionError):  # it has ended already
            pass


def stop_on_termination() -> None:
    """Treat SIGTERM and SIGHUP like Ctrl-C, so that a running script is ended with the engine."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
