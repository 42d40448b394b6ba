"""A ledger whose text is not canonical: either it was only reformatted, or this says what is wrong with it."""

from __future__ import annotations

import re
from functools import partial
from typing import Callable

from maestroctl.core.run import ledger
from maestroctl.core.run.ledger import Damaged
from maestroctl.core.run.state import TABLES, State
from maestroctl.core.run.table import row_line
from maestroctl.record import Json
from maestroctl.syntax import jsontext, yaml
from maestroctl.syntax.values import is_number, spells

_MAX_DEPTH = 2 * jsontext.MAX_DEPTH  # a row holds outputs, and a join's results hold those
_KEYS = {"format", "history", "checksum", *State.FIELDS, *TABLES}
_CLASSIC = "was written by the classic engine"
_SIDE = r"(?:(?![<|=>]{7}\s).*\n)*"  # stops at any marker, so that a conflict left open is not searched on from
_CONFLICT = re.compile(
    rf"^<{{7}}(?: .*)?\n({_SIDE})(?:\|{{7}}(?: .*)?\n{_SIDE})?={{7}}\n({_SIDE})>{{7}}(?: .*)?$\n?", re.MULTILINE
)


def read_any(data: bytes) -> State:
    """Read a ledger, be its text canonical or reformatted. Raises Damaged."""
    text = yaml.normalize(data.decode(errors="replace"))
    if state := ledger.loads(text.encode()):
        return state
    for data_of in (_as_first_written, lambda node: node.data()):
        canonical = _canonical(_document(text, data_of))
        if canonical and (state := ledger.loads(canonical)):
            return state
    raise Damaged("edited", "was edited by hand: its checksum does not match")


def _as_first_written(node: yaml.Node) -> Json:
    """A YAML 1.1 library leaves text such as 1234e56 unquoted. We never spell a number that way, so it is text."""
    if isinstance(node, yaml.Scalar):
        value = node.value
        return node.text if is_number(value) and not spells(node.text, value) else value
    if isinstance(node, yaml.Sequence):
        return list(map(_as_first_written, node.items))
    if isinstance(node, yaml.Mapping):
        return dict(zip(node.values, map(_as_first_written, node.values.values())))
    return node.data()


def has_conflict(text: str) -> bool:
    return re.search(r"^<{7}", text, re.MULTILINE) is not None


def side_of(text: str, theirs: bool) -> str:
    """The text with each git conflict settled for one side."""
    return _CONFLICT.sub(lambda conflict: conflict[2 if theirs else 1], yaml.normalize(text))


def _is_classic(text: str) -> bool:
    """Be it whole or not. A conflict between a classic ledger and one of ours has both keys."""
    return set(re.findall(r"^(version|format):", text, re.MULTILINE)) == {"version"}


def _document(text: str, data_of: Callable[[yaml.Node], Json]) -> Json:
    if _is_classic(text):
        raise Damaged("classic", _CLASSIC)
    if has_conflict(text):
        raise Damaged("conflict", "holds git conflict markers")
    version = re.search(r"^format: *(\d{1,9})\b", text, re.MULTILINE)
    if version and int(version[1]) > ledger.FORMAT:
        raise Damaged("newer", f"has format {version[1]}, which is newer than this engine's ({ledger.FORMAT})")
    if not text.strip():
        raise Damaged("truncated", "is empty")
    if version and "checksum" not in text[-200:] and not re.search(r"^[^\w\n]*checksum", text, re.MULTILINE):
        raise Damaged("truncated", "is truncated: its closing checksum is missing")
    try:
        document = yaml.load_any_size(text, data_of, max_depth=_MAX_DEPTH)
    except yaml.YamlError as error:
        raise Damaged("malformed", f"is not valid YAML ({error})") from None
    if isinstance(document, dict) and "version" in document and "format" not in document:
        raise Damaged("classic", _CLASSIC)
    if not isinstance(document, dict) or not {"format", "checksum"} <= document.keys():
        raise Damaged("malformed", "is truncated, or is not a ledger")
    return document


def _canonical(document: Json) -> bytes | None:
    """The canonical text of these values, if they match their checksum."""
    if document["format"] not in ledger.FORMATS or document.keys() - _KEYS:
        return None
    try:
        encode = partial(jsontext.encode, sort=True)
        tables = {name: {k: row_line(k, encode(row)) for k, row in document.get(name, {}).items()} for name in TABLES}
        history = [ledger.history_line(encode(event)) for event in document.get("history", ())]
        text = b"".join(ledger.compose(document, tables, history, document["format"]))
    except (AttributeError, TypeError, ValueError):  # a value of a kind that no ledger has
        return None
    return text if text.endswith(f'"{document["checksum"]}"\n'.encode()) else None
