"""Locks on local files. The kernel lets go of one when its last holder dies, so none is ever stale."""

from __future__ import annotations

import fcntl
import os
import time

from maestroctl.errors import Setup
from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project

PATIENCE, DEFAULT_PATIENCE = "MAESTRO_LOCK_TIMEOUT", 120.0


def patience() -> float:
    """How many seconds to wait for a lock."""
    text = os.environ.get(PATIENCE)
    try:
        seconds = float(text or DEFAULT_PATIENCE)
    except ValueError:
        seconds = -1
    if not seconds >= 0:
        raise Setup(
            "bad_setting", f"MAESTRO_LOCK_TIMEOUT must be a number of seconds, not {text!r}", "Set it or unset it."
        )
    return seconds


def wait_for(path: str, busy: str) -> Lock:
    """Take a lock. Raises Setup, with `busy` as its message, if someone else has it for too long."""
    return _in_time(Lock.take(path, patience()), busy)


def take_named(project: Project, name: str, seconds: float) -> Lock | None:
    """A lock that holds even if `git clean` removes its file meanwhile. None if someone else has it for so long.

    It is on two files: a local one, which a sandbox can make too, and one under `.git`, which git leaves alone.
    """
    deadline = time.monotonic() + seconds
    held = Lock.take(project.local_for_writing("locks", name), seconds)
    if held is None or project.git_home is None:
        return held
    path = f"{project.git_home}/locks/{name}"
    try:
        if not files.has_folder(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, os.O_RDONLY if _is_read_only(path) else os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        return held
    if Lock.on(descriptor, deadline - time.monotonic()) is None:
        held.release()
        return None
    held.descriptors.append(descriptor)
    return held


def _is_read_only(path: str) -> bool:
    return os.access(path, os.F_OK) and not os.access(path, os.W_OK)


def wait_for_named(project: Project, name: str, busy: str) -> Lock:
    """Take one of the project's locks.

    Raises Setup, with `busy` as its message, if someone else has it for too long.
    """
    return _in_time(take_named(project, name, patience()), busy)


def named_paths(project: Project, name: str) -> list[str]:
    return [f"{home}/locks/{name}" for home in (project.path(LOCAL), project.git_home) if home]


def is_named_held(project: Project, name: str) -> bool:
    return any(map(is_held, named_paths(project, name)))


def is_held(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False


def on_project(root: str) -> Lock:
    """Lock the project to set it up, or another folder.

    The lock is on the folder itself, so that a refusal or a dry run creates nothing.
    """
    seconds, descriptor = patience(), os.open(root, os.O_RDONLY)
    try:
        return _in_time(Lock.on(descriptor, seconds), f"another process holds the lock of the folder {root}")
    except OSError:  # NFS locks only what is open for writing
        return Lock(descriptor)


def _in_time(held: Lock | None, busy: str) -> Lock:
    if held is None:
        raise Setup("lock_timeout", busy, "Nothing was changed. Try again, or raise MAESTRO_LOCK_TIMEOUT.")
    return held


class Lock:
    """Held from `take` to the end of the `with` block."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.descriptors = [descriptor]  # what a process must inherit to hold it too

    @classmethod
    def take(cls, path: str, seconds: float) -> Lock | None:
        """Take a lock. None if someone else still has it after so long."""
        return cls.on(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), seconds)

    @classmethod
    def on(cls, descriptor: int, seconds: float) -> Lock | None:
        deadline, pause = time.monotonic() + seconds, 0.001
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return cls(descriptor)
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    os.close(descriptor)
                    return None
            time.sleep(pause)
            pause = min(pause * 2, 0.02)

    def __enter__(self) -> Lock:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        for descriptor in self.descriptors:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # also for a process that has inherited it
            os.close(descriptor)
