"""The rows of one section of a ledger. A row stays as its line of text until someone reads it.

Each event copies every table, and asks a few questions of each. Both cost what has changed, and not what is there:
copies share an *edition*, which never changes, and which hands its rows and its indexes on to the next.
"""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.errors import Setup
from maestroctl.record import Generic, R, UnknownField
from maestroctl.syntax import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator, Mapping, Optional, Tuple, Union

    from maestroctl.core.run import outputs
    from maestroctl.record import Json

    Entry = Tuple[Any, str]  # of an index: a row's rank, and its key
    Kept = Optional[Union[str, "_Row"]]  # a line that nobody has read, a row, or None for one that is gone
else:
    outputs = Deferred("core.run.outputs")

LARGE = 2**14  # an output of more characters than this gets a file of its own
_GONE = ": null"  # how the line of a change ends that removes a row
_LAST_LETTER = "\U0010ffff"
MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError)  # what loading a record from the wrong JSON raises


class Garbled(Setup):
    """A line that this engine cannot have written, in a ledger whose checksum is right."""

    def __init__(self, line: str, cause: Exception) -> None:
        shown = f"the line {line.strip()[:60]!a}"
        if isinstance(cause, UnknownField):
            message = f"the ledger seems to be of a later release: {shown} has the unknown field {cause.name[:60]!a}"
            hint = "Upgrade maestroctl. If the line was edited by hand, run repair with its --slug."
        else:
            message = f"the ledger was edited by hand: {shown} cannot be read"
            hint = "Run repair with its --slug, to restore the last sound ledger."
        super().__init__("bad_ledger", message, hint)


class RunFiles:
    """The files beside a ledger that hold its large outputs. All versions of a state share one."""

    def __init__(self) -> None:
        self.unsaved: dict[str, bytes] = {}  # by their paths from the run's folder
        self.read: Callable[[str], bytes] = self.unsaved.__getitem__  # the store puts its own here

    def encode(self, line: dict[str, Json]) -> str:
        text = jsontext.encode(line, sort=True)
        if len(text) > LARGE and (less := outputs.take_out(line, LARGE, self.unsaved)) is not line:
            return jsontext.encode(less, sort=True)
        return text

    def fill(self, line: dict[str, Json]) -> dict[str, Json]:
        """Put the large outputs back into a line that has just been decoded."""
        if "stored" in line:
            for holder, key, name in list(outputs.references(line)):
                holder[key] = outputs.value_of(self.unsaved.get(name) or self.read(name))
            del line["stored"]
        if "previous" in line:  # it may be a whole row
            self.fill(line["previous"])
        return line


def unfilled(line: dict[str, Json]) -> dict[str, Json]:
    """A decoded line as a record's fields, with each large output left as its file's name."""
    return {key: value for key, value in line.items() if key != "stored"} if "stored" in line else line


def row_line(key: str, row: str) -> str:
    return f'  "{key}": {row}'


_AROUND_A_KEY = len(row_line("", ""))


class Index:
    """An order on some of a table's rows. `rank` gives None for the others, as it must if a line lacks the `mark`."""

    def __init__(self, mark: str, rank: Callable[[Any], object]) -> None:
        self.mark = mark
        self.rank = rank


ALL = Index("", lambda row: True)
_HAVING: dict[str, Index] = {}


def _having(name: str) -> Index:
    if name not in _HAVING:
        _HAVING[name] = Index(f'"{name}": ', lambda row: True if getattr(row, name) else None)
    return _HAVING[name]


class _Row:
    """A record, and its line once that has been read or written."""

    __slots__ = ("line", "record")

    def __init__(self, record: Any, line: str = "") -> None:
        self.record = record
        self.line = line


class _Edition:
    """A table's rows at one time: a `base` that many editions share, and the few that are more `recent`."""

    def __init__(self, base: dict[str, Kept], recent: dict[str, Kept]) -> None:
        self.base = base
        self.recent = recent
        self.indexes: dict[Index, list[Entry]] = {}

    def get(self, key: str) -> Kept:
        return self.recent[key] if key in self.recent else self.base.get(key)

    def merged(self, changes: dict[str, Kept]) -> dict[str, Kept]:
        changes = {**self.recent, **changes}
        rows = {**self.base, **changes}
        for key in [key for key, row in changes.items() if row is None]:
            del rows[key]
        return rows

    def followed_by(self, changes: dict[str, Kept]) -> _Edition:
        """The recent rows are copied each time and the base seldom, which costs least at about its square root."""
        if (len(self.recent) + len(changes)) ** 2 > 4 * len(self.base):
            return _Edition(self.merged(changes), {})
        return _Edition(self.base, {**self.recent, **changes})


