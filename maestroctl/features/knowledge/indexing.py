"""From the graphs to their index. A node's number is its rank by id, so the order of a file changes no pack."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from sqlite3 import Connection
from typing import Iterator, Sequence

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.features.knowledge import checks, graph, terms
from maestroctl.features.knowledge.full_text import MAKER, TOKENIZER, in_memory, stems
from maestroctl.features.knowledge.terms import RELATED
from maestroctl.features.knowledge.vocabulary import DRAWING, FIELDS
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library

_SCHEMA = f"""
CREATE VIRTUAL TABLE words USING fts5(name, tags, description, rest, tokenize = '{TOKENIZER}', content = '');
CREATE TABLE nodes (number INTEGER PRIMARY KEY, id, file, {", ".join(FIELDS)});
CREATE TABLE edges (tail, relation, head, note);
CREATE TABLE successors (old, new);
CREATE TABLE related (stem, word, is_concern);
CREATE TABLE sources (file, fingerprint);
CREATE TABLE flawed (file, errors);
CREATE TABLE facts (name, value);
"""
_LOOKUPS = """
CREATE INDEX tails ON edges (tail);
CREATE INDEX heads ON edges (head);
CREATE INDEX olds ON successors (old);
CREATE INDEX stems ON related (stem);
CREATE INDEX critical ON nodes (type, status) WHERE priority = 'critical';
"""
_NOT_THE_REST = DRAWING | {*FIELDS, "tags"} - {"path", "example"}
_HUMP = re.compile(r"[A-Z0-9](?:(?<=[a-z].)|(?<=[A-Z0-9][A-Z])[a-z])")
_WORD = re.compile(r"[^\W_]{2,60}")
_LINE_BREAK = re.compile(r"\\[nlr]")


def build(project: Project) -> Connection:
    library = Library(project)
    with suppress(ValueError):  # a config that cannot be read is reported when it is read for use, after this
        library.read(CONFIG_FILE)
    knowledge = graph.load(library)
    entries = sorted(knowledge.entries.values())
    numbers = {entry.id: number for number, entry in enumerate(entries)}
    errors = {file: len(set(checks.errors(knowledge, file, suggestions=0))) for file in knowledge.graphs}
    tables: dict[str, Sequence[tuple[object, ...]]] = {
        "words (rowid, name, tags, description, rest)": _words(knowledge, entries),
        "nodes": [(number, *entry) for number, entry in enumerate(entries)],
        "edges": [(numbers[tail], relation, numbers[head], note) for tail, relation, head, note in knowledge.links],
        "successors": [(numbers[old], numbers[new]) for old in numbers for new in knowledge.successors(old)],
        "related": list(_related()),
        "sources": list(library.sources.items()),
        "facts": [("maker", MAKER), ("nodes", len(entries))],
        "flawed": [(file, count) for file, count in errors.items() if count],
    }
    database = in_memory(_SCHEMA)
    for table, rows in tables.items():
        if rows:
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    database.executescript(_LOOKUPS)
    return database


def _words(knowledge: graph.Knowledge, entries: list[graph.IndexedNode]) -> list[tuple[object, ...]]:
    @lru_cache(maxsize=None)
    def pieces(chunk: str) -> str:
        return " ".join(part for parts in map(terms.parts, _WORD.findall(chunk)) if len(parts) > 1 for part in parts)

    def searchable(text: str) -> str:
        """A name in camel case is found whole, and by its parts."""
        text = terms.in_pairs(text)
        if "\\" in text:
            text = f"{text} {' '.join(rest.partition(' ')[0] for rest in _LINE_BREAK.split(text)[1:])}"
        if not _HUMP.search(text):
            return text
        return " ".join([text, *[pieces(chunk) for chunk in text.split() if not (chunk.isalpha() and chunk.islower())]])

    rows: list[tuple[object, ...]] = []
    for number, entry in enumerate(entries):
        attributes = knowledge.node(entry.id).attributes
        rest = " ".join([attributes[name] for name in sorted(attributes.keys() - _NOT_THE_REST)])
        rows.append((number, *map(searchable, (entry.id, f"{entry.tag} {entry.component}", entry.description, rest))))
    return rows


def _related() -> Iterator[tuple[str, str, bool]]:
    stem_of = stems(dict.fromkeys(RELATED.split()))
    for line in RELATED.splitlines():
        alike, _, concerns = (side.split() for side in line.partition(">"))
        distinct = {stem_of[word]: word for word in reversed([*alike, *concerns])}
        for stem in dict.fromkeys(stem_of[word] for word in alike):
            yield from ((stem, word, word in concerns) for other, word in distinct.items() if other != stem)
