"""JSON that is also valid YAML and safe on a terminal, and the values that can be written that way.

This calls the C half of the `json` module directly. Importing the Python half, and `re` with it, would add a fifth
to the time of every call; it is needed only to say what is wrong with bad JSON.
"""

from __future__ import annotations

import _json

from maestroctl.record import Json
from maestroctl.syntax import FENCED, about_lookalike, regex

MAX_DEPTH = 100
MAX_KEY = 1000  # YAML readers give up on a key of 1,024 characters

_C: Json = _json
_IN_ORDER, _SORTED = (
    _C.make_encoder(None, None, _C.encode_basestring, None, ": ", ", ", sort, False, False) for sort in (False, True)
)
_UNSAFE = (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)
_ESCAPES = {code: f"\\u{code:04x}" for code in _UNSAFE}


def encode(value: Json, *, sort: bool = False) -> str:
    """One line of JSON."""
    text = "".join((_SORTED if sort else _IN_ORDER)(value, 0))
    if not text.isascii() or "\x7f" in text:
        text = text.translate(_ESCAPES)
    if ("e-" in text or "e+" in text) and any(
        before[-1:].isdigit() for mark in ("e-", "e+") if mark in text for before in text.split(mark)
    ):
        # YAML 1.1 reads 1e-07 as text, and 1.0e-07 as a number.
        text = regex(r'("[^"\\]*(?:\\.[^"\\]*)*")|(?<![\d.])(\d)(?=e)').sub(lambda m: m[1] or m[2] + ".0", text)
    return text


class _Repeating(dict):  # type: ignore[type-arg]
    """An object that gave a key twice, and so says two things."""

    key: str


class Malformed(ValueError):
    """The text is not JSON at all."""


class _Reader:
    """Its attributes are the settings that the C scanner asks for."""

    parse_int, parse_float = int, float

    def __init__(self, strict: bool, parse_constant: Json, object_pairs_hook: Json) -> None:
        self.settings = {"strict": strict, "parse_constant": parse_constant, "object_pairs_hook": object_pairs_hook}
        vars(self).update(self.settings)
        self.scan = _C.make_scanner(self)

    def __getattr__(self, name: str) -> None:
        """Every other hook is off, whichever this Python has: 3.15 added `array_hook`."""
        if not name.endswith("_hook"):
            raise AttributeError(name)

    def __call__(self, text: str) -> Json:
        try:
            value, end = self.scan(text, len(text) - len(text.lstrip()))
            if end == len(text) or text[end:].isspace():
                return value
        except (StopIteration, ValueError, RecursionError, SystemError):  # the last, while `json` is not imported
            pass
        import json

        try:
            return json.loads(text, **self.settings)
        except RecursionError:
            raise ValueError(f"it nests deeper than {MAX_DEPTH} levels") from None
        except json.JSONDecodeError as error:
            cause = _slip_at(text, error.pos)
            raise Malformed(f"line {error.lineno}, column {error.colno}: {cause}" if cause else str(error)) from None


def _slip_at(text: str, at: int) -> str:
    """The usual causes, which the `json` module does not name. Some Pythons stop at a last comma, and some after it."""
    before, after = text[:at].rstrip(), text[at:]
    if regex(r",\s*[\]}]").match(after if after.startswith(",") else before[-1:] + after):
        return "JSON allows no comma after the last item; remove it"
    if after.startswith(("//", "/*", "#")):
        return "JSON allows no comments; remove this one"
    return FENCED if after.startswith("```") else about_lookalike(after[:1])


def decode(text: str) -> Json:
    """Read a JSON text. Raises ValueError for bad JSON, and for a value that a ledger cannot keep."""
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


def _no_constant(word: str) -> Json:
    raise Malformed(f"JSON has no {word}")


read = _Reader(True, _no_constant, None)  # for JSON that a program wrote
parse = _Reader(False, float, _as_object)  # for JSON from outside, which must then pass `check`


def check(value: Json, depth: int = 1) -> None:
    """Raise ValueError, with the cause, if a ledger could not keep this value unchanged."""
    if isinstance(value, str):
        if not value.isascii() and regex("[\ud800-\udfff]").search(value):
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
