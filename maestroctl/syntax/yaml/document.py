"""One document: its directive, its markers, and the node between them."""

from __future__ import annotations

import re

from maestroctl.syntax import CURLY_QUOTES, ODD_SPACES, about_lookalike

from .block import misplaced_line, next_line, read_block
from .nodes import Mapping, Node, Scalar, Sequence
from .reader import MAX_ENTRIES, Reader, Settling
from .source import at_marker, check_odd_space, check_text, error, normalize, skip_gap, skipper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_MAX_VALUES = 1_000_000
_skip_version = skipper(r"%YAML[ \t]+1\.[0-9]+(?![^ \t\n])")
_ANY = re.compile(f"[{CURLY_QUOTES}{ODD_SPACES}]")
# A quote that closes before the end of the value is a part of its prose.
_MISTAKEN = re.compile(
    rf"""\A[\u201c-\u201e] (?: [^\u201c\u201d]* | .*[\u201c\u201d] )\Z
    | \A[\u2018-\u201a] (?: [^\u2018\u2019]* | .*[\u2018\u2019] )\Z
    | \A[{ODD_SPACES}] | [{ODD_SPACES}](?: \# | \Z )""",
    re.VERBOSE | re.DOTALL,
)


def parse(text: str, *, max_depth: int = 100, max_values: int = _MAX_VALUES, max_entries: float = MAX_ENTRIES) -> Node:
    """The document as a tree, with offsets into `normalize(text)`. An alias is the same node as its anchor.

    `max_depth` limits the nesting of collections, and `max_values` the values that aliases stand for in all.
    `max_entries` limits the keys and list items that are written out.
    """
    return _read(Reader(normalize(text), max_depth, max_values, max_entries))


def load_any_size(text: str, data_of: Callable[[Node], object], *, max_depth: int) -> Any:
    """The document as the data that `data_of` makes of its nodes. The whole tree is never in memory at once."""
    return data_of(_read(Settling(normalize(text), max_depth, _MAX_VALUES, data_of)))


def _read(reader: Reader) -> Node:
    text = reader.text
    check_text(text)
    pos, indent = next_line(text, _skip_directive(text))
    node: Node = Scalar("", True, 0, 0)
    if indent >= 0:
        check_odd_space(text, pos)
        node, pos, indent = read_block(reader, pos, indent, -1, 0)
    elif text.startswith("---", pos):
        node, pos, indent = read_block(reader, pos + 3, None, -1, 0)
    if indent >= 0:
        raise misplaced_line(text, pos)
    _check_end(text, pos)
    return node


def load(text: str, *, max_depth: int = 100, max_values: int = _MAX_VALUES) -> Any:
    """The document as plain data. Keys are always text, as typed."""
    return parse(text, max_depth=max_depth, max_values=max_values).data()


def _skip_directive(text: str) -> int:
    start = skip_gap(text, 0)
    if not text.startswith(("%YAML", "%TAG"), start):
        return 0
    pos = skip_gap(text, _skip_version(text, start))
    if text.startswith("%TAG", pos):
        raise error(text, pos, "tags are not supported; remove the %TAG directive")
    if not (at_marker(text, pos) and text[pos] == "-"):
        raise error(text, pos, "the only directive that is read is one '%YAML 1.x', followed by a '---' line")
    return pos


def _check_end(text: str, pos: int) -> None:
    while at_marker(text, pos) and text[pos] == ".":
        pos = skip_gap(text, pos + 3)
    if pos < len(text):
        raise error(text, pos, "a second document starts here, but a file holds only one; remove the '---' or '...'")


def parse_typed(text: str) -> Node:
    """Like `parse`, but refuses unquoted text that only looks quoted, or only looks trimmed.

    A block of text at the end reads the same whether or not the editor has ended its last line.
    """
    text = normalize(text)
    tree = parse(text if text.endswith("\n") else text + "\n")
    ahead = [tree] if _ANY.search(text) else []
    while ahead:
        node = ahead.pop()
        if isinstance(node, Mapping):
            ahead += reversed([part for pair in zip(node.keys.values(), node.values.values()) for part in pair])
        elif isinstance(node, Sequence):
            ahead += reversed(node.items)
        elif isinstance(node, Scalar) and node.plain and (found := _MISTAKEN.search(text[node.start : node.end])):
            cure = "or quote the text that it belongs to"
            raise error(text, node.start + found.start(), f"{about_lookalike(found[0][0])}, {cure}")
    return tree
