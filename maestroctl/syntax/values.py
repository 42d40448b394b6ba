"""What a JSON value means as text, as a number and as a truth. None stands for a missing value."""

from __future__ import annotations

from maestroctl.syntax import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from maestroctl.record import Json

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_FALSE_WORDS = ("", "false", "no", "null", "none", "[]", "{}")


def as_text(value: Json) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else jsontext.encode(value, sort=True)


def is_number(value: Json) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def as_number(value: Json) -> float | None:
    if not isinstance(value, str):
        return value if is_number(value) else None
    text = value.strip()
    if text.strip("0123456789+-.eE") or len(text) > 300:  # `float` alone would take "nan" and other scripts' digits
        return None
    try:
        number = int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        return None
    return number if number - number == 0 and "_" not in text else None


def spells(text: str, number: Json) -> bool:
    """Whether a number would be written as this very text. 3.10 and 007 would not survive as numbers."""
    return bool(number - number == 0) and as_text(number) == text


def as_boolean(value: Json) -> bool | None:
    if isinstance(value, str):
        return _BOOLEANS.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def is_true(value: Json) -> bool:
    """The truth of a bare value in a condition."""
    if isinstance(value, str):
        return value.strip().lower() not in _FALSE_WORDS and as_number(value) != 0
    return bool(value)


def same(left: Json, right: Json) -> bool:
    """Equality by value: text beside a number or a boolean is read as one."""
    if left is None or right is None:
        return as_text(left) == as_text(right)
    if isinstance(left, bool) or isinstance(right, bool):
        return as_boolean(left) is as_boolean(right)
    if is_number(left) or is_number(right):
        return as_number(left) == as_number(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    return as_text(left) == as_text(right)


def dig(value: Json, keys: list[str]) -> Json:
    """What lies under these keys. A list's keys are its positions, from 0, and `*`, which digs in each item."""
    for depth, key in enumerate(keys, 1):
        if key == "*" and isinstance(value, list):
            return [dig(item, keys[depth:]) for item in value]
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and key.isdecimal() and len(key) < 10 and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


def walk(value: Json) -> Iterator[Json]:
    """A value, and each that lies in it at any depth."""
    yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(item)


def map_texts(value: Json, change: Callable[[str], Json]) -> Json:
    """A value with each text in it changed. Keys stay as they are."""
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def show(value: Json, width: int = 80) -> str:
    """A value as a message quotes it."""
    return clip(jsontext.encode(value, sort=True), width)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def one_line(text: str, width: int) -> str:
    return clip(" ".join(text.split()), width)
