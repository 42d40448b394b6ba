"""Add a key to a document, and leave every other byte of it as it is."""

from __future__ import annotations

import json
import re
from typing import Any

from .document import load, parse
from .nodes import Mapping, Node, Scalar
from .source import YamlError, line_end, normalize, position

_BREAK = re.compile(r"\r\n|\r|\n")
_PLAIN = re.compile(r"(?!(yes|no|on|off|y|n)$)([a-z(_]|\.[a-z]*/)[\w ./&()=-]*(?<! )", re.ASCII | re.IGNORECASE)


def add(text: str, keys: list[str], value: str) -> str:
    """The text with this value under these keys, unless the last key is there already.

    Raises ValueError if something other than a mapping is in the way, or if another value would change too.
    """
    clean = normalize(text)
    owner: Mapping | None = None
    node, depth = parse(clean), 0
    while isinstance(node, Mapping) and keys[depth] in node.values:
        if depth == len(keys) - 1:
            return text
        owner = node
        node, depth = owner.values[keys[depth]], depth + 1
    if not isinstance(node, Mapping) and node.data() is not None:
        raise ValueError(f"`{'.'.join(keys[:depth])}` is not a mapping")
    edited = _spliced(text, *_insertion(clean, node, owner, keys[depth:], value))
    try:
        if repr(load(edited)) == repr(_with(load(clean), keys, value)):
            return edited
    except YamlError:
        pass
    raise ValueError("an anchor, an alias or the layout there would make another value change too")


def _with(data: Any, keys: list[str], value: str) -> Any:
    return {**(data or {}), keys[0]: _with((data or {}).get(keys[0]), keys[1:], value)} if keys else value


def _insertion(text: str, node: Node, owner: Mapping | None, keys: list[str], value: str) -> tuple[int, int, str]:
    """What to replace, and with what."""
    if isinstance(node, Mapping) and text[node.start] == "{":
        end = max([node.start + 1, *(each.end for each in node.values.values())])
        return end, end, (", " if node.keys else "") + _flow(keys, value)
    if isinstance(node, Mapping) and (owner or "\n..." in text):
        end = line_end(text, node.end - 1)
        return end, end, "\n" + _block(text, _column(text, node), keys, value)
    if owner is None:
        block = _block(text, _column(text, node) if isinstance(node, Mapping) else 0, keys, value)
        return len(text), len(text), ("\n" if text[-1:] not in "\n" else "") + block + "\n"
    if text[owner.start] == "{" or (isinstance(node, Scalar) and node.text):
        return node.start, node.end, (" " if text[node.start - 1] == ":" else "") + f"{{{_flow(keys, value)}}}"
    end = line_end(text, node.start)
    return end, end, "\n" + _block(text, _column(text, owner) + _step(text), keys, value)


def _column(text: str, mapping: Mapping) -> int:
    return position(text, mapping.start)[1] - 1


def _step(text: str) -> int:
    """How far this document indents."""
    first = re.search(r"(?m)^( +)[^ #\n-]", text)
    return len(first[1]) if first else 2


def _block(text: str, column: int, keys: list[str], value: str) -> str:
    rows = [f"{' ' * (column + depth * _step(text))}{_scalar(key)}:" for depth, key in enumerate(keys)]
    return "\n".join(rows) + f" {_scalar(value)}"


def _flow(keys: list[str], value: str) -> str:
    return f"{_scalar(keys[0])}: " + (f"{{{_flow(keys[1:], value)}}}" if keys[1:] else _scalar(value))


def _scalar(text: str) -> str:
    return text if _PLAIN.fullmatch(text) and load(text) == text else json.dumps(text, ensure_ascii=False)


def _spliced(text: str, start: int, end: int, new: str) -> str:
    """The offsets are those of the normalized text."""
    starts = [len(text) - len(text.lstrip("\ufeff")), *(found.end() for found in _BREAK.finditer(text))]
    places = (position(normalize(text), at) for at in (start, end))
    start, end = (starts[line - 1] + column - 1 for line, column in places)
    newline = _BREAK.search(text)
    return text[:start] + new.replace("\n", newline[0] if newline else "\n") + text[end:]
