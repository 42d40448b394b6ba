"""Readers of text: YAML, JSON, DOT, templates and conditions. Pure: no file, clock or process."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern

# What word processors and web pages put in place of quotes and spaces.
CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e"
ODD_SPACES = "\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200C))) + "\u2028\u2029\u202f\u205f\u3000\ufeff"

# A control sequence, a string such as a title or a link, a short escape, or a bell or shift beside them.
ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-z])|[\x07\x0e\x0f]"
MAX_REPEATS = 250_000  # of a group in a pattern, such as a string's escapes: `re` keeps up to 200 bytes for each

FENCED = "this is a Markdown code fence; remove it, and the one that goes with it"


def about_lookalike(char: str) -> str:
    """What is wrong with one of those characters. Empty for any other."""
    if char and char in CURLY_QUOTES:
        return f"a curly quote ({char}) does not count as a quote; replace it with a straight one"
    if char and char in ODD_SPACES:
        name = "a non-breaking space" if char == "\xa0" else "a Unicode space"
        return f"{name} (U+{ord(char):04X}) does not count as a space; replace it with an ordinary one"
    return ""


def file_text(data: bytes, *, keep_bom: bool = False) -> str:
    """The text of a file that a person saved. Raises ValueError, with the cause."""
    fault = data.find(0)  # UTF-16 can be valid UTF-8, but is full of these
    try:
        if fault < 0:
            return data.decode().lstrip("" if keep_bom else "\ufeff")
    except UnicodeDecodeError as error:
        fault = error.start
    line = data.count(b"\n", 0, fault) + 1
    raise ValueError(f"the file is not UTF-8 (see line {line}); save it as UTF-8")


def without_escapes(text: str) -> str:
    """Text less what was meant for a terminal: colours, movements, titles, links, and changes of character set."""
    return regex(ESCAPE).sub("", text) if "\x1b" in text else text


def regex(pattern: str) -> Pattern[str]:
    """Compile a pattern, for code that `next` and `complete` import and seldom run: importing `re` would cost each of
    them 3 ms.
    """
    import re

    return re.compile(pattern, re.MULTILINE)
