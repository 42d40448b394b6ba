"""Scalars without quotes."""

from __future__ import annotations

import re

from maestroctl.syntax import ODD_SPACES

from .nodes import Scalar
from .source import (
    BLANK,
    QUOTED_ONLY,
    YamlError,
    character_error,
    check_odd_space,
    error,
    indentation,
    odd_space_error,
    position,
    skip_white,
    tab_error,
)

FLOW_BLANK = (*BLANK, ",", "[", "]", "{", "}")

# Where the text of one line stops. Searching for the stop, rather than matching the text, cannot backtrack.
_STOP = re.compile(rf"[\n#:{QUOTED_ONLY},\[\]{{}}]")
_BRACE = re.compile(rf"[{{}}\n{QUOTED_ONLY}]")
_ODD_SEPARATOR = re.compile(rf"(?:-|[\w-]+:)[{ODD_SPACES}]")
_LABEL = re.compile(r"\w+:[ \t]+(?=[^ \t\n#,\[\]{}])")

_QUOTE_IT = "if this is text, put it in quotes"
_INDICATORS = {
    "-": f"a list item cannot start here; start it on a line of its own, outside brackets, or {_QUOTE_IT}",
    "?": f"explicit keys ('? ') are not supported; write 'key: value', or {_QUOTE_IT}",
    ":": f"a key is missing before ':'; {_QUOTE_IT}",
}
_RESERVED = {
    **{char: f"a value cannot start with '{char}'; {_QUOTE_IT}" for char in "@`%,]}|>"},
    "!": f"tags ('!name') are not supported; remove the tag, or {_QUOTE_IT}",
    "#": "a comment needs a space before its '#'",
}


def check_start(text: str, pos: int, flow: bool = False) -> None:
    """Refuse a character that cannot start a plain scalar. The lone `-` of `[cat, -]` may."""
    char = text[pos]
    if char in _RESERVED:
        raise error(text, pos, _RESERVED[char])
    if char in _INDICATORS and text[pos + 1 : pos + 2] in (FLOW_BLANK if flow and char != "-" else BLANK):
        raise error(text, pos, _INDICATORS[char])


def check_separator(text: str, pos: int) -> None:
    """Refuse text that looks exactly like `key: value` or `- item`, but for the kind of space."""
    found = _ODD_SEPARATOR.match(text, pos)
    if found:
        raise odd_space_error(text, found.end() - 1)


def line_stop(text: str, pos: int, flow: bool, colons: bool = False) -> int:
    """Where plain text stops on this line. With `colons`, `: ` is part of the text."""
    while found := _STOP.search(text, pos):
        stop, pos = found.span()
        char = text[stop]
        if char == "\n":
            return stop
        if char == ":":
            if not colons and text[pos : pos + 1] in (FLOW_BLANK if flow else BLANK):
                return stop
        elif char == "#":
            if text[stop - 1] in " \t":
                return stop
        elif char not in ",[]{}":
            raise character_error(text, stop)
        elif flow:
            if text[stop - 1 : pos] != "${":
                return stop
            pos = _skip_reference(text, stop - 1)
    return len(text)


def _skip_reference(text: str, start: int) -> int:
    """Skip a `${...}`, up to the brace that balances its first. In brackets, no valid YAML has a bare `${`."""
    level = 0
    for found in _BRACE.finditer(text, start):
        char = found.group()
        if char == "\n":
            break
        if char not in "{}":
            raise character_error(text, found.start())
        level += 1 if char == "{" else -1
        if level == 0:
            return found.end()
    raise error(text, start, "this '${' is not closed on its line; add the '}', or put the value in quotes")


def skip_label(text: str, pos: int) -> int:
    """Skip the `Note: ` of `{key: Note: keep it}`.

    Only a first word can be such a label. A forgotten comma leaves a value before the word, and stays an error.
    """
    found = _LABEL.match(text, pos)
    return found.end() if found else pos


def read_plain(text: str, start: int, stop: int, parent: int, flow: bool) -> Scalar:
    """Read a scalar whose first line stops at `stop`, and which goes on in lines indented more than `parent`."""
    parts = [text[start:stop].rstrip(" \t")]
    end = start + len(parts[0])
    while text[stop : stop + 1] == "\n":
        pos = skip_white(text, stop)
        if indentation(text, pos)[1] <= parent or text[pos] == "#":
            break
        breaks = text.count("\n", stop, pos)
        stop = line_stop(text, pos, flow)
        if not flow and text[stop : stop + 1] == ":":
            raise _misplaced_key(text, start, pos)
        line = text[pos:stop].rstrip(" \t")
        if not line:
            break
        parts += ("\n" * (breaks - 1) or " ", line)
        end = pos + len(line)
    return Scalar("".join(parts), True, start, end)


def _misplaced_key(text: str, start: int, pos: int) -> YamlError:
    lead, _ = indentation(text, pos)
    if lead < pos:
        return tab_error(text, lead)
    check_odd_space(text, pos)
    line, _ = position(text, start)
    return error(
        text,
        pos,
        f"this looks like a key, but its indentation makes it part of the text that starts on line {line}; "
        f"line it up with the other keys, add a ':' missing on line {line}, or put the whole text in quotes",
    )