class Table(Generic[R]):
    """Copies share their rows. `table[key]` gives a row to read, and `table.edit(key)` one to change."""

    def __init__(self, record: type[R], files: RunFiles, lines: dict[str, Any] | None = None) -> None:
        self._record = record
        self._files = files
        self._edition = _Edition(lines or {}, {})
        self._own: dict[str, Kept] = {}  # the changes since that edition. Whoever has edited one may still change it
        self._size = len(self._edition.base)
        self._written: tuple[_Edition, dict[str, str]] | None = None  # what `lines` gave last, here or before a copy
        self._compared: tuple[_Edition, _Edition, dict[str, str]] | None = None  # the same, for `changes_since`

    def __contains__(self, key: str) -> bool:
        return self._kept(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._all()))  # the same order before and after a ledger is written

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, key: str) -> R:
        kept = self._kept(key)
        if kept is None:
            raise KeyError(key)
        record: R = (kept if isinstance(kept, _Row) else self._decoded(key, kept)).record
        return record

    def __setitem__(self, key: str, row: R) -> None:
        self._size += self._kept(key) is None
        self._own[key] = _Row(row)

    def get(self, key: str) -> R | None:
        kept = self._kept(key)
        record: R | None = (
            None if kept is None else (self._decoded(key, kept) if isinstance(kept, str) else kept).record
        )
        return record

    def get_all(self, keys: list[str]) -> list[R | None]:
        """As `get` for each. Many lines are decoded in half the time if that is done at once."""
        lines = {key: kept for key in keys if isinstance(kept := self._kept(key), str)}
        try:
            decoded = jsontext.read(f"{{{','.join(lines.values())}}}")
        except ValueError:
            decoded = {}  # `get` names the line that is to blame
        rows = {key: self._decoded(key, line, decoded.get(key)).record for key, line in lines.items()}
        return [rows.get(key) or self.get(key) for key in keys]

    def items(self) -> list[tuple[str, R]]:
        return [(key, self[key]) for key in self]

    def edit(self, key: str) -> R:
        row = self[key]
        if not isinstance(self._own.get(key), _Row):
            row = row.copy()
            self._own[key] = _Row(row)
        return row

    def enclose(self, key: str, fields: str) -> None:
        """Replace a row by one that holds it as `previous`, before these other fields. Its text is used as it is."""
        old = self._line_of(key, self._kept(key))[len(key) + _AROUND_A_KEY :]
        self._own[key] = row_line(key, f'{{"previous": {old}, {fields}}}')

    def discard(self, key: str) -> None:
        if self._size and key in self:
            self._size -= 1
            self._own[key] = None

    def settle(self) -> None:
        """Make an edition of the changes. A row that `edit` gave before must not be changed after this."""
        if own := self._own:
            edition = self._edition.followed_by(own)
            edition.indexes = {index: self._entries(index) for index in [*self._edition.indexes]}
            self._edition, self._own = edition, {}

    def copy(self) -> Table[R]:
        if self._own:
            self.settle()
        twin: Table[R] = object.__new__(Table)
        twin.__dict__ = {**self.__dict__, "_own": {}}
        return twin

    def _all(self) -> dict[str, Kept]:
        own, edition = self._own, self._edition
        return edition.merged(own) if own or edition.recent else edition.base

    def _kept(self, key: str) -> Kept:
        own, edition = self._own, self._edition
        return (own if key in own else edition.recent if key in edition.recent else edition.base).get(key)

    def _decoded(self, key: str, line: str, data: Json = None) -> _Row:
        try:
            row = _Row(self._record.load(self._files.fill(data or jsontext.read(f"{{{line}}}")[key])), line)
        except MISSHAPEN as cause:
            raise Garbled(line, cause) from None
        rows = self._edition.recent if key in self._edition.recent else self._edition.base
        if rows.get(key) is line:
            rows[key] = row
        return row

    # Indexes

    def ranked(self, index: Index, most: int | None = None) -> Iterator[tuple[str, R]]:
        """The rows that have a rank, in that order, and then by key. To take the first few costs only those."""
        entries = self._entries(index)
        return ((key, self[key]) for _, key in (entries if most is None else entries[:most]))

    def count(self, index: Index) -> int:
        return len(self._entries(index))

    def keys_in(self, index: Index, rank: object = True, prefix: str = "") -> list[str]:
        """The keys of the rows that have this rank, if they begin with the prefix."""
        from bisect import bisect_left

        entries = self._entries(index)
        start, stop = (bisect_left(entries, (rank, key)) for key in (prefix, prefix + _LAST_LETTER))
        return [key for _, key in entries[start:stop]]

    def having(self, name: str) -> list[tuple[str, R]]:
        """The rows in which this field is set. Only lines that name it are decoded."""
        return list(self.ranked(_having(name)))

    def has_any(self, name: str) -> bool:
        """Whether there is such a row."""
        return bool(self._size and self._entries(_having(name)))

    def _entries(self, index: Index) -> list[Entry]:
        own, edition = self._own, self._edition
        entries = edition.indexes.get(index)
        if entries is None:
            entries = edition.indexes[index] = sorted(self._entries_of(index, edition.merged({})))
        if not own:
            return entries
        old = self._entries_of(index, {key: edition.get(key) for key in own}) if entries else []
        new = self._entries_of(index, own)
        return entries if old == new else _replaced(entries, old, new)

    def _entries_of(self, index: Index, rows: dict[str, Kept]) -> list[Entry]:
        mark, rank = index.mark, index.rank
        ranks = [
            (rank((kept if isinstance(kept, _Row) else self._decoded(key, kept)).record), key)
            for key, kept in rows.items()
            if kept is not None and (not isinstance(kept, str) or mark in kept)
        ]
        return [entry for entry in ranks if entry[0] is not None]

    # The ledger's text

    def lines(self) -> Mapping[str, str]:
        """Each row as its line of the ledger."""
        self.settle()
        if self._written:
            changes = self._changes_since(self._written[0])
            lines = {**self._written[1], **changes}
            for key in [key for key, line in changes.items() if line.endswith(_GONE)]:
                del lines[key]
        else:
            lines = {key: row if isinstance(row, str) else self._line_of(key, row) for key, row in self._all().items()}
        self._written = self._edition, lines
        return lines

    def take_in(self, lines: Mapping[str, str]) -> None:
        """Make the changes that `changes_since` has given."""
        for key, line in lines.items():
            self.discard(key)
            if not line.endswith(_GONE):
                self._size, self._own[key] = self._size + 1, line
        self.settle()

    def _line_of(self, key: str, kept: Kept) -> str:
        if not isinstance(kept, _Row):
            return kept or row_line(key, "null")
        if not kept.line:
            kept.line = row_line(key, self._files.encode(kept.record.dump()))
        return kept.line

    def changes_since(self, earlier: Table[R]) -> Mapping[str, str]:
        """The lines that are new or other. A row that is gone has `null`."""
        if self._edition is earlier._edition and not (self._own or earlier._own):
            return {}
        self.settle()
        earlier.settle()
        return self._changes_since(earlier._edition)

    def _changes_since(self, old: _Edition) -> dict[str, str]:
        """A write asks this three times: for the large outputs, the ledger and the journal."""
        new = self._edition
        if self._compared and self._compared[:2] == (old, new):
            return self._compared[2]
        before, after = (old.recent, new.recent) if old.base is new.base else (old.merged({}), new.merged({}))
        keys = [*(before.keys() - after.keys()), *(key for key in after if after[key] is not before.get(key, ""))]
        line_of = self._line_of
        changes = {key: line for key in keys if (line := line_of(key, new.get(key))) != line_of(key, old.get(key))}
        self._compared = old, new, changes
        return changes

    def check_lines(self) -> None:
        """Decode every row. Raises Garbled if a row cannot be decoded. The files of large outputs are not read."""
        for key, line in self.lines().items():
            try:
                self._record.load(unfilled(jsontext.read(f"{{{line}}}")[key]))
            except MISSHAPEN as cause:
                raise Garbled(line, cause) from None


def _replaced(entries: list[Entry], old: list[Entry], new: list[Entry]) -> list[Entry]:
    """A sorted list with these entries in place of those. The list itself is shared, and stays as it is."""
    if len(entries) < 100 + 10 * len(old + new):
        gone = set(old)
        return sorted([entry for entry in entries if entry not in gone] + new)
    from bisect import bisect_left, insort

    entries = entries.copy()
    for entry in old:
        del entries[bisect_left(entries, entry)]
    for entry in new:
        insort(entries, entry)
    return entries
