"""The process that runs an engine's commands, and that cleans up after the engine however it dies.

Its stdin is a socket, on which each message brings a *line*: another socket, which gets a receipt and a thread. On a
line come jobs, one after the other, each a dict with files to hold until it is done. While one is at work, anything
else on its line is an order. The engine's death closes every line. A message that brings none is the engine's goodbye.
After that, or the engine's death, the process exits with its last job.

It imports little, since an engine's first command waits for it.
"""

from __future__ import annotations

import fcntl
import marshal
import os
import socket
import subprocess
import threading
import time
from contextlib import suppress

from maestroctl.system import files
from maestroctl.system.processes import messages, reaper
from maestroctl.system.processes.outcome import TIMED_OUT, Outcome
from maestroctl.system.processes.pipes import Pipes, exit_code
from maestroctl.system.redactor import Redactor, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

LATE_OUTPUT = 2.0  # seconds for which a command's output is waited for after its exit
_LAST_MOMENT = 0.05  # seconds for a job that has replied to return
_OUT_OF_THE_WAY = 100  # scripts take low descriptors for their own use


def main() -> None:
    engine = messages.line_of(0)
    while (message := messages.receive(engine)) and message[1]:
        _reply(engine, b"")
        threading.Thread(target=serve, args=message[1]).start()
    jobs = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
    for job in jobs:
        job.join(_LAST_MOMENT)
    if threading.active_count() == 1:
        os._exit(0)
    _reply(engine, b"staying")
    for job in jobs:  # each may yet start a thread, which Python 3.12.0 to 3.12.2 refuse once this one has ended
        job.join()


def serve(descriptor: int) -> None:
    """Do the jobs of one line. The last reply to each tells the engine that its files are closed."""
    with messages.line_of(descriptor) as line:
        while message := messages.receive(line):
            job, files = marshal.loads(message[0]), message[1]
            try:
                if "argv" not in job:
                    with open(descriptor, "rb", closefd=False) as orders:
                        _watch_tree(job["mark"], orders)
                    return
                outcome = _Command(job, line, files).run()
            finally:
                for file in files:
                    os.close(file)
            _reply(line, outcome)


def _watch_tree(mark: str, orders: BinaryIO) -> None:
    """End a tree of processes at an empty order, or the engine's death. `+N` and `-N` say that leaders come and go."""
    leaders: set[int] = set()
    while line := orders.readline().strip():
        (leaders.add if line.startswith(b"+") else leaders.discard)(int(line[1:]))
    reaper.end(mark, leaders)


class _Command:
    """Runs one command. Its files are the two logs, a record, locks and a stdin, as it has them. Any order stops it."""

    def __init__(self, job: dict[str, Any], line: socket.socket, files: list[int]) -> None:
        self.job = job
        self.line = line
        self.record = files[2] if job["started"] else None
        self.stdin = files[-1] if job["has_stdin"] else subprocess.DEVNULL
        self.logs = files[:2]
        self.stdout = bytearray()
        # Whoever reads the logs or the record later may not know the command's secrets.
        self.secrets = Redactor(job["secrets"])
        self.out, self.err = Stream(self.secrets, self._take_stdout), Stream(self.secrets, self._take_stderr)
        self.is_stopped = False

    def run(self) -> bytes:
        """Reply with its pid, if it has started. Returns its outcome, once that is in the record."""
        child = self._note_start() or self._start()
        if isinstance(child, Outcome):
            _reply(self.line, b"")
            return self._keep(child)
        _reply(self.line, b"%d" % child.pid)
        pipes = Pipes(child, self.out.take, self.err.take)
        outcome = self._keep(self._follow(child, pipes))
        if pipes.are_open:
            self.logs = list(map(os.dup, self.logs))
            threading.Thread(target=self._read_on, args=[pipes]).start()
        else:
            pipes.close()
        return outcome

    def _read_on(self, pipes: Pipes) -> None:
        """A server that it has left would die of a closed pipe."""
        with pipes:
            while pipes.are_open:
                self.stdout.clear()
                pipes.read(None)
        self._flush()
        for log in self.logs:
            os.close(log)

    def _note_start(self) -> Outcome | None:
        """Write to the record that the command starts. If that fails it must not, and the outcome holds the errno."""
        if self.record is not None:
            try:
                with open(self.record, "wb", 2**10, closefd=False) as record:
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
        try:
            order = self.line.recvmsg(1, 0, socket.MSG_DONTWAIT)[0]
        except BlockingIOError:  # the engine lives, and says nothing
            order = None
        except ConnectionError:
            order = b""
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

    def _keep(self, outcome: Outcome) -> bytes:
        data = outcome.dumps()
        if self.record is not None and outcome.is_result:
            _write(self.record, data)
        return data


def _reply(line: socket.socket, data: bytes) -> None:
    with suppress(OSError):  # the engine's death may not harm the command
        messages.send(line, data)


def _write(descriptor: int, data: bytes) -> None:
    """Write as much as can be written. A full disk may not harm the command."""
    rest = memoryview(data)
    with suppress(OSError):
        while rest:
            rest = rest[os.write(descriptor, rest) :]
