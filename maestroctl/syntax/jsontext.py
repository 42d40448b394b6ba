"""JSON that is also valid YAML and safe on a terminal, and the values that can be written that way."""

from __future__ import annotations

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json

MAX_DEPTH = 100
MAX_KEY = 1000  # YAML readers give up on a key of 1,024 characters

_IN_ORDER = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_SORTED = json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=True).encode
_UNSAFE = (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)
_ESCAPES = {code: f"\\u{code:04x}" for code in _UNSAFE}


def encode(value: Json, *, sort: bool = False) -> str:
    """One line of JSON."""
    text = _SORTED(value) if sort else _IN_ORDER(value)
    if not text.isascii() or "\x7f" in text:
        text = text.translate(_ESCAPES)
    if any(before[-1:].isdigit() for mark in ("e-", "e+") if mark in text for before in text.split(mark)):
        # YAML 1.1 reads 1e-07 as text, and 1.0e-07 as a number.
        text = re.sub(r'("[^"\\]*(?:\\.[^"\\]*)*")|(?<![\d.])(\d)(?=e)', lambda m: m[1] or m[2] + ".0", text)
    return text


class _Repeating(dict):  # type: ignore[type-arg]
    """An object that gave a key twice, and so says two things."""

    key: str


def parse(text: str) -> Json:
    """Read JSON from outside, to be `check`ed piece by piece. Raises ValueError."""
    try:
        return json.loads(text, strict=False, object_pairs_hook=_as_object)
    except RecursionError:
        raise ValueError(f"it nests deeper than {MAX_DEPTH} levels") from None


def decode(text: str) -> Json:
    """Raises ValueError for bad JSON, and for a value that a ledger cannot keep."""
    value = parse(text)
    check(value)
    return value


def _as_object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for key, value in pairs:
        if key in found:
            repeating = _Repeating(pairs)
            repeating.key = key
            return repeating
        found[key] = value
    return found


def check(value: Json, depth: int = 1) -> None:
    """Raise ValueError, with the cause, if a ledger could not keep this value unchanged."""
    if isinstance(value, str):
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise ValueError("it holds text that is not valid Unicode (a lone surrogate)")
    elif isinstance(value, _Repeating):
        raise ValueError(f"the key {value.key[:80]!a} is given twice")
    elif isinstance(value, float):
        if value - value != 0:
            raise ValueError("it holds NaN or infinity, which JSON does not have")
    elif isinstance(value, (list, dict)):
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests deeper than {MAX_DEPTH} levels")
        for item in value:
            check(item, depth + 1)
            if isinstance(value, dict):
                if len(item) > MAX_KEY // 6 and len(encode(item)) - 2 >= MAX_KEY:
                    raise ValueError(f"it has a key of {MAX_KEY:,} characters or more")
                check(value[item], depth + 1)
