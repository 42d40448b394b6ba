"""A project's graphs, read and joined. Where two declare one id, the project's own wins, then the first included."""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from maestroctl.errors import Setup, did_you_mean
from maestroctl.features.knowledge.sources import GRAPH, NoGraph, included
from maestroctl.features.knowledge.vocabulary import DRAWING, RETIRED, STATUSES, meant
from maestroctl.syntax.dot import model, reader
from maestroctl.syntax.dot.tokens import DotError
from maestroctl.syntax.values import show
from maestroctl.system.project.library import Library

MAX_SUCCESSORS = 3
_MAX_SUCCESSION = 50  # nodes looked at, on the way to those that are not retired themselves


class Unreadable(Setup):
    def __init__(self, file: str, line: int, column: int, cause: str, rule: str) -> None:
        super().__init__("bad_graph", f"{file}:{line}:{column}: {cause}", "Mend the knowledge graph, and try again.")
        self.file, self.line, self.column, self.cause, self.rule = file, line, column, cause, rule


class IndexedNode(NamedTuple):
    """A node as retrieval reads it. Its last fields are `vocabulary.FIELDS`, each "" if absent."""

    id: str
    file: str
    type: str
    level: str
    status: str
    priority: str
    description: str
    tag: str
    component: str
    path: str
    example: str


class Link(NamedTuple):
    tail: str
    relation: str
    head: str
    note: str


def parse(file: str, text: str) -> model.Graph:
    try:
        return reader.parse(text)
    except DotError as error:
        raise Unreadable(file, error.line, error.column, error.message, "dot") from None


def read(library: Library, file: str) -> model.Graph | None:
    try:
        text = library.read(file)
    except ValueError as error:
        raise Unreadable(file, 1, 1, str(error), "file") from None
    if text is None and os.path.lexists(library.path(file)):
        raise Unreadable(file, 1, 1, "it is a folder or a broken link, not a file", "file")
    return None if text is None else parse(file, text)


def read_included(library: Library) -> dict[str, model.Graph]:
    graphs = {}
    for file in included(library.project):
        if (graph := read(library, file)) is None:
            raise Unreadable(file, 1, 1, "`knowledge.include` names this file, and there is no such file", "file")
        graphs[file] = graph
    return graphs


def load(library: Library) -> Knowledge:
    """Read the project's graphs. Raises NoGraph and Unreadable."""
    own, others = read(library, GRAPH), read_included(library)
    if own is None and not others:
        raise NoGraph
    return Knowledge({GRAPH: own or parse(GRAPH, ""), **others})


def meaning(part: model.Attributed) -> dict[str, str]:
    return {name: value for name, value in part.attributes.items() if value and name not in DRAWING}


def link_of(edge: model.Edge) -> Link:
    get = edge.attributes.get
    return Link(edge.tail, meant("relation", get("relation") or get("label", "")), edge.head, get("note", ""))


def _entry(file: str, node: model.Node) -> IndexedNode:
    get = node.attributes.get
    status = meant("status", get("status", ""))
    return IndexedNode(
        node.id,
        file,
        meant("type", get("type", "")),
        meant("level", get("level", "")),
        status if status in STATUSES else "current",
        meant("priority", get("priority", "")),
        get("description") or get("label", "").replace("\\N", ""),
        get("tag") or get("tags", ""),
        get("component", ""),
        get("path", ""),
        get("example", ""),
    )


class Knowledge:
    """`graphs` begins with the project's own. An edge with an undeclared end is left out."""

    def __init__(self, graphs: dict[str, model.Graph]) -> None:
        self.graphs = graphs
        self.entries: dict[str, IndexedNode] = {}
        for file, graph in graphs.items():
            for node in graph.nodes.values():
                if node.declared and node.id not in self.entries:
                    self.entries[node.id] = _entry(file, node)

    @cached_property
    def links(self) -> list[Link]:
        edges = (edge for graph in self.graphs.values() for edge in graph.edges)
        return list(dict.fromkeys(link_of(e) for e in edges if e.tail in self.entries and e.head in self.entries))

    def entry(self, id: str) -> IndexedNode:
        if id not in self.entries:
            message = f"the graph has no node {show(id)}{did_you_mean(id, self.entries)}"
            raise Setup("unknown_node", message, "`maestroctl knowledge search WORD` finds nodes by their words.")
        return self.entries[id]

    def node(self, id: str) -> model.Node:
        return self.graphs[self.entries[id].file].nodes[id]

    @cached_property
    def _replaced_by(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for tail, relation, head, _ in self.links:
            if relation in ("supersedes", "superseded_by") and tail != head:
                old, new = (head, tail) if relation == "supersedes" else (tail, head)
                found.setdefault(old, []).append(new)
        return found

    def successors(self, id: str) -> list[str]:
        """What to use in place of a retired node. A successor that is retired too is passed over for its own."""
        if self.entries[id].status not in RETIRED or id not in self._replaced_by:
            return []
        reached = [id]
        for old in reached:
            if self.entries[old].status in RETIRED and len(reached) < _MAX_SUCCESSION:
                newer = dict.fromkeys(self._replaced_by.get(old, [])[:_MAX_SUCCESSION])
                reached += [new for new in newer if new not in reached]
        living = [new for new in reached if self.entries[new].status not in RETIRED]
        return (living or reached[1:][-1:])[:MAX_SUCCESSORS]
