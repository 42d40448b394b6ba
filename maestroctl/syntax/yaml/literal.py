"""Block scalars: literal (`|`) and folded (`>`)."""

from __future__ import annotations

import re

from .nodes import Scalar
from .source import (
    OLD_BREAKS,
    QUOTED_ONLY,
    at_marker,
    character_error,
    error,
    line_end,
    skip_indent,
    skipper,
    tab_error,
)

_HEADER = re.compile(r"[|>]([1-9][+-]?|[+-][1-9]?|)(?:[ \t]+#[^\n]*|[ \t]*)(?:\n|\Z)")
# After an old line break, YAML 1.1 and 1.2 disagree on what is indentation and what is text.
_REFUSED = re.compile(f"[{QUOTED_ONLY}{OLD_BREAKS}]")
_skip_empty_lines = skipper("[ \n]+")


def read_literal(text: str, start: int, parent: int) -> tuple[Scalar, int]:
    """The scalar, and the start of the first line after it."""
    header = _HEADER.match(text, start)
    if header is None:
        cure = "start the text on the next line, or put the value in quotes"
        raise error(text, start, f"'{text[start]}' opens a block of text and must end its line; {cure}")
    flags, body = header.group(1), header.end()
    digit = flags.strip("+-")
    indent = max(parent, 0) + int(digit) if digit else _detect_indent(text, body, parent)
    lines, pos = _read_lines(text, body, indent)
    refused = _REFUSED.search(text, body, pos)
    if refused:
        raise character_error(text, refused.start())

    content = "\n".join(lines).rstrip("\n")
    breaks = len(lines) - content.count("\n")
    if lines and pos == len(text) and text[text.rfind("\n") + 1 :].strip(" "):
        breaks = 0  # the last line of the file has no line break to keep
    if text[start] == ">":
        content = _fold(content.split("\n"))
    if "+" in flags:
        content += "\n" * breaks
    elif "-" not in flags and content and breaks:
        content += "\n"
    return Scalar(content, False, start, start + len(text[start:pos].rstrip(" \n"))), pos


def _detect_indent(text: str, body: int, parent: int) -> int:
    first = _skip_empty_lines(text, body)
    *empty, lead = text[body:first].split("\n")
    widest = max(map(len, empty), default=0)
    if first == len(text) or len(lead) <= parent or at_marker(text, first):
        return max(widest, len(lead), parent + 1)
    if widest > len(lead):
        raise error(text, first, "a blank line above has more indentation than this first line; remove its spaces")
    return len(lead)


def _read_lines(text: str, pos: int, indent: int) -> tuple[list[str], int]:
    """The lines without their indentation, and the start of the line that ends the block."""
    lines = []
    while pos < len(text) and not at_marker(text, pos):
        lead, end = skip_indent(text, pos), line_end(text, pos)
        if lead - pos < indent and lead < end:
            if text[lead] == "\t":
                raise tab_error(text, lead)
            break
        lines.append(text[pos + indent : end])
        pos = min(end + 1, len(text))
    return lines, pos


def _fold(lines: list[str]) -> str:
    """Join neighbouring lines with a space. Breaks next to a line that is indented further are kept."""
    parts = []
    breaks = 0
    after_prose = False
    for line in lines:
        if line:
            prose = line[0] not in " \t"
            parts += [("\n" * (breaks - 1) or " ") if prose and after_prose else "\n" * breaks, line]
            breaks, after_prose = 0, prose
        breaks += 1
    return "".join(parts)
