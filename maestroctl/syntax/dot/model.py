"""What a DOT text says. A place is the number of a token, which `Graph.tokens` turns into a position."""

from __future__ import annotations

from maestroctl.syntax.dot.tokens import Tokens


class Attributed:
    """`places` has the place of each attribute's value, be it written here or in a default."""

    __slots__ = ("attributes", "place", "places")

    def __init__(self, place: int, attributes: dict[str, str], places: dict[str, int]) -> None:
        self.place = place
        self.attributes = attributes
        self.places = places


class Node(Attributed):
    """A node of the graph.

    Its place is where it is declared, else where it is first named. The end of an edge declares nothing.

    `lists` has the first and last place of the attribute lists in each statement that is about this node alone.
    """

    __slots__ = ("declared", "id", "lists", "number")

    def __init__(self, id: str, number: int, place: int, defaults: Attributed) -> None:
        self.id = id
        self.number = number
        self.place = place
        self.attributes = defaults.attributes.copy()
        self.places = defaults.places.copy()
        self.declared = False
        self.lists: list[tuple[int, int]] = []


class Edge(Attributed):
    """An edge of the graph. Its place is its arrow's."""

    __slots__ = ("head", "tail")

    def __init__(self, tail: str, head: str, place: int, defaults: Attributed) -> None:
        self.tail = tail
        self.head = head
        self.place = place
        self.attributes = defaults.attributes.copy()
        self.places = defaults.places.copy()


class Graph:
    """`closing` is the place of its last brace, or None for a text that has only comments."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.strict = False
        self.arrow = "->"
        self.nodes: dict[str, Node] = {}
        self.edges: list[Edge] = []
        self.closing: int | None = None
