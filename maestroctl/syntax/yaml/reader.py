"""What block and flow style share: anchors, aliases, merges, keys, the limits, and shortcuts."""

from __future__ import annotations

import re
from collections.abc import Callable

from .nodes import Mapping, Node, Scalar, Sequence, Settled
from .source import error, position, skipper

MAX_ENTRIES = 500_000  # keys and list items. A tree of that many fits in 512 MB, whatever its shape.
MAX_ALIASED_TEXT = 16 * 2**20
COLLECTION_KEY = "a list or mapping cannot be a key; if the brackets are part of a text, put the text in quotes"

skip_name = skipper(r"[&*][^ \t\n,\[\]{}]+")

# Shortcuts, so that each of the commonest entries takes one match. They accept a subset of what the general functions
# accept, with the same result, and never report an error.
_KEY = r'(\w[\w-]*|"[^"\\\n]*")'
_QUOTED = r""""[^"\\\n]*"|'[ -&(-~]*'"""
_BLOCK_VALUE = rf"""([\w$./](?:[ -"$-~\w]*[!"$-~\w])?|{_QUOTED})"""
_FLOW_VALUE = rf"([\w./](?:[ \w./=-]*[\w./=-])?|{_QUOTED})"

# Groups: the key; then, if the value is simple and the next line is neither a comment nor a marker, the value and
# the indentation of that line.
BLOCK_ENTRY = re.compile(rf"{_KEY}:(?: +{_BLOCK_VALUE}\n+( *)(?=[\w\"]|- )|(?=[ \n]))")
# Groups: the key; then, if it is simple, the value. The match includes the comma.
FLOW_ENTRY = re.compile(rf"[ \n]*{_KEY}:(?: +{_FLOW_VALUE}(?:,|(?=[ \n]*\}}))|(?= ))")
FLOW_ITEM = re.compile(rf"(?: +|\n +|(?<=[\[,])){_FLOW_VALUE}(?:,|(?=[ \n]*\]))")


