"""What the page may ask for, and polling that costs a few `stat` calls while nothing changes.

A polled answer carries a `stamp` of the files that it rests on. The page sends that back, and gets the stamp alone for
as long as it holds. A stamp is taken before the files are read, so a change in between is seen twice, never missed.
"""

from __future__ import annotations

from hashlib import sha256
from typing import Callable, Iterable, TypeVar

from maestroctl.errors import Usage
from maestroctl.record import Json
from maestroctl.system.files import stat_of
from maestroctl.verbs.context import Context

Handler = Callable[[Context, "Given"], Json]
T = TypeVar("T")
CALLS: dict[str, Handler] = {}


class Given:
    """A call's arguments."""

    def __init__(self, values: dict[str, Json]) -> None:
        self._values = values

    def maybe(self, name: str, kind: type[T]) -> T | None:
        return None if self._values.get(name) is None else self.need(name, kind)

    def need(self, name: str, kind: type[T]) -> T:
        value = self._values.get(name)
        if not isinstance(value, kind):
            raise Usage("usage", f"`{name}` must be given, as a {kind.__name__}")
        return value


def call(name: str) -> Callable[[Handler], Handler]:
    """Offer a handler as `POST /api/NAME`. It raises a Problem to refuse."""
    return lambda handler: CALLS.setdefault(name, handler)


def sights(paths: Iterable[str]) -> list[object]:
    return [(path, stat_of(path)) for path in paths]


def if_changed(given: Given, grounds: object, answer: Callable[[], dict[str, Json]]) -> dict[str, Json]:
    stamp = sha256(ascii(grounds).encode()).hexdigest()[:16]
    return {"stamp": stamp} if given.maybe("stamp", str) == stamp else {"stamp": stamp, **answer()}
