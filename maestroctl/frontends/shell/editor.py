"""The line that is being typed, and those that were. It touches no terminal.

`readline` could not have output above the line, nor say when a line was begun.
"""

from __future__ import annotations

import json
import os
import re
import unicodedata
from contextlib import suppress
from typing import Callable, NamedTuple

from maestroctl.frontends.cli.terminal import printable
from maestroctl.system import files, redaction
from maestroctl.system.project import LOCAL, Project

MAX_LINES = 1000
_FILE, _PRIVATE = "shell-history", 0o600
PASTE, _END_OF_PASTE = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[200~.*?\x1b\[201~|\x1b\[(?!200~)[0-?]*[^0-?]|\x1bO.|\x1b[^\[O]|\r\n|[^\x1b]", re.DOTALL)


class History:
    """The lines that were typed. Only its owner may read the file, and it holds no key. A fault there is let pass."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.lines: list[str] = []
        with suppress(OSError):
            self._load(project.path(LOCAL, _FILE))

    def _load(self, path: str) -> None:
        rows = (files.read_bytes(path) or b"").splitlines(keepends=True)
        for row in rows[-MAX_LINES:]:
            with suppress(ValueError):
                self.lines.append(str(json.loads(row)))
        if len(rows) > 2 * MAX_LINES:
            files.write_durably(path, b"".join(rows[-MAX_LINES:]), _PRIVATE)

    def add(self, line: str) -> None:
        if not line.strip() or self.lines[-1:] == [line]:
            return
        self.lines.append(line)
        with suppress(OSError), open(self.project.local_for_writing(_FILE), "a", opener=_privately) as file:
            file.write(json.dumps(redaction.redact(line)) + "\n")


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, _PRIVATE)


def control(letter: str) -> str:
    return chr(ord(letter) ^ 0x40)


def _arrow(letter: str) -> tuple[str, str]:
    return f"\x1b[{letter}", f"\x1bO{letter}"


_UP, _DOWN = (control("P"), *_arrow("A")), (control("N"), *_arrow("B"))
# For each place that the cursor can go to: the keys that move there, and those that delete up to there.
_PLACES = {
    "left": ((control("B"), *_arrow("D")), (control("?"), control("H"))),
    "right": ((control("F"), *_arrow("C")), (control("D"), "\x1b[3~")),
    "start": ((control("A"), *_arrow("H"), "\x1b[1~", "\x1b[7~"), (control("U"),)),
    "end": ((control("E"), *_arrow("F"), "\x1b[4~", "\x1b[8~"), (control("K"),)),
    "word left": (("\x1bb", "\x1b[1;5D", "\x1b[1;3D"), (control("W"), "\x1b\x7f")),
    "word right": (("\x1bf", "\x1b[1;5C", "\x1b[1;3C"), ("\x1bd",)),
}
_MOVES = {key: place for place, (keys, _) in _PLACES.items() for key in keys}
_DELETES = {key: place for place, (_, keys) in _PLACES.items() for key in keys}


def keys_in(typed: str) -> tuple[list[str], str]:
    """The whole keys, and the start of one more. A paste is one key."""
    keys, at = [], 0
    while key := _KEY.match(typed, at):
        keys.append("\r" if key[0] == "\r\n" else key[0])
        at = key.end()
    return keys, typed[at:]


class Layout(NamedTuple):
    rows: list[str]
    row: int  # the cursor's
    column: int


class Editor:
    def __init__(self, history: History) -> None:
        self.text = ""
        self.cursor = 0
        self._history = history
        self._recalled: list[str] = []  # what was being typed, and then each line that Up has brought

    def press(self, key: str) -> None:
        if key in _UP or key in _DOWN:
            self._recall(earlier=key in _UP)
        elif key in _MOVES:
            self.cursor = self._place(_MOVES[key])
        elif key in _DELETES:
            self._replace(self._place(_DELETES[key]), "")
        elif key.startswith(PASTE):
            self._replace(self.cursor, re.sub("\r\n?", "\n", key[len(PASTE) : -len(_END_OF_PASTE)]))
        elif key == "\x1b\r":
            self._replace(self.cursor, "\n")
        elif unicodedata.category(key[0]) != "Cc":
            self._replace(self.cursor, key)

    def complete(self, candidates: Callable[[str], list[str]]) -> list[str]:
        """Type as much as is certain. Returns the choices, if that is nothing."""
        before = self.text[: self.cursor]
        found, start = candidates(before), before.rfind(" ") + 1
        certain = os.path.commonprefix(found) + (" " if len(found) == 1 else "")  # noqa: RUF071
        if len(certain) <= self.cursor - start:
            return found
        self._replace(start, certain)
        return []

    def take(self, *, keep: bool) -> str:
        text, self.text, self.cursor, self._recalled = self.text, "", 0, []
        if keep:
            self._history.add(text)
        return text

    def layout(self, prompt: str, columns: int, height: int) -> Layout:
        """The last column stays empty, since terminals differ on when they wrap. Only rows that fit are given."""
        rows, used, cursor = [""], 0, (0, 0)
        for at, letter in enumerate(f"{prompt}{self.text}\n", -len(prompt)):
            shown = "" if letter == "\n" else printable(letter)
            width = sum(map(_width, shown))
            if used + width >= columns:
                rows, used = [*rows, ""], 0
            cursor = (len(rows) - 1, used) if at == self.cursor else cursor
            rows[-1], used = rows[-1] + shown, used + width
            if letter == "\n":
                rows, used = [*rows, ""], 0
        first = max(cursor[0] + 1 - height, 0)
        return Layout(rows[:-1][first : first + height], cursor[0] - first, cursor[1])

    def _place(self, name: str) -> int:
        before, after = self.text[: self.cursor], self.text[self.cursor :]
        return {
            "left": len(before[:-1]),
            "right": len(before + after[:1]),
            "start": 0,
            "end": len(self.text),
            "word left": before.rstrip().rfind(" ") + 1,
            "word right": len(self.text) - len(after.lstrip()) + len(after.lstrip().partition(" ")[0]),
        }[name]

    def _replace(self, place: int, text: str) -> None:
        """What lies between there and the cursor."""
        start, end = sorted((place, self.cursor))
        self.text, self.cursor, self._recalled = self.text[:start] + text + self.text[end:], start + len(text), []

    def _recall(self, *, earlier: bool) -> None:
        """Step through the history, taking only lines that begin with what had been typed."""
        recalled = self._recalled = self._recalled or [self.text]
        if earlier:
            lines = reversed(self._history.lines)
            recalled += [line for line in lines if line.startswith(recalled[0]) and line not in recalled][:1]
        elif len(recalled) > 1:
            recalled.pop()
        self.text, self.cursor = recalled[-1], len(recalled[-1])


def _width(letter: str) -> int:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1
