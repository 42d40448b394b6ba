"""A log's lines, in bounded memory."""

from __future__ import annotations

from typing import IO, Iterator, Match, Pattern, Sequence

from maestroctl.syntax import without_escapes

MAX_LINE_BYTES = 2**14


def lines_of(file: IO[bytes]) -> Iterator[str]:
    """Its lines from where it stands, without colours or their ends. Of a very long line, only the start."""
    while line := file.readline(MAX_LINE_BYTES):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(2**20)
        yield without_escapes(line.decode("utf-8", "replace")).lstrip("\ufeff").rstrip("\r\n")


def matches(logs: Sequence[str], pattern: Pattern[str]) -> Iterator[Match[str]]:
    for log in logs:
        with open(log, "rb") as file:
            yield from filter(None, map(pattern.match, lines_of(file)))
