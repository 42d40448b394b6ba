"""Check JSON that an agent wrote against a record's fields, and name each fault by its path."""

from __future__ import annotations

import re
from itertools import islice
from typing import Iterable, Iterator, NamedTuple

from maestroctl.errors import CheckFailed, closest
from maestroctl.record import Choice, Flag, Json, ListOf, MapOf, Nested, Number, R, Shape, Text
from maestroctl.syntax.values import show

MAX_FAULTS = 1000  # that are reported at once
WORDS = Text(pattern=r"[\s\S]*\S[\s\S]*", expected="text")
_HOLLOW = re.compile(r"[\W_]*(?:tbd|tbc|todo|fixme|xxx+|to be (?:decided|determined|defined))?[\W_]*", re.IGNORECASE)
_KINDS: dict[type[Shape], tuple[Json, str]] = {
    Text: (str, "text"),
    Choice: (str, "text"),
    Number: (int, "a whole number"),
    Flag: (bool, "true or false"),
    ListOf: (list, "a list"),
    MapOf: (dict, "an object"),
    Nested: (dict, "an object"),
}


class Fault(NamedTuple):
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


def read(cls: type[R], data: Json, what: str) -> R:
    """Raises CheckFailed."""
    refuse(faults(Nested(cls), data, "$"), what)
    return cls.load(_declared(Nested(cls), data))


def refuse(found: Iterable[Fault], what: str) -> None:
    if lines := list(map(str, islice(found, MAX_FAULTS))):
        raise CheckFailed(f"{what} is refused", lines)


def faults(shape: Shape, value: Json, path: str) -> Iterator[Fault]:
    """Keys that the record does not declare are allowed."""
    kind, name = _KINDS[type(shape)]
    if value.__class__ is not kind:
        yield Fault(path, f"must be {name}, not {show(value)}")
    elif isinstance(shape, Nested):
        yield from _of_fields(shape, value, path)
    elif isinstance(shape, MapOf):
        yield from (fault for key, item in value.items() for fault in faults(shape.item, item, f"{path}.{key}"))
    elif isinstance(shape, ListOf):
        yield from [Fault(path, "must not be empty")] * (shape.filled and not value)
        yield from (fault for n, item in enumerate(value) for fault in faults(shape.item, item, f"{path}[{n}]"))
    elif message := _of_scalar(shape, value):
        yield Fault(path, message)


def _of_fields(shape: Nested, value: dict[str, Json], path: str) -> Iterator[Fault]:
    fields = shape.record.FIELDS
    for name, declared in fields.items():
        if name in value and (declared.required or value[name] is not None):
            yield from faults(declared.shape, value[name], f"{path}.{name}")
        elif declared.required:
            misspelt = closest(name, value.keys() - fields.keys())
            yield Fault(f"{path}.{name}", "is missing" + f"; is `{misspelt}` meant for it?" * bool(misspelt))


def _of_scalar(shape: Shape, value: Json) -> str | None:
    if isinstance(shape, Choice) and value not in shape.words:
        return f"must be one of {', '.join(shape.words)}, not {show(value)}"
    if isinstance(shape, Number) and value != shape.least:
        return f"must be {shape.least}, not {value}"
    if shape is WORDS and len(text := value.strip()) <= 200 and _HOLLOW.fullmatch(text):
        return f"must say something, not {show(value)}"
    if isinstance(shape, Text) and shape.pattern and shape is not WORDS and not re.fullmatch(shape.pattern, value):
        return f"must be {shape.expected}, not {show(value)}"
    return None


def _declared(shape: Shape, value: Json) -> Json:
    if isinstance(shape, Nested):
        given = ((name, field) for name, field in shape.record.FIELDS.items() if value.get(name) is not None)
        return {name: _declared(field.shape, value[name]) for name, field in given}
    if isinstance(shape, MapOf):
        return {key: _declared(shape.item, item) for key, item in value.items()}
    return [_declared(shape.item, item) for item in value] if isinstance(shape, ListOf) else value
