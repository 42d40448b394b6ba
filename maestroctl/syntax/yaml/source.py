"""The text itself: line ends, positions, the space between tokens, and characters that have no place in it."""

from __future__ import annotations

import re
from collections.abc import Callable

from maestroctl.syntax import FENCED, ODD_SPACES, about_lookalike

# The next two are the insides of character classes.
QUOTED_ONLY = "\x7f-\x84\x86-\x9f\ufffe\uffff"  # JSON allows these raw, so YAML does too, but only in quotes
OLD_BREAKS = "\x85\u2028\u2029"  # line breaks in YAML 1.1, ordinary characters in 1.2

BLANK = ("", " ", "\t", "\n")  # what follows an indicator such as `-` or `:`; "" is the end of the text

_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")
_ODD_SPACE = re.compile(f"[{ODD_SPACES}]")
_CONFLICT = re.compile(r"\n(?:<{7}|={7}|>{7})(?![^ \n])")


class YamlError(ValueError):
    """A refusal, with a line and a column that both count from 1."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message, line, column)
        self.message = message
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.message}"


def normalize(text: str) -> str:
    """Drop the byte order mark, and turn CRLF and CR into LF. Doing it twice changes nothing more."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def position(text: str, offset: int) -> tuple[int, int]:
    """The line and column, from 1, of an offset into normalized text."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def error(text: str, offset: int, message: str) -> YamlError:
    return YamlError(message, *position(text, offset))


def character_error(text: str, offset: int) -> YamlError:
    code = ord(text[offset])
    if 0xD800 <= code <= 0xDFFF:
        return error(text, offset, f"U+{code:04X} is not a character; save the file as UTF-8")
    cure = f'remove it, or write "\\u{code:04x}" in double quotes'
    return error(text, offset, f"the control character U+{code:04X} is not allowed here; {cure}")


def odd_space_error(text: str, offset: int) -> YamlError:
    return error(text, offset, f"{about_lookalike(text[offset])}, or quote the text that it belongs to")


def tab_error(text: str, offset: int) -> YamlError:
    return error(text, offset, "a tab cannot be used as indentation; indent with spaces")


def check_text(text: str) -> None:
    """Refuse what is wrong wherever it stands. Between brackets, conflict markers would even parse."""
    found = _FORBIDDEN.search(text)
    if found:
        raise character_error(text, found.start())
    found = _CONFLICT.search("\n" + text)
    if found:
        raise error(text, found.start(), "this is a git conflict marker; resolve the conflict and remove its markers")
    if text.startswith("```"):
        raise error(text, 0, FENCED)


def skipper(pattern: str) -> Callable[[str, int], int]:
    """A function from a text and an offset to the offset after `pattern`, or the same offset if it is not there."""
    match = re.compile(pattern).match

    def skip(text: str, pos: int) -> int:
        found = match(text, pos)
        return found.end() if found else pos

    return skip


skip_indent = skipper(" +")
skip_spaces = skipper("[ \t]+")
skip_white = skipper("[ \t\n]+")


def line_end(text: str, pos: int) -> int:
    end = text.find("\n", pos)
    return len(text) if end < 0 else end


def skip_gap(text: str, pos: int) -> int:
    """Skip white space and comments. A `#` starts a comment only after white space."""
    pos = skip_white(text, pos)
    while text[pos : pos + 1] == "#" and text[pos - 1 : pos] in BLANK:
        pos = skip_white(text, line_end(text, pos))
    return pos


def at_marker(text: str, pos: int) -> bool:
    """Whether `---` or `...` stands here, at the start of a line."""
    return (
        text.startswith(("---", "..."), pos) and text[pos - 1 : pos] in ("", "\n") and text[pos + 3 : pos + 4] in BLANK
    )


def indentation(text: str, pos: int) -> tuple[int, int]:
    """For the line that holds `pos`: the offset after its leading spaces, and their number.

    Where the document ends the number is -1, which closes every open block.
    """
    if pos == len(text) or at_marker(text, pos):
        return pos, -1
    start = text.rfind("\n", 0, pos) + 1
    pos = skip_indent(text, start)
    return pos, pos - start


def check_tab(text: str, pos: int, parent: int) -> None:
    """Refuse a tab where the line of `pos` still needs spaces, to stand inside a block at `parent`."""
    lead, indent = indentation(text, pos)
    if indent <= parent and text.startswith("\t", lead):
        raise tab_error(text, lead)


def check_odd_space(text: str, pos: int) -> None:
    """Refuse a character that looks like a space, but would become part of a key or a value."""
    if _ODD_SPACE.match(text, pos):
        raise odd_space_error(text, pos)
