"""A checkout's own record of a run, kept where git cannot set it back.

<private>/runs/<slug>/journal             the whole run, and then what each write has changed
<private>/runs/<slug>/tracked/, local/    copies of the files that it names; see `attachments`
<private>/runs/<slug>/documents/          copies of its artifacts; see `documents`
<private>/runs/<slug>/unsynced            an empty mark, while the ledger may not be on the disk; see `store`

An entry is written as a ledger is, with its checksum, but holds only the lines that changed; `null` removes one. So the
run is read back with no replay. After each entry comes a tip of a fixed size, which is all that most calls read.
A write appends one entry, with one sync. When the entries have outgrown the run, the journal is written anew.
"""

from __future__ import annotations

import os

from maestroctl.core.run import ledger
from maestroctl.core.run.state import TABLES, State
from maestroctl.core.run.table import MISSHAPEN
from maestroctl.errors import Setup
from maestroctl.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run.state import Chunk
    from maestroctl.system.project import Project

NO_LEDGER = "0" * 16  # in place of a digest
_TIP_BYTES = len("tip: 0123456789abcdef 0123456789abcdef open\n")
_SLACK = 2**18  # bytes; with less than this to gain, no journal is written anew


class Tip:
    """The digest of the journal's latest event, that of the latest in state.yaml, and whether the run was over."""

    def __init__(self, head: str, written: str, is_over: bool) -> None:
        self.head = head
        self.written = written
        self.is_over = is_over


def _tip_line(state: State, written: str | None = None) -> bytes:
    head = ledger.head(state)
    return f"tip: {head} {written or head} {'over' if state.is_over else 'open'}\n".encode()


def _tip(descriptor: int, size: int) -> Tip:
    return _tip_in(os.pread(descriptor, _TIP_BYTES, max(size - _TIP_BYTES, 0)))


def _tip_in(end: bytes) -> Tip:
    """A journal that was cut off in the middle of a write has a tip that matches no ledger."""
    words = end.decode(errors="replace").split(" ")
    if len(words) != 4 or words[0] != "tip:":
        return Tip("torn", "torn", False)
    return Tip(words[1], words[2], words[3] == "over\n")


class Journal:
    """A run's journal. There are two where a sandbox has kept some calls from writing in `.git`."""

    def __init__(self, project: Project, slug: str, *, is_kept: bool = True) -> None:
        self.project = project
        self.slug = slug
        self.homes = project.private_paths(f"runs/{slug}") if is_kept else []
        self.paths = [f"{home}/journal" for home in self.homes]

    def tips(self) -> list[Tip]:
        return list(filter(None, map(tip_of, self.paths)))

    def path_for_writing(self, name: str) -> str:
        return self.project.private_for_writing("runs", self.slug, name)

    def append(self, before: State, after: State, ledger_bytes: int, written: str | None = None) -> bool:
        """Add what has changed. False, with nothing written, if it does not end at `before`, or has grown long.

        `written` is the latest event in state.yaml, if that has yet to catch up.
        """
        try:
            file = open(os.open(self.path_for_writing("journal"), os.O_RDWR | os.O_APPEND), "ab")  # noqa: SIM115
        except FileNotFoundError:
            return False
        with file:
            size = os.fstat(file.fileno()).st_size
            if _tip(file.fileno(), size).head != ledger.head(before) or size > 4 * ledger_bytes + _SLACK:
                return False
            file.write(b"".join([*(() if after is before else _changes(before, after)), _tip_line(after, written)]))
            file.flush()
            files.flush(file.fileno())
        return True

    def write_anew(self, state: State, text: list[Chunk]) -> None:
        """`text` is the state's ledger."""
        path = self.path_for_writing("journal")
        files.write_durably(path, [*text, _tip_line(state)])
        for other in filter(os.path.exists, self.paths[self.paths.index(path) + 1 :]):
            os.unlink(other)

    def unsynced_marks(self) -> list[str]:
        return [path for home in self.homes if os.access(path := f"{home}/unsynced", os.F_OK)]

    def mark_unsynced(self) -> bool:
        """Returns whether the mark is on the disk."""
        try:
            if not self.unsynced_marks():
                os.close(os.open(path := self.path_for_writing("unsynced"), os.O_WRONLY | os.O_CREAT, 0o666))
                files.sync(os.path.dirname(path))
        except OSError:
            return False
        return True

    def unmark(self) -> None:
        for path in self.unsynced_marks():
            try:
                os.unlink(path)
            except OSError:  # a sandbox protects it, and then a later call removes it
                pass


