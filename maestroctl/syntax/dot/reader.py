"""DOT's grammar, and what its statements do.

A default applies to what is first named after it, in its subgraph and those within. A named subgraph that is opened
again still has its nodes and its own defaults. An edge is the same as an earlier one if it has the same ends and the
same `key`, or the graph is strict.
"""

from __future__ import annotations

from typing import List, Tuple, Union

from maestroctl.syntax.dot import KEYWORDS
from maestroctl.syntax.dot.model import Attributed, Edge, Graph, Node
from maestroctl.syntax.dot.tokens import END, Tokens, unquoted

MAX_DEPTH = 50
MAX_NODES = 200_000
MAX_EDGES = 400_000
MAX_SUBGRAPHS = 50_000  # that have a name
MAX_PARTS = 2_000_000  # each mention of a node, its place in each subgraph, and each attribute wherever it applies
MAX_ATTRIBUTES = 100  # of one list, or one set of defaults

_ARROWS = ("->", "--")
_NO_NAMES = frozenset(("", END, *_ARROWS, *"=,[];{}:+", *KEYWORDS))
_NOTHING = Attributed(0, {}, {})


def parse(text: str) -> Graph:
    """Read a DOT text. Raises DotError."""
    return _Reader(Tokens(text)).read()


def _merged(under: Attributed, over: Attributed) -> Attributed:
    return Attributed(over.place, {**under.attributes, **over.attributes}, {**under.places, **over.places})


class _Scope:
    """A graph or subgraph. `defaults` are those in force: its `own`, over those of the scopes around it."""

    def __init__(self, parent: _Scope | None) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.own = dict.fromkeys(("graph", "node", "edge"), _NOTHING)
        self.defaults = self.own.copy()
        self.members: set[Node] = set()
        self.named: dict[str, _Scope] = {}


_Port = Tuple[str, int]
_Named = List[Tuple[Node, int, Union[_Port, None]]]  # nodes, each with its place and its port
_Side = Union[_Named, _Scope]


