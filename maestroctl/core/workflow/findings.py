"""Findings are values with a position. Every check adds its own and goes on, so one pass reports them all."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Collection, NamedTuple

from maestroctl.errors import did_you_mean
from maestroctl.record import Record
from maestroctl.syntax import yaml

MAX_SUGGESTIONS = 50  # each one compares a word with every known word


class Finding(NamedTuple):
    file: str
    line: int
    column: int
    level: str
    message: str
    rule: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.level}: {self.message} [{self.rule}]"


class Source:
    """The text of one file."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    def narrowed(self, piece: str, skip: int = 0) -> Span:
        """The span of a piece of this text, past `skip` others like it, where the file spells it the same way."""
        start = self.start - 1
        for _ in range(skip + 1):
            start = self.source.text.find(piece, start + 1, self.end) if piece else -1
            if start < 0:
                return self
        return Span(self.source, start, start + len(piece))


class Located(str):
    """Text that remembers where it was written, so that a rule can report on the value that it holds."""

    __slots__ = ("node", "source")
    source: Source
    node: yaml.Node

    @property
    def span(self) -> Span:
        return Span(self.source, self.node.start, self.node.end)


def locate(text: str, source: Source, node: yaml.Node) -> Located:
    located = Located(text)
    located.source, located.node = source, node
    return located


def span_of(what: str | Record, key: str | None = None) -> Span:
    """Where a text, a record or one key of a record stands in its file."""
    if isinstance(what, str):
        assert isinstance(what, Located)
        return what.span
    source, mapping = vars(what)["origin"]
    node = getattr(mapping, "keys", {}).get(key, mapping)
    return Span(source, node.start, node.end)


class Findings:
    def __init__(self) -> None:
        self._found: set[Finding] = set()
        self._silenced: set[tuple[str, int, str]] = set()
        self._suggestions = 0

    def add(self, finding: Finding) -> None:
        self._found.add(finding)

    def error(self, at: Span, rule: str, message: str) -> None:
        self.add(Finding(at.source.file, *at.source.position(at.start), "error", message, rule))

    def warning(self, at: Span, rule: str, message: str) -> None:
        self.add(Finding(at.source.file, *at.source.position(at.start), "warning", message, rule))

    def silence(self, file: str, lines: Collection[int], rule: str) -> None:
        """Drop a rule's warnings from these lines. An error cannot be silenced."""
        self._silenced.update((file, line, rule) for line in lines)

    def suggestion(self, word: str, known: Collection[str]) -> str:
        """A clause with the closest known word, or with all of them if they are few."""
        self._suggestions += 1
        close = did_you_mean(word, known) if self._suggestions <= MAX_SUGGESTIONS else ""
        return close or (f"; expected one of: {', '.join(known)}" if 0 < len(known) <= 8 else "")

    def in_order(self) -> list[Finding]:
        """The findings by position, less each warning at the very place of an error, which is only its echo."""
        taken = {finding[:3] for finding in self._found if finding.level == "error"}
        warnings = (f for f in self._found if f[:3] not in taken and (f.file, f.line, f.rule) not in self._silenced)
        return sorted([*self.errors, *warnings])

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self._found if finding.level == "error"]