class Reader:
    """The state of one parse. `depth` is always the number of collections around the node being read."""

    def __init__(self, text: str, max_depth: int, max_values: int, max_entries: float = MAX_ENTRIES) -> None:
        self.max_entries = max_entries
        self.text = text
        self.max_depth = max_depth
        self.max_values = max_values
        self.anchors: dict[str, Node | None] = {}  # None while the anchored node is still being read
        self.measures: dict[Node, tuple[int, int, int]] = {}
        self.expanded = self.aliased_text = self.entries = self.open_anchors = 0

    def count_entry(self, pos: int) -> None:
        self.entries += 1
        if self.entries > self.max_entries:
            raise error(self.text, pos, f"there are more than {self.max_entries:,} keys and list items")

    def check_depth(self, pos: int, depth: int) -> None:
        if depth > self.max_depth:
            raise error(self.text, pos, f"lists and mappings are nested more than {self.max_depth} levels deep")

    def open_anchor(self, pos: int) -> tuple[str, int]:
        end = skip_name(self.text, pos)
        if end == pos or self.text[end : end + 1] in ("[", "{"):
            raise error(self.text, pos, "an anchor is '&', a name and a space; if this is text, put it in quotes")
        name = self.text[pos + 1 : end]
        self.anchors[name] = None
        self.open_anchors += 1
        return name, end

    def close_anchor(self, name: str, node: Node) -> None:
        self.open_anchors -= 1
        # An anchor of the same name inside the node comes later in the text, so it wins.
        if self.anchors[name] is None:
            self.anchors[name] = node
        # Measured here, and not under a deep alias, the walk and the parser together stay within `max_depth` levels.
        self._measure(node)

    def check_anchored(self, pos: int) -> None:
        """Refuse what cannot follow an anchor."""
        if self.text.startswith(("&", "*"), pos):
            raise error(self.text, pos, "an anchor cannot be followed by another anchor or an alias")

    def alias(self, pos: int, depth: int) -> tuple[Node, int]:
        end = skip_name(self.text, pos)
        name = self.text[pos + 1 : end]
        if name not in self.anchors:
            cure = "define its anchor (&name) earlier in the file, or put the value in quotes if it is text"
            raise error(self.text, pos, f"unknown alias {excerpt('*' + name)}; {cure}")
        node = self.anchors[name]
        if node is None:
            raise error(self.text, pos, f"the alias {excerpt('*' + name)} is recursive: it is inside its own anchor")
        size, length, height = self._measure(node)
        self.check_depth(pos, depth + height)
        self.expanded += size
        if self.expanded > self.max_values:
            raise error(self.text, pos, f"aliases expand to more than {self.max_values:,} values")
        self.aliased_text += length
        if self.aliased_text > MAX_ALIASED_TEXT:
            raise error(self.text, pos, "aliases expand to more than 16 MB of text")
        return node, end

    def _measure(self, node: Node) -> tuple[int, int, int]:
        """The values, the characters and the levels that a node expands to. Each collection is walked once."""
        if isinstance(node, Scalar):
            return 1, len(node.text), 0
        assert isinstance(node, (Mapping, Sequence))
        if node not in self.measures:
            keys, parts = ((), node.items) if isinstance(node, Sequence) else (node.keys, [*node.values.values()])
            sizes, lengths, heights = zip((1, sum(map(len, keys)), 0), *map(self._measure, parts))
            self.measures[node] = sum(sizes), sum(lengths), 1 + max(heights)
        return self.measures[node]

    def as_key(self, node: Node, pos: int) -> Scalar:
        if not isinstance(node, Scalar):
            raise error(self.text, pos, COLLECTION_KEY)
        if node.start == node.end:
            raise error(self.text, pos, "a key is missing here")
        return node

    def add_key(self, keys: dict[str, Scalar], key: Scalar, pos: int) -> None:
        if key.text in keys:
            line, _ = position(self.text, keys[key.text].start)
            cure = "merge several with '<<: [*a, *b]'" if key.text == "<<" else "remove or rename one of them"
            raise error(self.text, pos, f"duplicate key {excerpt(key.text)}, first used on line {line}; {cure}")
        self.count_entry(pos)
        keys[key.text] = key

    def mapping(self, keys: dict[str, Scalar], values: dict[str, Node], start: int, end: int) -> Mapping:
        """Merged entries take the place of `<<`. The mapping's own keys win, then those of the earlier source."""
        if "<<" not in keys or not keys["<<"].plain:
            return Mapping(keys, values, start, end)
        merged = Mapping({}, {}, start, end)
        for name, value in values.items():
            if name != "<<":
                merged.keys[name], merged.values[name] = keys[name], value
                continue
            for source in value.items if isinstance(value, Sequence) else [value]:
                if not isinstance(source, Mapping):
                    raise error(self.text, keys[name].start, "'<<' merges a mapping (*name) or a list of mappings")
                for other, key in source.keys.items():
                    if other not in merged.keys and (other == "<<" or other not in keys):
                        merged.keys[other], merged.values[other] = key, source.values[other]
        return merged


class Settling(Reader):
    """Keeps only the data of each collection in a finished mapping, so it needs no limit on entries."""

    def __init__(self, text: str, max_depth: int, max_values: int, data_of: Callable[[Node], object]) -> None:
        super().__init__(text, max_depth, max_values, float("inf"))
        self.data_of = data_of

    def mapping(self, keys: dict[str, Scalar], values: dict[str, Node], start: int, end: int) -> Mapping:
        whole = super().mapping(keys, values, start, end)
        if not self.open_anchors:  # else its tree is yet to be measured
            for name, value in whole.values.items():
                if isinstance(value, (Mapping, Sequence)):
                    whole.values[name] = Settled(self.data_of(value), value.start, value.end)
        return whole


def excerpt(text: str) -> str:
    """A piece of the document, short and printable enough for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def scalar(found: re.Match[str], group: int) -> Scalar:
    text = found[group]
    start, end = found.span(group)
    return Scalar(text[1:-1], False, start, end) if text[0] in "\"'" else Scalar(text, True, start, end)