class _Reader:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.words = tokens.words
        self.at = 0
        self.graph = Graph(tokens)
        self.bare: _Named = []  # named with no attributes: declarations, unless they turn out to be an edge's end
        self.known_edges: dict[tuple[str, str, str | None], Edge] = {}
        self.pairs = self.parts = self.subgraphs = 0
        self.plain_names: set[str] = set()  # of attributes, already seen with no quotes

    def read(self) -> Graph:
        if self.words[0] == END:
            return self.graph
        self.graph.strict = self._took("strict")
        if self._took("graph"):
            self.graph.arrow = "--"
        elif not self._took("digraph"):
            raise self.tokens.unexpected(self.at, "`digraph`")
        if self.words[self.at] != "{":
            self._name("`{`")
        self._body(_Scope(None))
        self.graph.closing = self.at - 1
        if self.words[self.at] != END:
            raise self.tokens.unexpected(self.at, "nothing after the graph's last `}`")
        for node, place, _ in self.bare:
            if not node.declared:
                node.declared, node.place = True, place
        return self.graph

    def _took(self, word: str) -> bool:
        found = self.words[self.at].lower() == word
        self.at += found
        return found

    def _name(self, expected: str) -> str:
        words, at = self.words, self.at
        word = words[at]
        if word.lower() in _NO_NAMES:
            raise self.tokens.unexpected(at, expected)
        if word[0] not in '"<':
            self.at = at + 1
            return word
        pieces = [unquoted(word)]
        while words[at + 1] == "+":
            at += 2
            if not words[at].startswith(('"', "<")):
                raise self.tokens.unexpected(at, "a quoted string after `+`")
            pieces.append(unquoted(words[at]))
        self.at = at + 1
        return "".join(pieces)

    def _body(self, scope: _Scope) -> None:
        if not self._took("{"):
            raise self.tokens.unexpected(self.at, "`{`")
        words = self.words
        while (word := words[self.at].lower()) != "}":
            if word in scope.own:
                self._defaults(scope, word)
            else:
                self._statement(scope)
            if words[self.at] == ";":
                self.at += 1
        self.at += 1

    def _defaults(self, scope: _Scope, kind: str) -> None:
        self.at += 1
        if self.words[self.at] != "[":
            raise self.tokens.unexpected(self.at, f"`[` after the keyword `{kind}`")
        given = self._attributes()
        if kind == "edge":
            given.attributes.pop("key", None)
        scope.own[kind] = _merged(scope.own[kind], given)
        scope.defaults[kind] = self._few(_merged(scope.defaults[kind], given))

    def _few(self, found: Attributed) -> Attributed:
        if len(found.attributes) > MAX_ATTRIBUTES:
            raise self.tokens.error(found.place, f"there are over {MAX_ATTRIBUTES} attributes here")
        return found

    def _count(self, parts: int, place: int) -> None:
        """Defaults and subgraphs multiply what is written, so the size of the text does not bound the memory."""
        self.parts += parts
        if self.parts > MAX_PARTS:
            message = f"the graph has over {MAX_PARTS:,} node names and attributes, counted wherever they apply"
            raise self.tokens.error(place, message)

    def _attributes(self) -> Attributed:
        """Most of a file is these, so the plainest form is read with no call."""
        words, at, plain = self.words, self.at, self.plain_names
        if words[at] != "[":
            return _NOTHING
        values: dict[str, str] = {}
        places: dict[str, int] = {}
        found = Attributed(at, values, places)
        while words[at] == "[":
            at += 1
            while (name := words[at]) != "]":
                if name in plain and words[at + 1] == "=":
                    at += 2
                else:
                    self.at = at
                    name = self._name("an attribute or `]`")
                    if name == words[at]:
                        plain.add(name)
                    if not self._took("="):
                        raise self.tokens.unexpected(self.at, f"`=` after `{name[:40]}`")
                    at = self.at
                places[name], value = at, words[at]
                if value[:1] == '"' and words[at + 1] != "+":
                    values[name] = unquoted(value)
                    at += 1
                elif value.isidentifier() and value.lower() not in KEYWORDS:
                    values[name] = value
                    at += 1
                else:
                    self.at = at
                    values[name] = self._name("a value")
                    at = self.at
                if words[at] in (",", ";"):
                    at += 1
            at += 1
        self.at = at
        return self._few(found)

    def _statement(self, scope: _Scope) -> None:
        words, first = self.words, self.at
        if words[first] not in _NO_NAMES and words[first + 1] in ("=", "+") and self._graph_attribute():
            return
        undecided = len(self.bare)
        side = self._side(scope, "a statement or `}`")
        if words[self.at] in _ARROWS:
            self._edges(scope, side)
            del self.bare[undecided:]
            return
        given = self._attributes()
        if isinstance(side, _Scope):
            return
        if given is _NOTHING:
            self.bare += side
            return
        self._count(len(side) * len(given.attributes), first)
        for node, place, _ in side:
            node.attributes.update(given.attributes)
            node.places.update(given.places)
            if not node.declared:
                node.declared, node.place = True, place
        if len(side) == 1:
            node.lists.append((given.place, self.at - 1))

    def _graph_attribute(self) -> bool:
        first = self.at
        self._name("a statement or `}`")
        if self._took("="):
            self._name("a value")
            return True
        self.at = first
        return False

    def _side(self, scope: _Scope, expected: str) -> _Side:
        words = self.words
        if words[self.at].lower() in ("{", "subgraph"):
            return self._subgraph(scope)
        named: _Named = []
        while True:
            place = self.at
            node = self._node(scope, self._name(expected), place)
            named.append((node, place, self._port() if words[self.at] == ":" else None))
            if words[self.at] != ",":
                return named
            self.at += 1
            expected = "a node after `,`"

    def _port(self) -> _Port:
        place = self.at = self.at + 1
        port = self._name("a port")
        return f"{port}:{self._name('a compass point')}" if self._took(":") else port, place

    def _node(self, scope: _Scope, name: str, place: int) -> Node:
        nodes = self.graph.nodes
        node, parts = nodes.get(name), 1
        if node is None:
            if len(nodes) == MAX_NODES:
                raise self.tokens.error(place, f"the graph has over {MAX_NODES:,} nodes")
            node = nodes[name] = Node(name, len(nodes), place, scope.defaults["node"])
            parts += len(node.attributes)
        while scope.parent and node not in scope.members:
            scope.members.add(node)
            scope = scope.parent
            parts += 1
        self._count(parts, place)
        return node

    def _subgraph(self, parent: _Scope) -> _Scope:
        if parent.depth == MAX_DEPTH:
            raise self.tokens.error(self.at, f"subgraphs nest deeper than {MAX_DEPTH} levels")
        place, scope = self.at, _Scope(parent)
        if self._took("subgraph") and self.words[self.at] != "{":
            self.subgraphs += 1
            if self.subgraphs > MAX_SUBGRAPHS:
                raise self.tokens.error(place, f"the graph has over {MAX_SUBGRAPHS:,} named subgraphs")
            scope = parent.named.setdefault(self._name("`{`"), scope)
        for kind, own in scope.own.items():
            scope.defaults[kind] = parent.defaults[kind] if own is _NOTHING else _merged(parent.defaults[kind], own)
        self._body(scope)
        self._count(sum(len(scope.defaults[kind].attributes) for kind, own in scope.own.items() if own.place), place)
        return scope

    def _edges(self, scope: _Scope, tails: _Side) -> None:
        links = []
        while (arrow := self.words[self.at]) in _ARROWS:
            place = self.at
            if arrow != self.graph.arrow:
                raise self.tokens.unexpected(place, f"`{self.graph.arrow}` in this kind of graph")
            self.at += 1
            heads = self._side(scope, f"a node after `{arrow}`")
            links.append((tails, heads, place))
            self._check_edges(len(links), place)
            tails = heads
        given = self._attributes()
        key = given.attributes.pop("key", None)
        attributes = len(given.attributes) + len(scope.defaults["edge"].attributes)
        for tails, heads, place in links:
            if isinstance(tails, _Scope) or isinstance(heads, _Scope):
                tails, heads = (_listed(tails), _listed(heads)) if _size(tails) and _size(heads) else ([], [])
            self.pairs += len(tails) * len(heads)
            self._check_edges(self.pairs, place)
            self._count(len(tails) * len(heads) * attributes, place)
            for tail, _, tail_port in tails:
                for head, _, head_port in heads:
                    if edge := self._edge(scope, tail.id, head.id, key, place):
                        if tail_port or head_port:
                            _dock(edge, *((tail_port, head_port) if edge.tail == tail.id else (head_port, tail_port)))
                        edge.attributes.update(given.attributes)
                        edge.places.update(given.places)

    def _check_edges(self, count: int, place: int) -> None:
        if count > MAX_EDGES:
            raise self.tokens.error(place, f"the graph has over {MAX_EDGES:,} edges")

    def _edge(self, scope: _Scope, tail: str, head: str, key: str | None, place: int) -> Edge | None:
        """Find or make an edge. None for a second edge that a strict graph forbids."""
        is_unique = self.graph.strict or key is not None
        if is_unique and (earlier := self._earlier(tail, head, key)):
            return earlier
        if self.graph.strict and self._earlier(tail, head, None):
            return None
        edge = Edge(tail, head, place, scope.defaults["edge"])
        self.graph.edges.append(edge)
        if is_unique:
            self.known_edges[tail, head, key] = self.known_edges[tail, head, None] = edge
        return edge

    def _earlier(self, tail: str, head: str, key: str | None) -> Edge | None:
        found = self.known_edges.get((tail, head, key))
        return found if found or self.graph.arrow == "->" else self.known_edges.get((head, tail, key))


def _size(side: _Side) -> int:
    return len(side.members if isinstance(side, _Scope) else side)


def _listed(side: _Side) -> _Named:
    if isinstance(side, _Scope):
        return [(node, node.place, None) for node in sorted(side.members, key=lambda node: node.number)]
    return side


def _dock(edge: Edge, tail: _Port | None, head: _Port | None) -> None:
    for name, port in (("tailport", tail), ("headport", head)):
        if port:
            edge.attributes[name], edge.places[name] = port
