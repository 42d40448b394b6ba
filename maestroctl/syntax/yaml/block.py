"""Block style: structure by indentation.

`parent` is the indentation of the enclosing collection, and -1 at the top. Each reading function returns the node,
then the offset and the indentation of the next line that has content. That offset is just after the line's leading
spaces, so a tab in the indentation is still ahead of whoever looks next.
"""

from __future__ import annotations

import re

from .flow import read_flow
from .literal import read_literal
from .nodes import Node, Scalar, Sequence
from .plain import check_separator, check_start, line_stop, read_plain
from .quoted import after_quote_error, read_quoted
from .reader import BLOCK_ENTRY, COLLECTION_KEY, Reader, scalar, skip_name
from .source import (
    BLANK,
    YamlError,
    check_odd_space,
    error,
    indentation,
    skip_gap,
    skip_indent,
    skip_spaces,
    tab_error,
)

_IN_QUOTES = {'"': re.compile(r'\\.|["\n]'), "'": re.compile("''|['\n]")}
_LINE_END = ("", "\n", "#")


def next_line(text: str, pos: int) -> tuple[int, int]:
    """Move from the end of one line's content to the next line that has any."""
    return indentation(text, skip_gap(text, pos))


def read_block(
    reader: Reader, pos: int, column: int | None, parent: int, depth: int, keyed: bool = False
) -> tuple[Node, int, int]:
    """Read the node that follows `key:` (which is `keyed`), `-` or the start of the document.

    `column` is the column of `pos` if a block collection may start there.
    """
    text = reader.text
    anchor = ""
    on_key_line = keyed
    node: Node
    while True:
        start = skip_spaces(text, pos)
        if text[start : start + 1] in _LINE_END:
            node = Scalar("", True, pos, pos)
            pos, indent = next_line(text, start)
            # A list may stand at the indentation of its key.
            if indent <= parent and not (keyed and indent == parent and _at_dash(text, pos)):
                break
            check_odd_space(text, pos)
            column, on_key_line = indent, False
        elif column is not None and (_at_dash(text, start) or _key_colon(text, start) >= 0):
            if start > pos:
                raise tab_error(text, pos)
            reader.check_depth(pos, depth + 1)
            read = _read_sequence if _at_dash(text, pos) else _read_mapping
            node, pos, indent = read(reader, pos, column, depth + 1)
            break
        elif text[start] == "&" and not anchor:
            anchor, pos = reader.open_anchor(start)
            column = None
        else:
            if anchor:
                reader.check_anchored(start)
            node, pos, indent = _read_leaf(reader, start, parent, depth, on_key_line)
            break
    if anchor:
        reader.close_anchor(anchor, node)
    return node, pos, indent


def _read_sequence(reader: Reader, start: int, column: int, depth: int) -> tuple[Node, int, int]:
    text = reader.text
    items = []
    pos, indent, dash = start, column, start
    while indent == column and _at_dash(text, pos):
        dash = pos
        first = skip_indent(text, dash + 1)
        item, pos, indent = read_block(reader, first, column + first - dash, column, depth)
        reader.count_entry(dash)
        items.append(item)
    if indent > column:
        raise misplaced_line(text, pos)
    return Sequence(items, start, _end(text, dash + 1, items[-1])), pos, indent


def _read_mapping(reader: Reader, start: int, column: int, depth: int) -> tuple[Node, int, int]:
    text = reader.text
    keys: dict[str, Scalar] = {}
    values: dict[str, Node] = {}
    pos, indent = start, column
    value: Node
    while indent == column:
        found = BLOCK_ENTRY.match(text, pos)
        key, after = (scalar(found, 1), found.end(1) + 1) if found else _read_key(reader, pos, depth)
        reader.add_key(keys, key, pos)
        if found and found[2] and len(found[3]) <= column:
            value, pos, indent = scalar(found, 2), found.end(), len(found[3])
        else:
            value, pos, indent = read_block(reader, after, None, column, depth, True)
        values[key.text] = value
    if indent > column:
        raise misplaced_line(text, pos)
    return reader.mapping(keys, values, start, _end(text, after, value)), pos, indent


def _end(text: str, pos: int, last: Node) -> int:
    """Where a collection ends, given its last value, which follows `pos`. An alias's own offsets are its anchor's."""
    return last.end if last.start >= pos else skip_name(text, skip_gap(text, pos))


def _at_dash(text: str, pos: int) -> bool:
    return text[pos : pos + 1] == "-" and text[pos + 1 : pos + 2] in BLANK


