"""Scalars in single or double quotes."""

from __future__ import annotations

import re

from .nodes import Scalar
from .source import OLD_BREAKS, YamlError, check_tab, error, indentation, position, skip_white, skipper

# Libraries that write YAML 1.1 indent after an old line break in single quotes. JSON has them raw in double quotes.
_SPECIAL = {'"': re.compile(r'["\\\n]'), "'": re.compile(f"['\n{OLD_BREAKS}]")}
_skip_breaks = skipper(f"[ \t\n{OLD_BREAKS}]+")
_CODE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})")
_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029'))


def read_quoted(text: str, start: int, parent: int) -> Scalar:
    quote = text[start]
    special = _SPECIAL[quote]
    parts = []
    pos = start + 1
    while found := special.search(text, pos):
        stop = found.start()
        char, chunk = text[stop], text[pos:stop]
        if text.startswith("''", stop):
            part, pos = "'", stop + 2
        elif char == quote:
            parts.append(chunk)
            return Scalar("".join(parts), False, start, stop + 1)
        elif text.startswith("\\\n", stop):
            breaks, pos = _read_breaks(text, start, stop + 1, parent)
            part = breaks[1:]
        elif char == "\\":
            part, pos = _read_escape(text, stop)
        else:
            breaks, pos = _read_breaks(text, start, stop, parent)
            chunk, part = chunk.rstrip(" \t"), (breaks[1:] or " ") if char == "\n" else breaks
        parts += (chunk, part)
    raise error(text, start, f"this quote is never closed; add the closing {quote}")


def _read_breaks(text: str, start: int, stop: int, parent: int) -> tuple[str, int]:
    """The line breaks from `stop` on, and the offset where the text resumes."""
    pos = skip_white(text, stop) if text[start] == '"' else _skip_breaks(text, stop)
    breaks = text[stop:pos].replace(" ", "").replace("\t", "")
    if "\n" in breaks and pos < len(text):
        check_tab(text, pos, parent)
        if indentation(text, pos)[1] <= parent:
            line, _ = position(text, pos)
            cure = f"add the closing {text[start]}, or indent that line further if it is part of the text"
            raise error(text, start, f"this quote is not closed before line {line}; {cure}")
    return breaks, pos


def _read_escape(text: str, pos: int) -> tuple[str, int]:
    letter = text[pos + 1 : pos + 2]
    if letter in _ESCAPES:
        return _ESCAPES[letter], pos + 2
    code, end = _read_code(text, pos)
    if end == pos:
        cure = "for a backslash, as in a Windows path or a pattern, write '\\\\' or use single quotes"
        raise error(text, pos, f"unknown escape '\\{letter}' in double quotes; {cure}")
    if 0xD800 <= code < 0xDC00:
        low, after = _read_code(text, end)
        if 0xDC00 <= low < 0xE000:
            return chr(0x10000 + (code - 0xD800) * 0x400 + low - 0xDC00), after
    if 0xD800 <= code < 0xE000:
        raise error(text, pos, f"the escape '{text[pos:end]}' is half of a surrogate pair; add the other half")
    if code > 0x10FFFF:
        raise error(text, pos, f"the escape '{text[pos:end]}' is beyond the last Unicode character")
    return chr(code), end


def _read_code(text: str, pos: int) -> tuple[int, int]:
    found = _CODE.match(text, pos)
    return (int(found.group()[2:], 16), found.end()) if found else (0, pos)


def after_quote_error(text: str, start: int, end: int, pos: int) -> YamlError:
    """Explain the text at `pos`, which follows the quoted scalar from `start` to `end`."""
    if text.find("\n", start, end) >= 0:
        line, _ = position(text, end)
        problem = f"this quote runs on to line {line}, where more text follows it"
        return error(text, start, f"{problem}; it is probably not closed")
    inner = '\\"' if text[start] == '"' else "''"
    cure = f"put the whole value in one pair of quotes, and write a quote inside it as {inner}"
    return error(text, pos, f"unexpected text after the closing quote; {cure}")
