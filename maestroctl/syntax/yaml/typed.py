"""A file that a person typed. An editor's curly quotes and odd spaces leave it valid YAML, with other values.

Programs write such values unquoted on purpose, so `parse` itself must read them.
"""

from __future__ import annotations

import re

from maestroctl.syntax import CURLY_QUOTES, ODD_SPACES, about_lookalike

from .document import parse
from .nodes import Mapping, Node, Scalar, Sequence
from .source import error, normalize

_ANY = re.compile(f"[{CURLY_QUOTES}{ODD_SPACES}]")
# A quote that closes before the end of the value is a part of its prose.
_MISTAKEN = re.compile(
    rf"""\A[\u201c-\u201e] (?: [^\u201c\u201d]* | .*[\u201c\u201d] )\Z
    | \A[\u2018-\u201a] (?: [^\u2018\u2019]* | .*[\u2018\u2019] )\Z
    | \A[{ODD_SPACES}] | [{ODD_SPACES}](?: \# | \Z )""",
    re.VERBOSE | re.DOTALL,
)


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
