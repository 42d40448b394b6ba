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
Writer = Callable[[Context, "Given", str], Json]
CALLS: dict[str, Handler] = {}
WRITES: dict[str, Writer] = {}


class Given:
    """A call's arguments. `via` is the server's own word for how answers are recorded, or None if it takes none."""

    def __init__(self, values: dict[str, Json], via: str | None = None) -> None:
        self._values, self.via = values, via

    def each(self, name: str, kind: type[T]) -> list[T]:
        items = self.maybe(name, list) or []
        if not all(isinstance(item, kind) for item in items):
            raise Usage("usage", f"each of `{name}` must be a {kind.__name__}")
        return items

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


def writing(name: str) -> Callable[[Writer], Writer]:
    """Offer a handler that changes a run. It gets a context of its own, and the `via` to record."""
    return lambda handler: WRITES.setdefault(name, handler)


def sights(paths: Iterable[str]) -> list[object]:
    return [(path, stat_of(path)) for path in paths]


def if_changed(given: Given, grounds: object, answer: Callable[[], dict[str, Json]]) -> dict[str, Json]:
    stamp = sha256(ascii(grounds).encode()).hexdigest()[:16]
    return {"stamp": stamp} if given.maybe("stamp", str) == stamp else {"stamp": stamp, **answer()}
