"""Add and remove one table of a TOML file, as text. Python 3.8 has no TOML reader, and none that it has since writes.

This reads the whole file's syntax, so that it never takes text in a string for a table, but it decodes only values that
are also JSON, which ours are. What it cannot read, it refuses.
"""

from __future__ import annotations

import json
import re
from typing import Iterator, NamedTuple, Sequence

from maestroctl.record import Json
from maestroctl.syntax import MAX_REPEATS
from maestroctl.syntax.jsontext import MAX_DEPTH

MAX_KEYS = 500_000  # with each part of a dotted key, and of its table's

_MANY = f"{{0,{MAX_REPEATS}}}"
_LINE_STRING = rf""" "[^"\\\n]*(?:\\.[^"\\\n]*){_MANY}" | '[^'\n]*' """
_STRING = rf' """[^\\]*?(?:\\[\s\S][^\\]*?){_MANY}?"{{3,5}} | ' + r" '''[\s\S]*?'{3,5} | " + _LINE_STRING
_NAME = rf"[A-Za-z0-9_-]+ | {_LINE_STRING}"
_KEY = rf"[ \t]* ((?:{_NAME}) (?:[ \t]* \. [ \t]* (?:{_NAME})){{0,{MAX_DEPTH}}}) [ \t]*"
_BARE = r"true | false | [+-]?(?:inf|nan) | [+-]?[0-9][\w:.+-]* (?:[ ][0-9]{2}:[\w:.+-]*)?"
_GAP = rf"[ \t\r\n]* (?: \#[^\r\n]* [ \t\r\n]* ){_MANY}"
_LINE_END = r"[ \t]* (?:\#[^\r\n]*)? (?:\r?\n|\Z)"


class _Sealed(NamedTuple):
    """A value that no table can be added to."""

    text: str


class _Statement(NamedTuple):
    keys: tuple[str, ...]  # from the top of the file
    value: Json  # {} for a table's header
    start: int
    end: int  # before any comment on its last line


def load(text: str) -> Json:
    """Read a TOML text. Raises ValueError, with the line."""
    root: Json = {}
    for keys, value, *_ in _Reader(text).statements():
        table = root
        for key in keys[:-1]:
            table = table.setdefault(key, {}) if isinstance(table, dict) else None
        if isinstance(table, dict):
            table.setdefault(keys[-1], value)
    return root


def strings(array: Json) -> list[str]:
    """The one-line strings of an array that `load` gave, as they are written."""
    written = array.text if isinstance(array, _Sealed) else json.dumps(array, ensure_ascii=False)
    return [token[1:-1] for token in re.findall(rf"\#.* | {_LINE_STRING}", written, re.VERBOSE) if token[0] != "#"]


def string(value: Json) -> str:
    """A string that `load` gave, in any of its four forms. Any other value is empty."""
    if not isinstance(value, _Sealed) or value.text[0] not in "\"'":
        return value if isinstance(value, str) else ""
    quotes = 3 if value.text.startswith(value.text[0] * 3) else 1
    body = value.text[quotes:-quotes]
    return body if value.text[0] == "'" else re.sub(r'\\(?:u\w{4}|["\\bfnrt]|[ \t]*\n\s*)', _unescaped, body)


def written(value: Json) -> str:
    """A value that `load` gave, as text on which a search finds the same in any form of table."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {written(item)}" for key, item in value.items()) + "}"
    return value.text if isinstance(value, _Sealed) else json.dumps(value)


def _unescaped(escape: re.Match[str]) -> str:
    return "" if escape[0][1].isspace() else str(json.loads(f'"{escape[0]}"'))


def put(text: str, keys: Sequence[str | int], value: Json) -> str:
    """Set a table of plain values, at the end of the file."""
    text = drop(text, keys)
    newline = "\r\n" if "\r\n" in text else "\n"
    rows = [f"[{'.'.join(map(str, keys))}]", *(f"{key} = {json.dumps(item)}" for key, item in value.items()), ""]
    if text:
        text += newline if text.endswith("\n") else 2 * newline
    return text + newline.join(rows)


def drop(text: str, keys: Sequence[str | int]) -> str:
    """Remove a table, and the blank line that `put` sets before it. Comments stay."""
    ours = [each for each in _Reader(text).statements() if each.keys[: len(keys)] == tuple(keys)]
    for each in reversed(ours):
        before, after = text[: each.start], re.sub(r"\A[ \t]*(\r?\n)?", "", text[each.end :])
        text = (re.sub(r"(?<=\n)\r?\n\Z", "", before) if each is ours[0] else before) + after
    return text


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = self.keys = 0

    def statements(self) -> Iterator[_Statement]:
        table: tuple[str, ...] = ()
        while self.take(_GAP) and self.at < len(self.text):
            start = self.at
            if header := self.take(rf"\[\[ {_KEY} \]\]") or self.take(rf"\[ {_KEY} \]"):
                table = self.counted(_keys(header[1]))
                yield _Statement(table, _Sealed(header[0]) if header[0][1] == "[" else {}, start, self.at)
            else:
                keys = _keys(self.need(rf"{_KEY} = [ \t]*", "a key and =, or a [table]")[1])
                yield _Statement(self.counted(table + keys), self.value(), start, self.at)
            self.need(_LINE_END, "the end of the line")

    def counted(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        self.keys += len(keys)
        if self.keys > MAX_KEYS:
            raise self.error(f"at most {MAX_KEYS:,} keys")
        return keys

    def value(self, depth: int = 1) -> Json:
        start = self.at
        if depth > MAX_DEPTH:
            raise self.error(f"at most {MAX_DEPTH} levels of nesting")
        if self.take(r"\["):
            self.items(r"\]", "", depth)
        elif self.take(r"\{"):
            self.items(r"\}", rf"{_KEY} = [ \t]*", depth)
        else:
            self.need(f"{_STRING} | {_BARE}", "a value")
        written = self.text[start : self.at]
        try:
            return _Sealed(written) if written[0] == "{" else json.loads(written)
        except ValueError:
            return _Sealed(written)

    def items(self, closer: str, label: str, depth: int) -> None:
        while self.take(_GAP) and not self.take(closer):
            self.need(label, "a key and =")
            self.value(depth + 1)
            self.take(_GAP)
            self.need(f", | (?={closer})", f", or {closer[-1]}")

    def take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern, re.VERBOSE).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found

    def need(self, pattern: str, what: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise self.error(what)

    def error(self, expected: str) -> ValueError:
        line = self.text.count("\n", 0, self.at) + 1
        return ValueError(f"line {line}: expected {expected}")


def _keys(dotted: str) -> tuple[str, ...]:
    names = re.findall(_NAME, dotted, re.VERBOSE)
    return tuple(json.loads(name, strict=False) if name[0] == '"' else name.strip("'") for name in names)