def tip_of(path: str) -> Tip | None:
    """Read a journal's last line. None if there is no such journal."""
    end = files.read_end(path, _TIP_BYTES)
    return None if end is None else _tip_in(end)


def all_tips(project: Project) -> dict[str, list[Tip]]:
    """`Journal.tips` of every run that has any."""
    found: dict[str, list[Tip]] = {}
    for home in project.private_paths("runs"):
        for name in files.names_in(home):
            try:
                tip = tip_of(f"{home}/{name}/journal")
            except OSError:  # so it matches no ledger, and loading that one run says why
                tip = _tip_in(b"")
            if tip:
                found.setdefault(name, []).append(tip)
    return found


def _changes(before: State, after: State) -> list[Chunk]:
    old, new = before.dump(), after.dump()
    header = {key: new.get(key) for key in {*old, *new} if old.get(key) is not new.get(key)}
    tables = {name: getattr(after, name).changes_since(getattr(before, name)) for name in TABLES}
    return ledger.compose(header, tables, after.history.since(before.history))


def read(path: str) -> State | None:
    """The run as far as the journal is whole. What follows was cut off by a crash, and so was never acknowledged."""
    return _after(None, list(_entries(files.read_bytes(path) or b"", path)))


def read_on(path: str, offset: int, known: State) -> tuple[State, Tip] | None:
    """What the entries from this offset on make of a state, with their tip. None unless they plainly go on from it."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            data = file.read()
    except FileNotFoundError:
        return None
    news = [entry for entry in _entries(data, path) if entry.header.get("seq", 0) > known.seq]
    first = news[0].events.partition(b"\n")[0].decode(errors="replace") if news else ""
    if not first or ledger.event_of(first).chain != ledger.head(known):
        return None
    state, tip = _after(known, news), _tip_in(data[-_TIP_BYTES:])
    return (state, tip) if state and tip.head == ledger.head(state) else None


class _Entry:
    def __init__(self, body: bytes) -> None:
        snapshot, _, self.events = body.partition(b"\nhistory:\n")
        lines = snapshot.decode().split("\n")
        end = next((number for number, line in enumerate(lines) if line.endswith(":")), len(lines))
        self.header, self.tables = ledger.header_in(lines[:end]), ledger.tables_in(lines[end:])
        is_known = self.header.pop("format") == ledger.FORMAT and self.header.keys() <= State.FIELDS.keys()
        if not (is_known and self.tables.keys() <= TABLES.keys()):
            raise ValueError(lines[0])


def _entries(data: bytes, path: str) -> Iterator[_Entry]:
    start = 0
    while (end := data.find(b"\nchecksum: ", start) + 1) and (body := data[start:end]):
        seal = bytes(ledger.sealed(body)[-1])
        if not data.startswith(seal, end):
            return
        try:
            yield _Entry(body)
        except MISSHAPEN:
            raise Setup("bad_record", f"{path} is of a format that this engine lacks", "Upgrade maestroctl.") from None
        start = end + len(seal)
        while data.startswith(b"tip: ", start):
            start += _TIP_BYTES


def _after(known: State | None, entries: list[_Entry]) -> State | None:
    if not entries:
        return None
    header = known.dump() if known else {}
    tables: dict[str, dict[str, str]] = {name: {} for name in TABLES}
    for entry in entries:
        header.update(entry.header)
        for name, rows in entry.tables.items():
            tables[name].update(rows)
    state = State.load({key: value for key, value in header.items() if value is not None})
    if known:
        vars(state).update({name: getattr(known, name).copy() for name in TABLES}, files=known.files)
    for name, rows in tables.items():
        getattr(state, name).take_in(rows)
    state.history = (known or state).history.plus(b"".join(entry.events for entry in entries))
    return state
