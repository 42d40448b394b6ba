"""The text of `state.yaml`: valid YAML, with one JSON value a line.

Every state has one canonical text: header keys in a fixed order, then the tables, with rows and all keys sorted.
The last line is a checksum of that text, and so of the values. A file that matches its checksum as it stands is cut
into lines and decoded only as far as a call needs. Any other goes to `damage`, which reads it as YAML.
Anyone can make a checksum right, so a line is still Garbled if it does not decode. The values in it are trusted.

Rows are keyed by paths and numbers, which never need escaping.
"""

from __future__ import annotations

import zlib

from maestroctl.core.run.state import TABLES, History, Outline, State
from maestroctl.core.run.table import MISSHAPEN, Garbled, RunFiles, Table, unfilled
from maestroctl.syntax import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Iterator, Mapping

    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import Chunk
    from maestroctl.record import Json

FORMAT = 2
FORMATS = (1, 2)  # format 1 has no id, no chain and no stored outputs, and is read as it is
_FIRST_LINE = b"format: %d\n"
_FIRST_LINES = tuple(_FIRST_LINE % number for number in FORMATS)
_LAST_LINE_BYTES = len('checksum: "crc32:00000000"\n')
_FRAMES, _HISTORY = b"\nframes:\n", b"\nhistory:\n"
_REQUIRED = {key for key, declared in State.FIELDS.items() if declared.required}


class Damaged(Exception):
    """`cause` is one of: conflict, truncated, malformed, classic, newer, edited, moved."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def _checksum_line(*body: Chunk) -> bytes:
    crc = 0
    for part in body:
        crc = zlib.crc32(part, crc)
    return b'checksum: "crc32:%08x"\n' % crc


def sealed(*body: Chunk) -> list[Chunk]:
    return [*body, _checksum_line(*body)]


def compose(
    header: dict[str, Json], tables: Mapping[str, Mapping[str, str]], history: Iterable[Chunk], format: int = FORMAT
) -> list[Chunk]:
    """A table has the line of each key."""
    keys = filter(header.__contains__, State.FIELDS)
    parts = [f"{key}: {jsontext.encode(header[key], sort=True)}\n" for key in keys]
    parts += [
        "\n".join((f"{name}:", *map(rows.__getitem__, sorted(rows)), "")) for name, rows in tables.items() if rows
    ]
    return sealed(_FIRST_LINE % format, *map(str.encode, parts), _HISTORY[1:], *history)


def history_line(event: str) -> bytes:
    return f"- {event}\n".encode()


def add_to_history(state: State, event: Event) -> None:
    from maestroctl.core.run.events import EVENT

    state.history = state.history.plus(history_line(state.files.encode(EVENT.dump(event))))


def dumps(state: State) -> bytes:
    return b"".join(chunks(state))


def chunks(state: State) -> list[Chunk]:
    tables = {name: table.lines() for name in TABLES if (table := getattr(state, name))}
    history = [*state.history]  # all that was read, which is not copied, and then a chunk for each later event
    return compose(state.dump(), tables, [*history[:1], b"".join(history[1:])])


def header_of(data: bytes) -> dict[str, Json] | None:
    """The header's values, or None unless this is a canonical text."""
    end = len(data) - _LAST_LINE_BYTES
    if not data.startswith(_FIRST_LINES) or data[end:] != _checksum_line(memoryview(data)[:end]):
        return None
    try:
        lines = data[len(_FIRST_LINES[0]) : _end_of_header(data)].decode().split("\n")
        header = header_in(lines)
    except ValueError:
        return None
    return header if len(header) == len(lines) and _REQUIRED <= header.keys() <= State.FIELDS.keys() else None


def header_in(lines: list[str]) -> dict[str, Json]:
    header: dict[str, Json] = jsontext.read('{"' + ',"'.join([line.replace(": ", '": ', 1) for line in lines]) + "}")
    return header


def _end_of_header(data: bytes) -> int:
    """The offset at which the header ends. Only a line that opens a table, or the history, ends in a colon."""
    return data.rfind(b"\n", 0, data.find(b":\n"))


def loads(data: bytes) -> State | None:
    """The state, if this is a canonical text. A ledger can have megabytes, so its history is not even copied."""
    header, view, middle = header_of(data), memoryview(data), data.find(_HISTORY + b"- ")
    if header is None or middle < 0 or not data.endswith(b"\n", 0, -_LAST_LINE_BYTES):
        return None
    try:
        state = State.load(header)
        for name, rows in tables_in(str(view[_end_of_header(data) : middle], "utf-8").split("\n")[1:]).items():
            setattr(state, name, Table(TABLES[name], state.files, rows))
    except MISSHAPEN:
        return None
    state.history = History(view[middle + len(_HISTORY) : -_LAST_LINE_BYTES])
    return state


def outline_of(data: bytes, *also: str) -> Outline | None:
    """As `loads`, but it reads only the two tables before the frames, and `also` those of these names."""
    header, end = header_of(data), data.find(_FRAMES)
    if header is None or end < 0:
        return None
    try:
        text = data[_end_of_header(data) : end] + (_later_tables(data, end, also) if also else b"")
        outline, tables = Outline.load(header), tables_in(text.decode().split("\n")[1:])
    except MISSHAPEN:
        return None
    files = RunFiles()
    for name in ("attempts", "questions", *also):
        setattr(outline, name, Table(TABLES[name], files, tables.get(name)))
    return outline