def _key_colon(text: str, pos: int) -> int:
    """The offset of the colon if a key starts at `pos`, or else -1."""
    if text[pos] == "&":
        pos = skip_spaces(text, skip_name(text, pos))
    char = text[pos : pos + 1]
    if char in (*_LINE_END, "[", "{", "|", ">", "&"):
        return -1
    if char in "\"'":
        marks = (found for found in _IN_QUOTES[char].finditer(text, pos + 1) if len(found[0]) == 1)
        found = next(marks, None)  # one pattern for the whole text would keep a record of each escape
        pos = skip_spaces(text, found.end()) if found and found[0] == char else pos
    elif char == "*":
        pos = skip_spaces(text, skip_name(text, pos))
    else:
        pos = line_stop(text, pos, False)
    return pos if text[pos : pos + 1] == ":" and text[pos + 1 : pos + 2] in BLANK else -1


def _read_key(reader: Reader, pos: int, depth: int) -> tuple[Scalar, int]:
    """The key, and the offset after its colon."""
    text = reader.text
    colon = _key_colon(text, pos)
    if text[pos] == "\t":
        raise tab_error(text, pos)
    check_odd_space(text, pos)
    check_separator(text, pos)
    if colon < 0 or _at_dash(text, pos):
        raise _missing_key(text, pos)
    anchor = ""
    if text[pos] == "&":
        anchor, pos = reader.open_anchor(pos)
        pos = skip_spaces(text, pos)
        reader.check_anchored(pos)
    if text[pos] == "*":
        key = reader.as_key(reader.alias(pos, depth)[0], pos)
    elif text[pos] in "\"'":
        key = read_quoted(text, pos, -1)
    else:
        check_start(text, pos)
        key = read_plain(text, pos, colon, -1, False)
    if anchor:
        reader.close_anchor(anchor, key)
    return key, colon + 1


def _read_leaf(reader: Reader, start: int, parent: int, depth: int, on_key_line: bool) -> tuple[Node, int, int]:
    """Read anything but a block collection. On its key's line, plain text cannot be a key, so it may hold `: `."""
    text = reader.text
    char = text[start]
    node: Node
    if char in "|>":
        node, end = read_literal(text, start, parent)
        return (node, *next_line(text, end))
    if char in "[{":
        node, end = read_flow(reader, start, parent, depth)
    elif char == "*":
        node, end = reader.alias(start, depth)
    elif char in "\"'":
        node = read_quoted(text, start, parent)
        end = node.end
    else:
        check_start(text, start)
        if not on_key_line:
            check_separator(text, start)
        node = read_plain(text, start, line_stop(text, start, False, on_key_line), parent, False)
        end = node.end
    pos = skip_spaces(text, end)
    if text[pos : pos + 1] not in _LINE_END or text[end : end + 1] == "#":
        raise _trailing_text(text, start, end, pos)
    return (node, *next_line(text, pos))


def _trailing_text(text: str, start: int, end: int, pos: int) -> YamlError:
    """Explain the text at `pos`, on the line where the value from `start` to `end` ends."""
    check_odd_space(text, pos + 1 if text[pos] == ":" else pos)
    char = text[start]
    if char in "\"'" and (text[pos] != "#" or text.find("\n", start, end) >= 0):
        return after_quote_error(text, start, end, pos)
    if text[pos] == "#":
        return error(text, pos, "a comment needs a space before its '#'")
    if char in "[{" and text[pos] == ":":
        return error(text, start, COLLECTION_KEY)
    if char in "[{*":
        what = "alias" if char == "*" else "closing bracket"
        return error(text, pos, f"unexpected text after the {what}; if the value is text, put all of it in quotes")
    return error(text, start, "a key cannot be on the line of '---'; start it on the next line")


def _missing_key(text: str, pos: int) -> YamlError:
    if _at_dash(text, pos):
        return error(text, pos, "a list item stands where a key is expected; check its indentation")
    if text[pos] in "?!":
        check_start(text, pos)
    if text[pos] in "[{":
        message = "expected 'key: value'; a list or mapping cannot be a key, and a value needs indentation"
        return error(text, pos, message)
    return error(text, pos, "expected 'key: value'; check for a missing ':', the space after it, and the indentation")


def misplaced_line(text: str, pos: int) -> YamlError:
    """Explain a line that belongs to none of the open collections."""
    if text[pos] == "\t":
        return tab_error(text, pos)
    check_odd_space(text, pos)
    check_separator(text, pos)
    return error(text, pos, "this line does not fit the list or mapping above it; check its indentation")
