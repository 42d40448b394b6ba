"""The attempts that are running on this checkout, so that any process can end one, or record its result.

Each is named after its run and its claim, and has these files:

<private>/running/<name>          its record: empty, then a line that says what was started, then a script's result
locks/<name>                      held by whoever runs it, or settles what has become of it
.maestro/local/locks/<name>.stop  asks whoever runs it to end it
.maestro/local/tests/<mark>/      where a command with `tests` has its runners report

The record is made before its owner looks whether the attempt is still open, and whoever closes an attempt looks for
records afterwards, so one of the two sees the other. The files go when the attempt is closed.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from functools import lru_cache

from maestroctl.core.run.state import BY_CLAIM
from maestroctl.errors import Setup
from maestroctl.syntax import jsontext
from maestroctl.system import files, lock
from maestroctl.system.processes import reaper
from maestroctl.system.processes.outcome import Outcome
from maestroctl.system.project import LOCAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.state import Outline, State
    from maestroctl.record import Json
    from maestroctl.system.project import Project
    from maestroctl.system.project.store import RunStore


def name_of(state: Outline, claim: str) -> str:
    return f"{state.slug}@{claim}@{_run_mark(state.created_at, state.epoch)}"


@lru_cache(64)
def _run_mark(created_at: str, epoch: int) -> str:
    return _fingerprint([created_at, epoch])


def _fingerprint(value: Json) -> str:
    return str(files.fingerprint(jsontext.encode(value, sort=True).encode(errors="surrogatepass")))


def started_line(work: Json) -> bytes:
    """What a record begins with once this work has started. Two clones, or a rebase, can give a claim to other work."""
    return f"{_fingerprint(work)}\n".encode()


def names(project: Project, slug: str) -> set[str]:
    """The run's attempts that have a record."""
    folders = filter(os.path.isdir, project.private_paths("running"))
    return {name for folder in folders for name in os.listdir(folder) if name.startswith(f"{slug}@")}


def open_steps(state: Outline, names: set[str]) -> dict[str, str]:
    """The step of each of these attempts that is open, by its name."""
    claims = {name: claim for name in names if name == name_of(state, claim := name.split("@")[1])}
    return {name: step for name, claim in claims.items() for step in state.attempts.keys_in(BY_CLAIM, claim)}


def closed(store: RunStore, state: State) -> list[Running]:
    """The run's attempts that have been closed, and still have a record."""
    listed = names(store.project, store.slug)
    if not listed or listed == open_steps(state, listed).keys():
        return []
    still_open = open_steps(store.load(), listed)  # an attempt may be newer than `state`
    return [Running(store.project, name) for name in listed - still_open.keys()]


def end_closed(store: RunStore, state: State) -> None:
    """End all that the run's closed attempts have running, and wait until it is gone."""
    for attempt in [attempt for attempt in closed(store, state) if not attempt.end_without_waiting()]:
        attempt.end()


class Running:
    """One attempt's files. To start or settle it, its lock must be held."""

    def __init__(self, project: Project, name: str) -> None:
        self.project = project
        self.name = name
        self.mark = _fingerprint([project.root, name])  # of its processes
        self.stop_file = project.path(LOCAL, "locks", f"{name}.stop")
        self.scratch = project.path(LOCAL, "tests", self.mark)
        self._records = project.private_paths("running", name)

    def take(self, seconds: float) -> lock.Lock | None:
        """Its lock, or None if someone else still has it after so long."""
        return lock.take_named(self.project, self.name, seconds)

    def open_record(self, *, durably: bool = False) -> lock.Lock:
        """Make it known that the attempt may start. The lock is on its record, and its processes are to share it."""
        _remove(self.stop_file)
        path = self.project.private_for_writing("running", self.name)
        _remove(path)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        if durably:
            files.sync(os.path.dirname(path))
        held = lock.Lock.on(descriptor, lock.patience())
        if held is None:
            raise self._still_held(path)
        return held

    def was_started(self) -> bool:
        return any(map(files.read_bytes, self._records))

    def is_at_work(self) -> bool:
        """It looks at the lock of the record, which is waited for, and so this look turns nobody away."""
        return any(map(lock.is_held, self._records))

    def has_result(self) -> bool:
        return bool(self._results())

    def result(self, work: Json) -> Outcome | None:
        """The result that its record keeps of this work."""
        return self._results().get(started_line(work).rstrip())

    def forget_result(self) -> None:
        """Have it count as cut off."""
        for path in self._records:
            with suppress(FileNotFoundError), open(path, "r+b") as record:
                record.truncate(len(record.readline()))

    def _results(self) -> dict[bytes, Outcome]:
        records = ((files.read_bytes(path) or b"").partition(b"\n") for path in self._records)
        return {work: outcome for work, _, data in records if (outcome := Outcome.loads(data))}

    def end_leftovers(self) -> None:
        """End what a start without a result has left running, as happens if its supervisor was killed too."""
        if self.was_started() and not self._results():
            reaper.end(self.mark, (), any_age=True)
            deadline = time.monotonic() + lock.patience()
            while held := next((path for path in self._records if lock.is_held(path)), None):
                if time.monotonic() > deadline:
                    raise self._still_held(held)
                time.sleep(0.02)

    def ask_to_stop(self) -> None:
        with open(self.project.local_for_writing("locks", os.path.basename(self.stop_file)), "wb"):
            pass

    def end(self) -> None:
        """Have a closed attempt ended, wait for that, and remove its files. Nobody starts one, so no lock is needed."""
        deadline = time.monotonic() + 2 * reaper.GRACE + lock.patience()
        while not self.end_without_waiting():
            if time.monotonic() > deadline:
                raise self.still_locked()
            time.sleep(0.005)

    def end_without_waiting(self) -> bool:
        """End a closed attempt that nobody has, or else ask its owner to. Returns whether it is gone."""
        if lock.is_named_held(self.project, self.name):
            self.ask_to_stop()  # each time, since `git clean` may have removed the file
            return False
        self.end_leftovers()
        self.remove()
        return True

    def remove(self) -> None:
        """Remove its files. That frees the lock's name too early, so nothing of the attempt may be left to do."""
        for path in (self.stop_file, *lock.named_paths(self.project, self.name), *self._records):
            _remove(path)
        if os.path.isdir(self.scratch):
            import shutil

            shutil.rmtree(self.scratch, ignore_errors=True)

    def still_locked(self) -> Setup:
        return self._still_held(lock.named_paths(self.project, self.name)[-1])

    def _still_held(self, path: str) -> Setup:
        slug, claim, _ = self.name.split("@")
        hint = f"End it (lsof names it), then go on with `maestroctl next --slug {slug}`."
        return Setup("lock_timeout", f"a process of the attempt {claim} still holds {path}", hint)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:  # it is gone, or a sandbox protects it, and then a later call removes it
        pass
