"""What `knowledge validate` finds in one graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator, NamedTuple

from maestroctl.errors import did_you_mean
from maestroctl.features.knowledge.vocabulary import ENUMS, FIELDS, REQUIRED, meant
from maestroctl.syntax.values import clip

if TYPE_CHECKING:
    from maestroctl.features.knowledge.graph import Knowledge
    from maestroctl.syntax.dot.model import Attributed, Edge, Graph, Node

MANY_CRITICAL_RULES = 15
RULES = {
    "file": "A graph is missing, or is not readable UTF-8 text.",
    "dot": "A file is not DOT, or is past a stated limit.",
    "missing-attribute": "A node lacks a required attribute.",
    "unknown-value": "An attribute's value is not one of those allowed.",
    "undeclared-node": "An edge ends at a node that no statement declares.",
    "missing-relation": "An edge has no relation.",
    "misspelt-attribute": "An attribute's name is nearly that of a known one.",
    "duplicate-node": "Two statements give one node a description.",
    "critical-rules": "So many rules are critical that they crowd every pack.",
}
_NODE_ENUMS = [(name, frozenset(("", *ENUMS[name]))) for name in FIELDS if name in ENUMS]
_MAX_SUGGESTIONS = 20  # each one compares an id with every other


class GraphFault(NamedTuple):
    place: int
    rule: str
    message: str


def errors(knowledge: Knowledge, file: str, *, suggestions: int = _MAX_SUGGESTIONS) -> Iterator[GraphFault]:
    graph = knowledge.graphs[file]
    for node in graph.nodes.values():
        if node.declared:
            yield from _node_errors(node)
        elif node.id not in knowledge.entries:
            suggestions -= 1
            advice = did_you_mean(node.id, knowledge.entries) if suggestions >= 0 else ""
            message = f"{_named(node.id)} ends an edge, and is not declared{advice}"
            yield GraphFault(node.place, "undeclared-node", message)
    for edge in graph.edges:
        if (relation := edge.attributes.get("relation")) and relation not in ENUMS["relation"]:
            yield _unknown_value(edge, "relation")


def _named(text: str) -> str:
    return f"`{clip(text, 80)}`"


def _node_errors(node: Node) -> Iterator[GraphFault]:
    get = node.attributes.get
    for name in (*REQUIRED, "priority") if get("type") == "rule" else REQUIRED:
        if not get(name, "").strip():
            yield GraphFault(node.place, "missing-attribute", f"{_named(node.id)} has no `{name}`")
    for name, allowed in _NODE_ENUMS:
        if get(name, "") not in allowed:
            yield _unknown_value(node, name)


def _unknown_value(part: Attributed, name: str) -> GraphFault:
    value, allowed = part.attributes[name], ENUMS[name]
    likely = meant(name, value)
    advice = f"did you mean `{likely}`?" if likely in allowed else f"expected one of: {', '.join(allowed)}"
    return GraphFault(part.places[name], "unknown-value", f"{_named(value)} is no `{name}`; {advice}")


def warnings(knowledge: Knowledge, file: str) -> Iterator[GraphFault]:
    graph = knowledge.graphs[file]
    for edge in graph.edges:
        if not edge.attributes.get("relation") and edge.attributes.get("style") != "invis":
            yield GraphFault(edge.place, "missing-relation", "this edge has no `relation`")
    yield from _misspelt(list(graph.nodes.values()), FIELDS)
    yield from _misspelt(graph.edges, ("relation", "note"))
    yield from _duplicates(graph)
    entries = knowledge.entries.values()
    critical = [e for e in entries if (e.type, e.priority, e.status) == ("rule", "critical", "current")]
    own = [entry.id for entry in critical if entry.file == file]
    if own and len(critical) > MANY_CRITICAL_RULES:
        message = f"{len(critical):,} rules are critical, which leaves a pack little room for what the story is about"
        yield GraphFault(graph.nodes[own[-1]].places["priority"], "critical-rules", message)


def _misspelt(parts: list[Node] | list[Edge], known: tuple[str, ...]) -> Iterator[GraphFault]:
    from difflib import get_close_matches

    first_places: dict[str, int] = {}
    for part in reversed(parts):
        first_places.update(part.places)
    for name, place in first_places.items():
        if name not in known and (close := get_close_matches(name.lower()[:40], known, n=1, cutoff=0.8)):
            message = f"{_named(name)} is not an attribute; did you mean `{close[0]}`?"
            yield GraphFault(place, "misspelt-attribute", message)


def _duplicates(graph: Graph) -> Iterator[GraphFault]:
    words = graph.tokens.words
    for node in (node for node in graph.nodes.values() if len(node.lists) > 1):
        describing = [first for first, last in node.lists if "description" in words[first:last]]
        for place in describing[1:]:
            yield GraphFault(place, "duplicate-node", f"{_named(node.id)} is described again, which replaces the first")
