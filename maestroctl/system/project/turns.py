"""`exclusive`: commands that have the same name take turns, in every run and process of the project.

A turn is a lock, which a command's supervisor holds too. Nobody waits for one while holding another, so there is no
deadlock. The lock's file names its holder, until that gives it back.
"""

from __future__ import annotations

import os
from contextlib import suppress

from maestroctl.syntax import jsontext
from maestroctl.system import files, lock
from maestroctl.system.processes import reaper
from maestroctl.system.project.running import Running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.system.project import Project


REPORTS = "reports "  # and a checkout: the turn of commands whose tests' results are read from files there


class Holder:
    """The attempt that has a turn, or had it last."""

    def __init__(self, attempt: Running, step: str) -> None:
        self.attempt, self.step = attempt, step
        self.slug = attempt.name.partition("@")[0]

    def __str__(self) -> str:
        return f"`{self.step}` of the run `{self.slug}`"


class Taken(Exception):
    """Somebody else has the turn. `holder` is None in the moment before they have said who they are."""

    def __init__(self, holder: Holder | None) -> None:
        self.holder = holder


class Turn:
    """Held from its making to the end of the `with` block. Raises Taken, and never waits."""

    def __init__(self, name: str, taker: Holder) -> None:
        project, above = taker.attempt.project, os.environ.get(reaper.MARKS, "").split()
        file = _file_of(name)
        while (held := lock.take_named(project, file, 0)) is None:
            holder = next(_holders(project, file), None)
            if holder is None or holder.attempt.mark not in above:
                raise Taken(holder)
            # This engine was started by the holder, which waits for it. So its commands share that turn, one by one.
            file = _file_of(file + holder.attempt.mark)
        self.lock = held
        try:
            for earlier in [holder.attempt for holder in _holders(project, file)]:  # whose engine was killed
                earlier.end_leftovers()  # it may have outlived its supervisor too
                if name.startswith(REPORTS) and earlier.name != taker.attempt.name:
                    earlier.forget_result()  # nobody has read its reports, and the taker's will replace them
        except BaseException:
            held.release()
            raise
        self._write(jsontext.encode({"attempt": taker.attempt.name, "step": taker.step}).encode())

    def __enter__(self) -> Turn:
        return self

    def __exit__(self, *_: object) -> None:
        self._write(b"")
        self.lock.release()

    def _write(self, note: bytes) -> None:
        for descriptor in self.lock.descriptors:
            with suppress(OSError):  # a sandbox may protect one of the lock's two files
                os.ftruncate(descriptor, 0)
                os.pwrite(descriptor, note, 0)


def exclusive(name: str) -> str:
    """The turn of commands with this `exclusive`."""
    return f"exclusive {name}"


def at_work(project: Project, name: str) -> Holder | None:
    """Who has the turn now. It leaves the turn's lock alone, so this look turns nobody away."""
    return next((holder for holder in _holders(project, _file_of(name)) if holder.attempt.is_at_work()), None)


def _file_of(name: str) -> str:
    return f".turn.{files.fingerprint(name.encode(errors='surrogatepass'))}.lock"


def _holders(project: Project, file: str) -> Iterator[Holder]:
    """Whom the lock's files name. The one under `.git` comes first, since `git clean` may have replaced the other."""
    for path in reversed(lock.named_paths(project, file)):
        if note := files.read_object(path):
            yield Holder(Running(project, note["attempt"]), note["step"])
