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
    from maestroctl.run.state import Chunk

FORMAT = 1
_FIRST_LINE = b"format: %d\n" % FORMAT
_LAST_LINE_BYTES = len('checksum: "crc32:00000000"\n')
_HISTORY = b"\nhistory:\n"


class Damaged(Exception):
    """`cause` is one of: conflict, truncated, malformed, classic, newer, edited, moved."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def _last_line(*body: Chunk) -> bytes:
    crc = 0
    for part in body:
        crc = zlib.crc32(part, crc)
    return b'checksum: "crc32:%08x"\n' % crc


def sealed(*body: Chunk) -> list[Chunk]:
    return [*body, _last_line(*body)]


def compose(header: dict[str, Json], tables: dict[str, dict[str, str]], history: Iterable[Chunk]) -> list[Chunk]:
    """A table has the line of each key."""
    parts = [f"{key}: {jsontext.encode(header[key], sort=True)}\n" for key in State.FIELDS if key in header]
    parts += [
        "\n".join((f"{name}:", *map(rows.__getitem__, sorted(rows)), "")) for name, rows in tables.items() if rows
    ]
    return sealed(_FIRST_LINE, *map(str.encode, parts), _HISTORY[1:], *history)


def history_line(event: dict[str, Json]) -> bytes:
    return f"- {jsontext.encode(event, sort=True)}\n".encode()


def dumps(state: State) -> bytes:
    return b"".join(chunks(state))


def chunks(state: State) -> list[Chunk]:
    return compose(state.dump(), {name: getattr(state, name).lines() for name in TABLES}, state.history)


def header_of(data: bytes) -> dict[str, Json] | None:
    """If this is a canonical text."""
    end = len(data) - _LAST_LINE_BYTES
    if not data.startswith(_FIRST_LINE) or data[end:] != _last_line(memoryview(data)[:end]):
        return None
    lines = data[len(_FIRST_LINE) : _end_of_header(data)].decode().split("\n")
    header: dict[str, Json] = jsontext.read('{"' + ',"'.join([line.replace(":", '":', 1) for line in lines]) + "}")
    return header


def _end_of_header(data: bytes) -> int:
    """Only a line that opens a table, or the history, ends in a colon."""
    return data.rfind(b"\n", 0, data.find(b":\n"))


def loads(data: bytes) -> State | None:
    """The state, if this is a canonical text. A ledger can have megabytes, so its history is not even copied."""
    header = header_of(data)
    if header is None:
        return None
    state, view, middle = State.load(header), memoryview(data), data.find(_HISTORY)
    tables: dict[str, dict[str, str]] = {}
    for line in filter(None, str(view[_end_of_header(data) : middle], "utf-8").split("\n")):
        if line[0] != " ":
            rows = tables[line[:-1]] = {}
        else:
            rows[line[3 : line.index('"', 3)]] = line
    for name, rows in tables.items():
        setattr(state, name, Table(TABLES[name], rows))
    state.history = (view[middle + len(_HISTORY) : -_LAST_LINE_BYTES],)
    return state


def history_text(state: State) -> str:
    return b"".join(state.history).decode()


def events(state: State, **having: str) -> list[Event]:
    """The history, or the events whose fields have these values. Only lines that may match are decoded."""
    marks = [jsontext.encode({key: value})[1:-1] for key, value in having.items()]
    lines = history_text(state).split("\n")[:-1]
    for mark in marks:
        lines = [line for line in lines if mark in line]
    found = [jsontext.read(line[2:]) for line in lines]
    return [EVENT.load(data) for data in found if all(data.get(key) == value for key, value in having.items())]


def events_after(state: State, seq: int) -> list[Event]:
    count = max(state.seq - seq, 0)
    lines = history_text(state).rsplit("\n", count + 1)[-count - 1 : -1]
    return [EVENT.load(jsontext.read(line[2:])) for line in lines]


def latest(state: State) -> Event:
    lines = bytes(state.history[-1])
    event: Event = EVENT.load(jsontext.read(lines[lines.rfind(b"\n", 0, -1) + len("\n- ") :].decode()))
    return event
