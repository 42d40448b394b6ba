"""A checkout's own record of a run, kept where git cannot set it back.

<private>/runs/<slug>/journal             the whole run, and then what each write has changed
<private>/runs/<slug>/tracked/, local/    copies of the files that it names; see `attachments`
<private>/runs/<slug>/documents/          copies of its artifacts; see `documents`

An entry is written as a ledger is, with its checksum, but holds only the lines that changed; `null` removes one. So the
run is read back with no replay. After each entry comes a tip of a fixed size, which is all that most calls read.
A write appends one entry, with one sync. When the entries have outgrown the run, the journal is written anew.
"""

from __future__ import annotations

import os

from maestroctl.core.run import ledger
from maestroctl.core.run.state import TABLES, State
from maestroctl.core.run.table import MISSHAPEN, Table
from maestroctl.errors import Setup
from maestroctl.syntax import jsontext
from maestroctl.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.state import Chunk
    from maestroctl.record import Json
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

    @classmethod
    def of(cls, state: State, written: str | None = None) -> Tip:
        head = ledger.head(state)
        return cls(head, written or head, state.is_over)

    @classmethod
    def ending(cls, data: bytes) -> Tip:
        """A journal that was cut off in the middle of a write has a tip that matches no ledger."""
        words = data[-_TIP_BYTES:].decode(errors="replace").split(" ")
        if len(words) != 4 or words[0] != "tip:":
            return cls("torn", "torn", False)
        return cls(words[1], words[2], words[3] == "over\n")

    def line(self) -> bytes:
        return f"tip: {self.head} {self.written} {'over' if self.is_over else 'open'}\n".encode()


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

    def append(self, before: State, after: State, tip: Tip, ledger_bytes: int) -> bool:
        """Add what has changed. False, with nothing written, if it does not end at `before`, or has grown long."""
        try:
            file = open(os.open(self.path_for_writing("journal"), os.O_RDWR | os.O_APPEND), "ab")  # noqa: SIM115
        except FileNotFoundError:
            return False
        with file:
            size = os.fstat(file.fileno()).st_size
            if _tip(file.fileno(), size).head != ledger.head(before) or size > 4 * ledger_bytes + _SLACK:
                return False
            file.write(b"".join([*(() if after is before else _changes(before, after)), tip.line()]))
            file.flush()
            files.flush(file.fileno())
        return True

    def write_anew(self, state: State, text: list[Chunk]) -> None:
        """`text` is the state's ledger."""
        path = self.path_for_writing("journal")
        files.write_durably(path, [*text, Tip.of(state).line()])
        for other in filter(os.path.exists, self.paths[self.paths.index(path) + 1 :]):
            os.unlink(other)


def tip_of(path: str) -> Tip | None:
    """Read a journal's last line. None if there is no such journal."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        return _tip(descriptor, os.fstat(descriptor).st_size)
    finally:
        os.close(descriptor)


def _tip(descriptor: int, size: int) -> Tip:
    return Tip.ending(os.pread(descriptor, _TIP_BYTES, max(size - _TIP_BYTES, 0)))


def recorded_slugs(project: Project) -> set[str]:
    return {name for home in project.private_paths("runs") if os.path.isdir(home) for name in os.listdir(home)}


def _changes(before: State, after: State) -> list[Chunk]:
    old, new = before.dump(), after.dump()
    header = {key: new.get(key) for key in {*old, *new} if old.get(key) is not new.get(key)}
    tables = {name: getattr(after, name).changes_since(getattr(before, name)) for name in TABLES}
    return ledger.compose(header, tables, after.history[len(before.history) :])


def read(path: str) -> State | None:
    """The run as far as the journal is whole. What follows was cut off by a crash, and so was never acknowledged."""
    data = files.read_bytes(path) or b""
    header: dict[str, Json] = {}
    tables: dict[str, dict[str, str]] = {name: {} for name in TABLES}
    history: list[bytes] = []
    start = 0
    while (end := data.find(b"\nchecksum: ", start) + 1) and (body := data[start:end]):
        seal = bytes(ledger.sealed(body)[-1])
        if not data.startswith(seal, end):
            break
        snapshot, _, events = body.partition(b"\nhistory:\n")
        try:
            _take_in(snapshot.decode().split("\n"), header, tables)
        except MISSHAPEN:
            raise Setup("bad_record", f"{path} is of a format that this engine lacks", "Upgrade maestroctl.") from None
        history.append(events)
        start = end + len(seal)
        while data.startswith(b"tip: ", start):
            start += _TIP_BYTES
    if not history:
        return None
    state = State.load({key: value for key, value in header.items() if value is not None})
    for name, rows in tables.items():
        setattr(state, name, Table(TABLES[name], state.files, rows))
    state.history = (b"".join(history),)
    return state


def _take_in(lines: list[str], header: dict[str, Json], tables: dict[str, dict[str, str]]) -> None:
    if lines[0] != f"format: {ledger.FORMAT}":
        raise ValueError(lines[0])
    rows: dict[str, str] = {}
    for line in lines[1:]:
        if line.startswith(" "):
            key = line[3 : line.index('"', 3)]
            rows[key] = line
            if line.endswith(": null"):
                del rows[key]
        elif line.endswith(":"):
            rows = tables[line[:-1]]
        else:
            key, _, value = line.partition(": ")
            if key not in State.FIELDS:
                raise KeyError(key)
            header[key] = jsontext.read(value)
