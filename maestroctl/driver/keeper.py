"""Find and end the processes of a family. As a program, do so when the driver dies, however it dies.

A family's processes have its mark in their environment, so one that has left its group and its parent is still found.
That needs Linux's /proc. Elsewhere a family is only its process groups.

The program is given the driver's mark. Its stdin has a line `+N` or `-N` as each process group starts and ends, and is
closed by the driver's death. It imports nothing of the package, to start quickly.
"""

from __future__ import annotations

import os
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection

MARK = "MAESTRO_WORKER"
GRACE = 3.0  # seconds between SIGTERM and SIGKILL; more than the engine needs to end a script
_PARENT, _GROUP, _START = 1, 2, 19  # in /proc/N/stat, after the name


def end(mark: str, groups: Collection[int]) -> None:
    told: set[int] = set()
    deadline, pause = time.monotonic() + GRACE, 0.002
    while (left := _alive(mark, groups, told)) and time.monotonic() < deadline + GRACE:
        overdue = time.monotonic() > deadline
        # Leaders first, or one could take its child's end for a failure, and record that.
        for target in sorted(left if overdue else left - told, key=lambda pid: pid not in groups):
            _signal(target, signal.SIGKILL if overdue else signal.SIGTERM)
        told |= left
        time.sleep(pause)
        pause = min(pause * 2, 0.05)


def _signal(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _alive(mark: str, groups: Collection[int], known: set[int]) -> set[int]:
    """Each is a target for `kill`. Those `known` stay in the family after their parent has gone."""
    if not (own := _stat("self")):
        return {-group for group in groups if _signal(-group, 0)}
    stats = {int(name): _stat(name) for name in os.listdir("/proc") if name.isdigit() and int(name) != os.getpid()}
    young = {pid: stat for pid, stat in stats.items() if stat and int(stat[_START]) >= int(own[_START])}
    wanted = f"\0{MARK}={mark}".encode()
    found = {
        pid
        for pid, stat in young.items()
        if pid in known or int(stat[_GROUP]) in groups or wanted in b"\0" + _read(f"/proc/{pid}/environ")
    }
    while children := {pid for pid, stat in young.items() if int(stat[_PARENT]) in found} - found:
        found |= children
    return found


def _stat(name: str) -> list[bytes]:
    """Empty for a process that has ended."""
    fields = _read(f"/proc/{name}/stat").rpartition(b")")[2].split()
    return [] if fields[:1] == [b"Z"] else fields


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def keep(mark: str) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    end(mark, groups)


if __name__ == "__main__":
    keep(sys.argv[1])
