"""The text of `state.yaml`: valid YAML, with one JSON value a line.

Every state has one canonical text: header keys in a fixed order, then the tables, with rows and all keys sorted.
The last line is a checksum of that text, and so of the values. A file that matches its checksum as it stands is cut
into lines and decoded only as far as a call needs. Any other goes to `damage`, which reads it as YAML.

Rows are keyed by paths and numbers, which never need escaping.
"""

from __future__ import annotations

import zlib

from maestroctl.run.events import EVENT
from maestroctl.run.state import TABLES, State
from maestroctl.run.table import Table
from maestroctl.syntax import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from maestroctl.record import Json
    from maestroctl.run.events import Event

FORMAT = 1
_FIRST_LINE = f"format: {FORMAT}\n"
_LAST_KEY = "checksum: "


class Damaged(Exception):
    """`cause` is one of: conflict, truncated, malformed, classic, newer, edited, moved."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def checksum(body: str) -> str:
    return f"crc32:{zlib.crc32(body.encode()):08x}"


def compose(header: dict[str, Json], tables: dict[str, dict[str, str]], history: Iterable[str]) -> str:
    lines = [_FIRST_LINE]
    lines += [f"{key}: {jsontext.encode(header[key], sort=True)}\n" for key in State.FIELDS if key in header]
    for name, rows in tables.items():
        if rows:
            lines.append(f"{name}:\n")
            lines += [f'  "{key}": {rows[key]}\n' for key in sorted(rows)]
    body = "".join((*lines, "history:\n", *history))
    return f'{body}{_LAST_KEY}"{checksum(body)}"\n'


def history_line(event: dict[str, Json]) -> str:
    return f"- {jsontext.encode(event, sort=True)}\n"


def dumps(state: State) -> str:
    return compose(state.dump(), {name: getattr(state, name).lines() for name in TABLES}, state.history)


def loads(text: str) -> State | None:
    """The state, if this is a canonical text."""
    body, _, last = text.rpartition(_LAST_KEY)
    if not body.startswith(_FIRST_LINE) or last != f'"{checksum(body)}"\n':
        return None
    snapshot, _, history = body.partition("\nhistory:\n")
    header: dict[str, Json] = {}
    tables: dict[str, dict[str, str]] = {}
    rows: dict[str, str] = {}
    for line in snapshot.split("\n")[1:]:
        if line.startswith('  "'):
            key, _, rows[key] = line[3:].partition('": ')
        elif line.endswith(":"):
            rows = tables[line[:-1]] = {}
        else:
            key, _, value = line.partition(": ")
            header[key] = jsontext.read(value)
    state = State.load(header)
    for name, rows in tables.items():
        setattr(state, name, Table(TABLES[name], rows))
    state.history = (history,)
    return state


def events(state: State, **having: str) -> list[Event]:
    """The history, or the events whose fields have these values. Only lines that may match are decoded."""
    marks = [jsontext.encode({key: value})[1:-1] for key, value in having.items()]
    lines = "".join(state.history).split("\n")[:-1]
    found = [jsontext.read(line[2:]) for line in lines if all(mark in line for mark in marks)]
    return [EVENT.load(data) for data in found if all(data.get(key) == value for key, value in having.items())]


def events_after(state: State, seq: int) -> list[Event]:
    count = max(latest(state).seq - seq, 0)
    lines = "".join(state.history).rsplit("\n", count + 1)[-count - 1 : -1]
    return [EVENT.load(jsontext.read(line[2:])) for line in lines]


def latest(state: State) -> Event:
    lines = state.history[-1]
    event: Event = EVENT.load(jsontext.read(lines[lines.rfind("\n", 0, -1) + len("\n- ") :]))
    return event
