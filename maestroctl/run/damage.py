"""A ledger whose text is not canonical: either it was only reformatted, or this says what is wrong with it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from maestroctl.run import ledger
from maestroctl.run.ledger import Damaged
from maestroctl.run.state import TABLES, State
from maestroctl.syntax import jsontext, yaml

if TYPE_CHECKING:
    from maestroctl.record import Json

_MAX_DEPTH = 2 * jsontext.MAX_DEPTH  # a row holds outputs, and a join's results hold those
_CONFLICT = re.compile(r"^<{7}(?: .*)?\n((?s:.*?))(?:^\|{7}(?s:.*?))?^={7}\n((?s:.*?))^>{7}.*\n?", re.MULTILINE)


def read(text: str) -> State:
    text = yaml.normalize(text)
    state = ledger.loads(text)
    if state is None:
        document = _document(text)
        canonical = _canonical(document)
        if canonical and canonical.endswith(f'"{document["checksum"]}"\n'):
            state = ledger.loads(canonical)
    if state is None:
        raise Damaged("edited", "was edited by hand: its checksum does not match")
    return state


def has_conflict(text: str) -> bool:
    return re.search(r"^<{7}", text, re.MULTILINE) is not None


def side_of(text: str, theirs: bool) -> str:
    """The text with each git conflict settled for one side."""
    return _CONFLICT.sub(lambda conflict: conflict[2 if theirs else 1], yaml.normalize(text))


def _document(text: str) -> dict[str, Json]:
    if has_conflict(text):
        raise Damaged("conflict", "holds git conflict markers")
    version = re.search(r"^format: *(\d{1,9})\b", text, re.MULTILINE)
    if version and int(version[1]) > ledger.FORMAT:
        raise Damaged("newer", f"has format {version[1]}, which is newer than this engine's ({ledger.FORMAT})")
    if not text.strip():
        raise Damaged("truncated", "is empty")
    if version and "checksum" not in text[-200:] and not re.search(r"^\W*checksum", text, re.MULTILINE):
        raise Damaged("truncated", "is truncated: its closing checksum is missing")
    try:
        document = yaml.load(text, max_depth=_MAX_DEPTH)
    except yaml.YamlError as error:
        raise Damaged("malformed", f"is not valid YAML ({error})") from None
    if isinstance(document, dict) and "version" in document and "format" not in document:
        raise Damaged("classic", "was written by the classic engine")
    if not isinstance(document, dict) or not {"format", "checksum"} <= document.keys():
        raise Damaged("malformed", "is truncated, or is not a ledger")
    return document


def _canonical(document: dict[str, Json]) -> str | None:
    if document["format"] != ledger.FORMAT or document.keys() - {
        "format",
        "history",
        "checksum",
        *State.FIELDS,
        *TABLES,
    }:
        return None
    try:
        tables = {
            name: {key: jsontext.encode(row, sort=True) for key, row in document.get(name, {}).items()}
            for name in TABLES
        }
        return ledger.compose(document, tables, map(ledger.history_line, document.get("history", ())))
    except (AttributeError, TypeError, ValueError):  # a value of a kind that no ledger has
        return None
