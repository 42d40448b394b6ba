"""Edit JSON with comments as text, so that every byte that is not ours stays as it was."""

from __future__ import annotations

import json
import re
from typing import NamedTuple, Sequence

from maestroctl.record import Json

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT})*")
_SCALAR = re.compile(rf"{_STRING}|true|false|null|-?[0-9][0-9.eE+-]*")
_CLOSERS = {"{": "}", "[": "]"}


class _Node(NamedTuple):
    start: int
    end: int
    value: Json
    children: dict[str | int, _Child]  # by key, or by index


class _Child(NamedTuple):
    start: int  # of its key, if it has one
    node: _Node
    comma: int | None


def load(text: str) -> Json:
    """Read JSON that may have comments. Raises ValueError, with the line."""
    return _parse(text).value


def put(text: str, keys: Sequence[str | int], value: Json) -> str:
    """Set a value, making whatever leads to it. An index past a list's end appends."""
    node = _parse(text)
    for depth, key in enumerate(keys):
        if key not in node.children:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, node, "" if isinstance(key, int) else f"{json.dumps(key)}: ", value)
        node = node.children[key].node
    indent = _indent_at(text, node.start)
    return text[: node.start] + _comments(text, node.start, node.end) + _shown(text, value, indent) + text[node.end :]


def drop(text: str, keys: Sequence[str | int]) -> str:
    """Remove a value, and each list or object that this leaves with nothing in it."""
    parent = _parse(text)
    for key in keys[:-1]:
        parent = parent.children[key].node
    if len(parent.children) == 1 and not _comments(text, parent.start, parent.end):
        return drop(text, keys[:-1]) if keys[:-1] else text[: parent.start + 1] + text[parent.end - 1 :]
    child = parent.children[keys[-1]]
    if child.comma is not None:
        return _cut(text[: child.comma] + text[child.comma + 1 :], child.start, child.node.end)
    text = _cut(text, child.start, child.node.end)
    commas = [other.comma for other in parent.children.values() if other.comma is not None]
    return text[: commas[-1]] + text[commas[-1] + 1 :] if commas else text


def _cut(text: str, start: int, end: int) -> str:
    """Comments stay. A line that is left empty goes."""
    before, comments, after = text[:start], _comments(text, start, end), text[end:]
    if comments:
        return before + comments + after
    return (before.rstrip() if re.match(r"[ \t]*\r?\n", after) else re.sub(r"(?<=\S) \Z", "", before)) + after


def _append(text: str, parent: _Node, label: str, value: Json) -> str:
    last = list(parent.children.values())[-1] if parent.children else None
    closer = parent.end - 1
    if last and "\n" not in text[parent.start : closer]:
        return f"{text[: last.node.end]}, {label}{json.dumps(value)}{text[last.node.end :]}"
    outer, newline = _indent_at(text, parent.start), _newline(text)
    indent = _indent_at(text, last.start) if last else outer + _indent_unit(text)
    before = text[:closer].rstrip()
    gap = text[len(before) : closer] if last or "\n" in text[len(before) : closer] else newline + outer
    if last and last.comma is None:
        before = f"{before[: last.node.end]},{before[last.node.end :]}"
    trailing = "," if last and last.comma is not None else ""
    return f"{before}{newline}{indent}{label}{_shown(text, value, indent)}{trailing}{gap}{text[closer:]}"


def _shown(text: str, value: Json, indent: str) -> str:
    return json.dumps(value, indent=_indent_unit(text), ensure_ascii=False).replace("\n", _newline(text) + indent)


def _comments(text: str, start: int, end: int) -> str:
    """The comments in a stretch, each with a line break after it."""
    found = re.findall(f"{_STRING}|({_COMMENT})", text[start:end])
    return "".join(comment + _newline(text) + _indent_at(text, start) for comment in found if comment)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indent_unit(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first[1] if first else "  "


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _parse(text: str) -> _Node:
    node = _value(text, _skip(text, 0))
    if (end := _skip(text, node.end)) < len(text):
        raise _fault(text, end, "expected the end of the file")
    return node


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _value(text: str, start: int) -> _Node:
    if text[start : start + 1] in _CLOSERS:
        return _container(text, start, _CLOSERS[text[start]])
    scalar = _SCALAR.match(text, start)
    try:
        return _Node(start, scalar.end() if scalar else start, json.loads(scalar[0] if scalar else ""), {})
    except ValueError:
        raise _fault(text, start, "expected a value") from None


def _container(text: str, start: int, closer: str) -> _Node:
    children: dict[str | int, _Child] = {}
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        key, value_at = _key(text, at) if closer == "}" else (len(children), at)
        if key in children:
            raise _fault(text, at, f"the key {json.dumps(key)} is there twice")
        node = _value(text, value_at)
        after = _skip(text, node.end)
        if not text.startswith((",", closer), after):
            raise _fault(text, after, f"expected , or {closer}")
        children[key] = _Child(at, node, after if text[after] == "," else None)
        at = _skip(text, after + 1) if text[after] == "," else after
    values = {key: child.node.value for key, child in children.items()}
    return _Node(start, at + 1, values if closer == "}" else list(values.values()), children)


def _key(text: str, at: int) -> tuple[str | int, int]:
    """The key, and where its value starts."""
    if not text.startswith('"', at):
        raise _fault(text, at, "expected a key in double quotes")
    key = _value(text, at)
    colon = _skip(text, key.end)
    if not text.startswith(":", colon):
        raise _fault(text, colon, "expected :")
    return key.value, _skip(text, colon + 1)


def _fault(text: str, at: int, message: str) -> ValueError:
    line = text.count("\n", 0, at) + 1
    return ValueError(f"line {line}: {message}")
