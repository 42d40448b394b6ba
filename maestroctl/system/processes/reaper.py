"""Find and end all the processes that a program has started.

They have its mark in their environment, so one that has left its session and its parent is still found. A process
keeps the marks of every program above it. That needs Linux's /proc. Elsewhere only process groups are found.
"""

from __future__ import annotations

import os
import signal
import stat
import time
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Collection

MARKS = "MAESTRO_PROCESS_MARKS"  # with spaces between them
GRACE = 3.0  # seconds between SIGTERM and SIGKILL
_PARENT, _GROUP, _SESSION, _START = 1, 2, 3, 19  # in /proc/N/stat, after the name


def new_mark() -> str:
    return os.urandom(8).hex()


def end(
    mark: str, leaders: Collection[int], wait: Callable[[float], object] = time.sleep, *, any_age: bool = False
) -> None:
    """End the processes that have the mark or are in the leaders' sessions, and wait until they are gone.

    Those that are older than this process are looked at only with `any_age`.
    """
    known: set[int] = set()
    told: set[int] = set()
    deadline, pause = time.monotonic() + GRACE, 0.002
    while (left := _find(mark, leaders, known, any_age)) and time.monotonic() < deadline + GRACE:
        if time.monotonic() > deadline:
            _signal_all(left, leaders, signal.SIGKILL)
        elif told.isdisjoint(left):  # else the new ones may be how the others clean up
            _signal_all(left, leaders, signal.SIGTERM)
            told.update(left)
        known.update(left)
        wait(pause)
        pause = min(pause * 2, 0.05)


def has_unfinished_filter(mark: str, leader: int) -> bool:
    """Whether one of the processes reads a pipe that has no writer left, as `tee` does in its last moments."""
    inputs, written = set(), set()
    for pid in _find(mark, [leader], (), False):
        with suppress(OSError):
            for name in os.listdir(f"/proc/{pid}/fd"):
                link = f"/proc/{pid}/fd/{name}"
                if os.lstat(link).st_mode & stat.S_IWUSR:
                    written.add(os.readlink(link))
                elif name == "0":
                    inputs.add(os.readlink(link))
    return any(target.startswith("pipe:") for target in inputs - written)


def _signal_all(groups: dict[int, int], leaders: Collection[int], number: int) -> None:
    """The leaders' groups come first, or a leader could take its child's end for a failure, and record that."""
    for leader in set(leaders).intersection(groups.values()):
        _signal(-leader, number)
    for pid in sorted(pid for pid, group in groups.items() if group not in leaders):
        _signal(pid, number)


def _signal(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _find(mark: str, leaders: Collection[int], known: Collection[int], any_age: bool) -> dict[int, int]:
    """The living processes, each with its group. Those `known` still count after their parent has gone."""
    if not (own := _stat("self")):
        return {leader: leader for leader in leaders if _signal(-leader, 0)}
    since = 0 if any_age else int(own[_START])
    every = {int(name): _stat(name) for name in os.listdir("/proc") if name.isdigit() and int(name) != os.getpid()}
    stats = {pid: fields for pid, fields in every.items() if fields and int(fields[_START]) >= since}
    found = {pid for pid in stats if pid in known or int(stats[pid][_SESSION]) in leaders or _has_mark(pid, mark)}
    while children := {pid for pid, fields in stats.items() if int(fields[_PARENT]) in found} - found:
        found |= children
    return {pid: int(stats[pid][_GROUP]) for pid in found}


def _has_mark(pid: int, mark: str) -> bool:
    value = (b"\0" + _read(f"/proc/{pid}/environ")).partition(f"\0{MARKS}=".encode())[2].partition(b"\0")[0]
    return mark.encode() in value.split()


def _stat(name: str) -> list[bytes]:
    """The fields of a process's status. One that has ended has none."""
    fields = _read(f"/proc/{name}/stat").rpartition(b")")[2].split()
    return [] if fields[:1] == [b"Z"] else fields


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
