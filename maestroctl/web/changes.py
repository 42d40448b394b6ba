"""Polling that costs a few `stat` calls while nothing changes.

An answer carries a `stamp` of the files that it rests on. The page sends that back, and gets the stamp alone for as
long as it holds. A stamp is taken before the files are read, so a change in between is only seen twice, never missed.
"""

from __future__ import annotations

import os
from hashlib import sha256
from typing import TYPE_CHECKING, Callable, Iterable

if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.web.calls import Given


def sight(path: str) -> tuple[int, ...] | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def sights(paths: Iterable[str]) -> list[object]:
    return [(path, sight(path)) for path in paths]


def if_changed(given: Given, grounds: object, answer: Callable[[], dict[str, Json]]) -> dict[str, Json]:
    stamp = sha256(ascii(grounds).encode()).hexdigest()[:16]
    return {"stamp": stamp} if given.maybe("stamp", str) == stamp else {"stamp": stamp, **answer()}