def _later_tables(data: bytes, start: int, names: tuple[str, ...]) -> bytes:
    """The text of these tables, if they lie after this offset. Raises ValueError at one that this engine lacks."""
    text, end = b"", data.rindex(_HISTORY)
    while end > start:
        colon = data.rindex(b":\n", start, end + 1)
        opening = data.rindex(b"\n", start, colon)
        name = data[opening + 1 : colon].decode()
        if name not in TABLES:
            raise ValueError(name)
        if name in names:
            text += data[opening:end]
        end = opening
    return text


def tables_in(lines: list[str]) -> dict[str, dict[str, str]]:
    """Each table's lines, by their keys."""
    tables: dict[str, dict[str, str]] = {}
    rows: dict[str, str] = {}
    for line in lines:
        if line[0] != " ":
            rows = tables[line[:-1]] = {}
        else:
            rows[line[3 : line.index('"', 3)]] = line
    if len(tables) + sum(map(len, tables.values())) != len(lines):
        raise ValueError("a table or a row is there twice")
    return tables


def check_lines(state: State) -> None:
    """Decode every row and event. Raises Garbled now, if any later call would."""
    for name in TABLES:
        getattr(state, name).check_lines()
    for line in event_lines(state):
        event_of(line)


def history_text(state: State) -> str:
    return b"".join(state.history).decode(errors="replace")


def event_lines(state: State) -> list[str]:
    return history_text(state).split("\n")[:-1]


def event_of(line: str, files: RunFiles | None = None) -> Event:
    """Decode a line of the history. Without `files`, a large output is left as its file's name."""
    from maestroctl.core.run.events import EVENT  # `next` seldom decodes one, and the classes take 0.7 ms to make

    try:
        data = jsontext.read(line[2:] if line.startswith("- ") else "")
        event: Event = EVENT.load(files.fill(data) if files else unfilled(data))
    except MISSHAPEN as cause:
        raise Garbled(line, cause) from None
    return event


def answers(state: State, step: str, claim: str) -> list[Event]:
    """The events that have answered this claim of the step."""
    some = state.copy()
    some.history = state.history.about(claim)
    return events(some, claim=claim, step=step)


def events(state: State, **having: str) -> list[Event]:
    """The history, or the events whose fields have these values. Only lines that may match are decoded."""
    marks = [jsontext.encode({key: value})[1:-1] for key, value in having.items()]
    lines = lines_with(state, marks[0]) if marks else event_lines(state)
    for mark in marks[1:]:
        lines = [line for line in lines if mark in line]
    found = (event_of(line, state.files) for line in lines)
    return [event for event in found if having.items() <= vars(event).items()]


def lines_with(state: State, mark: str) -> list[str]:
    """The lines of the history that hold this text. The others are not even cut apart."""
    text, wanted, found, end = b"".join(state.history), mark.encode(errors="surrogatepass"), [], 0
    while (at := text.find(wanted, end)) >= 0:
        end = text.index(b"\n", at)
        found.append(text[text.rfind(b"\n", 0, at) + 1 : end].decode(errors="replace"))
    return found


def latest_lines(state: State) -> Iterator[str]:
    """The lines of the history, from its end. It costs only as much as is read."""
    return (line[:-1].decode(errors="replace") for chunk in reversed(state.history) for line in _backward(chunk))


def events_after(state: State, seq: int) -> list[Event]:
    lines = [line for _, line in zip(range(seq, state.seq), latest_lines(state))]
    return [event_of(line, state.files) for line in reversed(lines)]


def latest(state: State) -> Event:
    return event_of(last_event_line(state).decode(errors="replace"), state.files)


def pinned_name(pin: str) -> str:
    return f"pinned/{pin}.json"


def last_event_line(state: State) -> bytes:
    return _last_line_of(next(reversed(state.history), b""))


def _last_line_of(chunk: Chunk) -> bytes:
    """A chunk's last line. Only the chunk's end is copied."""
    size = 1024
    while (start := (end := bytes(chunk[-size:])).rfind(b"\n", 0, -1)) < 0 and size < len(chunk):
        size *= 8
    return end[start + 1 :]


def _backward(chunk: Chunk) -> Iterator[bytes]:
    rest = memoryview(chunk)
    while line := _last_line_of(rest):
        yield line
        rest = rest[: -len(line)]


def digest(line: bytes) -> str:
    """Tells events apart, against accidents. `hashlib` would cost every call 3 ms to import."""
    return f"{zlib.crc32(line):08x}{zlib.adler32(line):08x}"


def head(state: State) -> str:
    """The digest of the latest event. That holds the digest of the one before, so it stands for the whole history."""
    history = state.history
    history.head = history.head or digest(last_event_line(state))
    return history.head


def head_of(data: bytes) -> str:
    """`head`, from a canonical text."""
    return digest(data[data.rfind(b"\n", 0, -_LAST_LINE_BYTES - 1) + 1 : -_LAST_LINE_BYTES])


def has_event(state: State, wanted: str) -> bool:
    """Whether the history holds the event with this digest. One of format 1 is found only if it is the latest."""
    if head(state) == wanted:
        return True
    return any(event_of(line).chain == wanted for line in lines_with(state, f'"chain": "{wanted}"'))
