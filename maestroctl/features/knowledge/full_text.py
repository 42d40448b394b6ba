"""SQLite's full-text search, as both the building and the searching of an index use it."""

from __future__ import annotations

from maestroctl import __version__
from maestroctl.errors import Setup

try:
    import sqlite3
except ImportError:
    raise Setup("no_fts5", "this Python has no sqlite3 module", "Use a Python whose SQLite has FTS5.") from None

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

__all__ = ["MAKER", "TOKENIZER", "in_memory", "sqlite3", "stems"]

MAKER = f"{__version__} 4 {sqlite3.sqlite_version}"  # raise the middle number when indexing changes
TOKENIZER = "porter unicode61"


def in_memory(schema: str) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    try:
        database.executescript(f"PRAGMA temp_store = MEMORY; {schema}")
    except sqlite3.OperationalError as error:
        database.close()
        message = f"searching the knowledge graph needs SQLite's FTS5, which this Python lacks ({error})"
        raise Setup("no_fts5", message, "Use a Python whose SQLite has FTS5.") from None
    return database


def stems(words: Iterable[str]) -> dict[str, str]:
    """Each word's stem, by the index's own tokenizer. A word in which that finds nothing is left out."""
    listed = list(words)
    database = in_memory(
        f"CREATE VIRTUAL TABLE given USING fts5(word, tokenize = '{TOKENIZER}', content = '', columnsize = 0);"
        "CREATE VIRTUAL TABLE found USING fts5vocab(given, instance)"
    )
    try:
        database.executemany("INSERT INTO given (rowid, word) VALUES (?, ?)", enumerate(listed))
        found: dict[str, str] = {}
        for number, stem in database.execute("SELECT doc, term FROM found ORDER BY doc, offset"):
            found[listed[number]] = f"{found.get(listed[number], '')} {stem}".lstrip()
        return found
    finally:
        database.close()
