"""The rows of one section of a ledger. A row stays as its line of text until someone reads it."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.errors import Setup
from maestroctl.record import Generic, R, UnknownField
from maestroctl.syntax import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from maestroctl.core.run import outputs
    from maestroctl.record import Json
else:
    outputs = Deferred("core.run.outputs")

LARGE = 2**14  # an output of more characters than this gets a file of its own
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
        return line


def unfilled(line: dict[str, Json]) -> dict[str, Json]:
    """A decoded line as a record's fields, with each large output left as its file's name."""
    return {key: value for key, value in line.items() if key != "stored"} if "stored" in line else line


def row_line(key: str, row: str) -> str:
    return f'  "{key}": {row}'


class Table(Generic[R]):
    """Copies share their rows. `table[key]` gives a row to read, and `table.edit(key)` one to change."""

    def __init__(self, record: type[R], files: RunFiles, rows: dict[str, str] | None = None) -> None:
        self._record = record
        self._files = files
        self._lines = rows or {}  # every key; a changed row's line is empty until it is written
        self._rows: dict[str, R] = {}
        self._own: set[str] = set()
        self._edition = object()  # shared with each copy, until one of them changes

    def __contains__(self, key: str) -> bool:
        return key in self._lines

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._lines))  # the same order before and after a ledger is written

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, key: str) -> R:
        row = self._rows.get(key)
        if row is None:
            line = self._lines[key]
            try:
                row = self._rows[key] = self._record.load(self._files.fill(jsontext.read(f"{{{line}}}")[key]))
            except MISSHAPEN as cause:
                raise Garbled(line, cause) from None
        return row

    def __setitem__(self, key: str, row: R) -> None:
        self._lines[key] = ""
        self._rows[key] = row
        self._own.add(key)
        self._edition = object()

    def get(self, key: str) -> R | None:
        return self[key] if key in self._lines else None

    def items(self) -> list[tuple[str, R]]:
        return [(key, self[key]) for key in self]

    def having(self, name: str) -> list[tuple[str, R]]:
        """The rows in which this field is set. Only lines that name it are decoded."""
        mark = f'"{name}": '
        keys = sorted(key for key, line in self._lines.items() if not line or mark in line)
        return [(key, self[key]) for key in keys if getattr(self[key], name)]

    def edit(self, key: str) -> R:
        if key not in self._own:
            self[key] = self[key].copy()
        return self._rows[key]

    def discard(self, key: str) -> None:
        self._lines.pop(key, None)
        self._rows.pop(key, None)
        self._own.discard(key)
        self._edition = object()

    def copy(self) -> Table[R]:
        twin = Table(self._record, self._files, dict(self._lines))
        twin._rows, twin._edition = dict(self._rows), self._edition
        return twin

    def lines(self) -> dict[str, str]:
        """Each row as its line of the ledger."""
        for key in [key for key, line in self._lines.items() if not line]:
            self._lines[key] = row_line(key, self._files.encode(self._rows[key].dump()))
        self._own.clear()
        return self._lines

    def changes_since(self, earlier: Table[R]) -> dict[str, str]:
        """The lines that are new or other. A row that is gone has `null`."""
        if self._edition is earlier._edition:
            return {}
        old, new = earlier.lines(), self.lines()
        gone = {key: row_line(key, "null") for key in old.keys() - new.keys()}
        return {**gone, **{key: line for key, line in new.items() if line != old.get(key)}}

    def check_lines(self) -> None:
        """Decode every row. Raises Garbled if a row cannot be decoded. The files of large outputs are not read."""
        for key, line in self.lines().items():
            try:
                self._record.load(unfilled(jsontext.read(f"{{{line}}}")[key]))
            except MISSHAPEN as cause:
                raise Garbled(line, cause) from None
