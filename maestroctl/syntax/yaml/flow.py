"""Flow style: `[a, b]` and `{key: value}`.

Each function returns what it read and the offset after it. Indentation means nothing between brackets; `parent`,
the indentation of the block around them, only helps to tell where a bracket or a quote was left open.
"""

from __future__ import annotations

from .nodes import Mapping, Node, Scalar, Sequence
from .plain import FLOW_BLANK, check_separator, check_start, line_stop, read_plain, skip_label
from .quoted import after_quote_error, read_quoted
from .reader import FLOW_ENTRY, FLOW_ITEM, Reader, scalar
from .source import YamlError, at_marker, check_odd_space, check_tab, error, indentation, position, skip_gap

_CLOSERS = {"[": "]", "{": "}"}


def read_flow(reader: Reader, start: int, parent: int, depth: int) -> tuple[Node, int]:
    """Read the collection whose opening bracket is at `start`."""
    reader.check_depth(start, depth + 1)
    read = _read_sequence if reader.text[start] == "[" else _read_mapping
    return read(reader, start, parent, depth + 1)


def _read_sequence(reader: Reader, start: int, parent: int, depth: int) -> tuple[Node, int]:
    text = reader.text
    items: list[Node] = []
    pos = start + 1
    while text[pos : pos + 1] != "]":
        if found := FLOW_ITEM.match(text, pos):
            reader.count_entry(found.start(1))
            items.append(scalar(found, 1))
            pos = found.end()
            continue
        entry = first = _next_token(text, pos, start, parent)
        if text[first] == "]":
            return Sequence(items, start, first + 1), first + 1
        item, end = _read_node(reader, first, start, parent, depth)
        pos = _next_token(text, end, start, parent)
        if _at_colon(text, first, pos) and text.find("\n", first, pos) < 0:
            key = reader.as_key(item, first)
            reader.count_entry(first)
            reader.check_depth(first, depth + 1)
            first = _next_token(text, pos + 1, start, parent)
            value, end = _read_node(reader, first, start, parent, depth + 1)
            item = reader.mapping({key.text: key}, {key.text: value}, entry, end)
        elif end == first:
            raise error(text, first, "a value is missing before this ','")
        reader.count_entry(entry)
        items.append(item)
        pos = _skip_comma(text, first, end, start, parent)
    return Sequence(items, start, pos + 1), pos + 1


def _read_mapping(reader: Reader, start: int, parent: int, depth: int) -> tuple[Mapping, int]:
    text = reader.text
    keys: dict[str, Scalar] = {}
    values: dict[str, Node] = {}
    pos = start + 1
    while text[pos : pos + 1] != "}":
        if found := FLOW_ENTRY.match(text, pos):
            key, pos = scalar(found, 1), found.end()
            reader.add_key(keys, key, key.start)
            if found[2]:
                values[key.text] = scalar(found, 2)
                continue
        else:
            pos = first = _next_token(text, pos, start, parent)
            if text[pos] == "}":
                break
            check_separator(text, first)
            node, end = _read_node(reader, first, start, parent, depth)
            key = reader.as_key(node, first)
            reader.add_key(keys, key, first)
            pos = _next_token(text, end, start, parent)
            if not _at_colon(text, first, pos):
                values[key.text] = Scalar("", True, end, end)
                pos = _skip_comma(text, first, end, start, parent)
                continue
            pos += 1
            check_odd_space(text, pos)
        first = _next_token(text, pos, start, parent)
        labelled = text.find("\n", pos, first) < 0
        values[key.text], end = _read_node(reader, first, start, parent, depth, labelled)
        pos = _skip_comma(text, first, end, start, parent)
    return reader.mapping(keys, values, start, pos + 1), pos + 1


def _read_node(
    reader: Reader, pos: int, opening: int, parent: int, depth: int, labelled: bool = False
) -> tuple[Node, int]:
    """Read a key, a value or an item. `labelled` lets plain text start like `Note: `."""
    text = reader.text
    anchor = ""
    if text[pos] == "&":
        anchor, pos = reader.open_anchor(pos)
        pos = _next_token(text, pos, opening, parent)
        reader.check_anchored(pos)
    char = text[pos]
    node: Node
    if char == "*":
        return reader.alias(pos, depth)
    if char in "[{":
        node, _ = read_flow(reader, pos, parent, depth)
    elif char in "\"'":
        node = read_quoted(text, pos, parent)
    elif char in ",]}":
        node = Scalar("", True, pos, pos)
    else:
        check_start(text, pos, True)
        stop = line_stop(text, skip_label(text, pos) if labelled else pos, True)
        node = read_plain(text, pos, stop, -1, True)
    if anchor:
        reader.close_anchor(anchor, node)
    return node, node.end


def _at_colon(text: str, key: int, pos: int) -> bool:
    """Whether a key's colon is at `pos`. Plain text ends only at such a colon; after JSON it needs no space."""
    return text[pos] == ":" and (text[key] != "*" or text[pos + 1 : pos + 2] in FLOW_BLANK)


def _next_token(text: str, pos: int, opening: int, parent: int) -> int:
    """Skip to the next token inside the bracket at `opening`. The result is always a valid index."""
    token = skip_gap(text, pos)
    if token == len(text) or at_marker(text, token):
        raise error(text, opening, f"this '{text[opening]}' is never closed; add the '{_CLOSERS[text[opening]]}'")
    if token > pos and text.find("\n", pos, token) >= 0:
        check_odd_space(text, token)
        check_tab(text, token, parent)
        if text.startswith("- ", token) and indentation(text, token)[1] <= parent:
            raise _unclosed(text, opening, token)
    return token


def _skip_comma(text: str, first: int, end: int, opening: int, parent: int) -> int:
    """After the node from `first` to `end`, step over the comma, or stop at the closing bracket."""
    pos = _next_token(text, end, opening, parent)
    char, closer = text[pos], _CLOSERS[text[opening]]
    if char == ",":
        return pos + 1
    if char == closer:
        return pos
    if char in "]}" or (text.find("\n", opening, pos) >= 0 and indentation(text, pos)[1] <= parent):
        raise _unclosed(text, opening, pos)
    if char == "#":
        check_start(text, pos)
    if text[first] in "\"'" and (pos == end or text.find("\n", first, end) >= 0):
        raise after_quote_error(text, first, end, pos)
    if char == ":":
        raise error(text, pos, "unexpected ':'; add the ',' missing before this key, or put the value in quotes")
    raise error(text, pos, f"expected ',' or '{closer}'; add the missing ',', or put the whole value in quotes")


def _unclosed(text: str, opening: int, pos: int) -> YamlError:
    line, column = position(text, pos)
    expected = f"expected ',' or '{_CLOSERS[text[opening]]}' before line {line}, column {column}"
    return error(text, opening, f"this '{text[opening]}' is not closed; {expected}")
