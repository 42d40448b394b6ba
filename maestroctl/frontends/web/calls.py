"""What the page may ask for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, TypeVar

from maestroctl.errors import Usage

if TYPE_CHECKING:
    from maestroctl.record import Json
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
