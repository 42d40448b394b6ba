"""Locks on local files. The kernel lets go of one when its last holder dies, so none is ever stale."""

from __future__ import annotations

import fcntl
import os
import time

from maestroctl.errors import Setup

DEFAULT_PATIENCE = 120.0


def patience() -> float:
    """How many seconds to wait for a lock."""
    text = os.environ.get("MAESTRO_LOCK_TIMEOUT")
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
    """Raises Setup, with `busy` as its message, if someone else has it for too long."""
    return _in_time(Lock.take(path, patience()), busy)


def on_project(root: str) -> Lock:
    """For setting it up. The lock is on the root itself, so that a refusal or a dry run creates nothing."""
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

    @classmethod
    def take(cls, path: str, seconds: float) -> Lock | None:
        """None if someone else still has it after so long."""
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

    @staticmethod
    def is_held(path: str) -> bool:
        with open(path, "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def __enter__(self) -> Lock:
        return self

    def __exit__(self, *_: object) -> None:
        fcntl.flock(self.descriptor, fcntl.LOCK_UN)  # also for a daemon that a script left, which shares it
        os.close(self.descriptor)
