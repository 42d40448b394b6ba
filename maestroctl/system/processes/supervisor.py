"""The process that runs an engine's commands, and that cleans up after the engine however it dies.

Its stdin is a socket. Each message there is one job, with descriptors: a pipe for the engine's orders, a pipe for the
reply, and files to hold until the job is done. The first order is a dict that describes the job. The engine's death
closes the pipe. Each job has a thread. A message without descriptors is the engine's goodbye. After that, or the
engine's death, the process exits with its last job.

It imports little, since an engine's first command waits for it.
"""

from __future__ import annotations

import array
import fcntl
import marshal
import os
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress

from maestroctl.system import files
from maestroctl.system.processes import reaper
from maestroctl.system.processes.outcome import TIMED_OUT, Outcome
from maestroctl.system.processes.pipes import Pipes, exit_code
from maestroctl.system.redactor import Redactor, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

LATE_OUTPUT = 2.0  # seconds for which a command's output is waited for after its exit
_LAST_MOMENT = 0.05  # seconds for a job that has replied to return
_MAX_DESCRIPTORS = 32
_OUT_OF_THE_WAY = 100  # scripts take low descriptors for their own use


def main() -> None:
    engine = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, 0)
    while True:
        descriptors = array.array("i")
        message, extras, _, _ = engine.recvmsg(1, socket.CMSG_SPACE(_MAX_DESCRIPTORS * descriptors.itemsize))
        if not (message and extras):
            break
        descriptors.frombytes(extras[0][2])
        threading.Thread(target=_do_job, args=descriptors).start()
    jobs = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
    for job in jobs:
        job.join(_LAST_MOMENT)
    if not any(job.is_alive() for job in jobs):
        os._exit(0)
    _write(engine.fileno(), b"staying")


def _do_job(orders: int, reply: int, *files: int) -> None:
    with ExitStack() as held, open(orders, "rb") as lines:
        for descriptor in (reply, *files):  # the reply ends last, and so tells the engine that the rest is closed
            held.callback(os.close, descriptor)
        job = marshal.load(lines)
        if "argv" in job:
            _Command(job, lines, files).run(reply, held)
        else:
            _watch_tree(job["mark"], lines)


def _watch_tree(mark: str, orders: BinaryIO) -> None:
    """End a tree of processes when the engine lets go of it. The orders are `+N` and `-N`, as leaders come and go."""
    leaders: set[int] = set()
    for line in orders:
        (leaders.add if line.startswith(b"+") else leaders.discard)(int(line[1:]))
    reaper.end(mark, leaders)


class _Command:
    """Runs one command. Its files are the two logs, a record, locks and a stdin, as it has them. Any order stops it."""

    def __init__(self, job: dict[str, Any], orders: BinaryIO, files: tuple[int, ...]) -> None:
        self.job = job
        self.orders = orders
        self.record = files[2] if job["started"] else None
        self.stdin = files[-1] if job["has_stdin"] else subprocess.DEVNULL
        self.logs = [os.dup(log) for log in files[:2]]  # they are needed for longer than the other files
        self.stdout = bytearray()
        # Whoever reads the logs or the record later may not know the command's secrets.
        self.secrets = Redactor(job["secrets"])
        self.out, self.err = Stream(self.secrets, self._take_stdout), Stream(self.secrets, self._take_stderr)
        self.is_stopped = False
        os.set_blocking(orders.fileno(), False)

    def run(self, reply: int, held: ExitStack) -> None:
        """The reply is a line with the command's pid, if it was started, and then its outcome."""
        with ExitStack() as stack:
            for log in self.logs:
                stack.callback(os.close, log)
            child = self._note_start() or self._start()
            if isinstance(child, Outcome):
                _write(reply, b"\n")
                self._report(reply, child)
                return
            _write(reply, b"%d\n" % child.pid)
            with Pipes(child, self.out.take, self.err.take) as pipes:
                self._report(reply, self._follow(child, pipes))
                held.close()
                while pipes.are_open:  # a server that it has left would die of a closed pipe
                    self.stdout.clear()
                    pipes.read(None)
            self._flush()

    def _note_start(self) -> Outcome | None:
        """Write to the record that the command starts. If that fails it must not, and the outcome holds the errno."""
        if self.record is not None:
            try:
                with open(self.record, "ab", closefd=False) as record:
                    record.write(self.job["started"])
                if self.job["once"]:
                    files.flush(self.record)
            except OSError as error:
                return Outcome(error.errno or 0, error.strerror, is_result=False)
        return None

    def _start(self) -> subprocess.Popen[bytes] | Outcome:
        """The command shares the record's lock, which then lasts as long as it does even if this process is killed."""
        shared = [] if self.record is None else [fcntl.fcntl(self.record, fcntl.F_DUPFD, _OUT_OF_THE_WAY)]
        try:
            return subprocess.Popen(
                self.job["argv"],
                bufsize=0,
                cwd=self.job["folder"],
                env=self.job["env"],
                stdin=self.stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=shared,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return self._false_start(error)
        finally:
            for descriptor in shared:
                os.close(descriptor)

    def _false_start(self, error: OSError | ValueError) -> Outcome:
        is_the_folder = getattr(error, "filename", None) == self.job["folder"]
        what = self.job["folder_name" if is_the_folder else "program_name"]
        code = 127 if isinstance(error, FileNotFoundError) else 126
        return Outcome(code, f"could not start: {what}: {getattr(error, 'strerror', error)}")

    def _follow(self, child: subprocess.Popen[bytes], pipes: Pipes) -> Outcome:
        mark, deadline = self.job["mark"], time.monotonic() + self.job["timeout"]
        has_exited = pipes.read_until_exit(lambda: self._must_stop() or time.monotonic() > deadline)
        if has_exited and pipes.read_the_rest(mark, LATE_OUTPUT, self._must_stop):
            self._flush()
            stand_ins = self.secrets.stand_ins_in(self.stdout.decode(errors="replace"))
            return Outcome(exit_code(child), None, bytes(self.stdout), stand_ins=stand_ins)

        def wait(seconds: float) -> None:
            pipes.read(seconds)
            child.poll()

        reaper.end(mark, [child.pid], wait)
        pipes.read(0)
        self._flush()
        child.wait()
        if self.is_stopped:
            return Outcome(exit_code(child), "was stopped", is_result=False)
        return Outcome(TIMED_OUT, f"timed out after {self.job['timeout']:g} s")

    def _must_stop(self) -> bool:
        order = self.orders.read(1)  # None while the engine lives and says nothing
        is_abandoned = order == b"" and not self.job["outlives_engine"]
        self.is_stopped |= bool(order) or is_abandoned or os.access(self.job["stop_file"], os.F_OK)
        return self.is_stopped

    def _take_stdout(self, data: bytes) -> None:
        _write(self.logs[0], data)
        self.stdout += data
        del self.stdout[: -self.job["stdout_bytes"]]

    def _take_stderr(self, data: bytes) -> None:
        _write(self.logs[1], data)

    def _flush(self) -> None:
        self.out.flush()
        self.err.flush()

    def _report(self, reply: int, outcome: Outcome) -> None:
        data = outcome.dumps()
        if self.record is not None and outcome.is_result:
            _write(self.record, data)
        _write(reply, data)


def _write(descriptor: int, data: bytes) -> None:
    """Write as much as can be written. Neither a full disk nor the engine's death may harm the command."""
    rest = memoryview(data)
    with suppress(OSError):
        while rest:
            rest = rest[os.write(descriptor, rest) :]
