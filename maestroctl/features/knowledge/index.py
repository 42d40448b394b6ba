"""The SQLite index of a project's graphs: a local file that is made again whenever it does not match them.

It is built in memory and then saved whole, if the disk allows, so no reader waits or sees half of one. It records a
fingerprint of each file that it came from, the config among them, and its header holds a checksum of its pages.
"""

from __future__ import annotations

import os
import zlib

from maestroctl.features.knowledge.full_text import MAKER, sqlite3
from maestroctl.system import lock
from maestroctl.system.project import LOCAL
from maestroctl.system.project.library import Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from maestroctl.system.project import Project

_FILE = "knowledge.db"
_CHECKSUM_AT = 60  # the header's user version, which SQLite leaves to us


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __enter__(self) -> Index:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        return self._database.execute(query, values).fetchall()

    def fact(self, name: str) -> Any:
        return self.rows("SELECT value FROM facts WHERE name = ?", name)[0][0]


def open_index(project: Project) -> Index:
    """Open the saved index, or build one if that is stale. Raises NoGraph and Unreadable."""
    if saved := _saved(project):
        return saved
    from maestroctl.features.knowledge.indexing import build

    database = build(project)
    try:
        _save(project, database)
    except (OSError, sqlite3.Error):  # a read-only or full disk only makes the next call slower
        pass
    return Index(database)


def _saved(project: Project) -> Index | None:
    path = project.path(LOCAL, _FILE)
    try:
        with open(path, "rb") as file:
            if os.pread(file.fileno(), 4, _CHECKSUM_AT) != _checksum(file.fileno()):
                return None
        database = sqlite3.connect(path)
    except (OSError, sqlite3.Error):
        return None
    index = Index(database)
    try:
        if index.fact("maker") == MAKER and Library(project).still_has(dict(index.rows("SELECT * FROM sources"))):
            return index
    except sqlite3.Error:
        pass
    database.close()
    return None


def _checksum(descriptor: int) -> bytes:
    """SQLite notices few kinds of damage. A changed letter in a rule is not one of them."""
    total, at = zlib.crc32(os.pread(descriptor, _CHECKSUM_AT, 0)), _CHECKSUM_AT + 4
    while chunk := os.pread(descriptor, 2**16, at):
        total, at = zlib.crc32(chunk, total), at + len(chunk)
    return total.to_bytes(4, "big")


def _save(project: Project, database: sqlite3.Connection) -> None:
    held = lock.Lock.take(project.local_for_writing("locks", ".knowledge-index.lock"), 0)
    if held is None:  # another caller is saving one
        return
    draft = project.path(LOCAL, f"{_FILE}.tmp")
    with held, open(draft, "w+b") as file:
        try:
            _copy(database, draft)
            os.pwrite(file.fileno(), _checksum(file.fileno()), _CHECKSUM_AT)
            os.replace(draft, project.path(LOCAL, _FILE))
        except BaseException:
            os.unlink(draft)
            raise


def _copy(database: sqlite3.Connection, path: str) -> None:
    copy = sqlite3.connect(path)
    try:
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        database.backup(copy)
    finally:
        copy.close()
