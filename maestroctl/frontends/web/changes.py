"""Polling that costs a few `stat` calls while nothing changes.

An answer carries a `stamp` of the files that it rests on. The page sends that back, and gets the stamp alone for as
long as it holds. A stamp is taken before the files are read, so a change in between is only seen twice, never missed.
"""

from __future__ import annotations

from hashlib import sha256
from typing import TYPE_CHECKING, Callable, Iterable

from maestroctl.system.files import stat_of

if TYPE_CHECKING:
    from maestroctl.frontends.web.calls import Given
    from maestroctl.record import Json


def sights(paths: Iterable[str]) -> list[object]:
    return [(path, stat_of(path)) for path in paths]


def if_changed(given: Given, grounds: object, answer: Callable[[], dict[str, Json]]) -> dict[str, Json]:
    stamp = sha256(ascii(grounds).encode()).hexdigest()[:16]
    return {"stamp": stamp} if given.maybe("stamp", str) == stamp else {"stamp": stamp, **answer()}
