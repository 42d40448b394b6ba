"""The calls of the Knowledge view. However large the graph is, an answer holds a bounded part of it."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from typing import Iterable

from maestroctl.errors import Usage, closest
from maestroctl.features.knowledge import checks, graph, markdown, pack
from maestroctl.features.knowledge.graph import IndexedNode, Link
from maestroctl.features.knowledge.index import open_index
from maestroctl.features.knowledge.ranking import Matches
from maestroctl.features.knowledge.sources import GRAPH, included
from maestroctl.features.knowledge.vocabulary import LEVELS
from maestroctl.frontends.web.calls import Given, call, if_changed, sights
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library
from maestroctl.verbs.context import Context
from maestroctl.verbs.knowledge.handlers import described

MAX_LISTED = 200
MAX_DRAWN = 20
MAX_NEIGHBOURS = 16
MAX_ERRORS = 3
MAX_FOUND = 500  # by the index
_FACETS = ("type", "status")


def _sources(project: Project) -> tuple[object, ...]:
    return tuple(sights(map(project.path, (GRAPH, *included(project)))))


class _Atlas:
    """The graphs, as they were `seen`."""

    def __init__(self, project: Project, seen: object) -> None:
        self.project = project
        self.knowledge = knowledge = graph.load(Library(project))
        self.degree = Counter(end for link in knowledge.links for end in (link.tail, link.head))
        self.busiest = sorted(knowledge.entries.values(), key=lambda entry: (-self.degree[entry.id], entry.id))
        faults = sorted(
            {(file, *fault) for file in knowledge.graphs for fault in checks.errors(knowledge, file, suggestions=0)}
        )
        first = [
            f"{file}:{knowledge.graphs[file].tokens.position(place)[0]}: {message}"
            for file, place, _, message in faults[:MAX_ERRORS]
        ]
        self.errors = {"count": len(faults), "first": first}

    def search(self, query: str) -> list[IndexedNode]:
        """What `knowledge search` finds, and for a word that is still being typed, whatever holds its letters."""
        letters = query.strip().lower()
        if not letters:
            return self.busiest
        with open_index(self.project) as index:
            ranked = [node["id"] for node in pack.search(index, query, None, MAX_FOUND)]
        named = sorted((entry.id for entry in self.busiest if letters in entry.id.lower()), key=len)
        said = [entry.id for entry in self.busiest if letters in entry.description.lower()]
        entries = self.knowledge.entries
        return [entries[id] for id in dict.fromkeys([*named, *ranked, *said]) if id in entries]

    def around(self, id: str) -> dict[str, Json]:
        links = [link for link in self.knowledge.links if id in (link.tail, link.head)]
        ends = {end for link in links for end in (link.tail, link.head)} - {id}
        near = sorted(ends, key=lambda end: (-self.degree[end], end))
        return self.drawing([id, *near], links, 1 + MAX_NEIGHBOURS)

    def drawing(self, ids: list[str], links: Iterable[Link], most: int = MAX_DRAWN) -> dict[str, Json]:
        kept = ids[:most]
        edges = [{"from": a, "to": b, "relation": relation} for a, relation, b, _ in links if a in kept and b in kept]
        return {"nodes": [_brief(self.knowledge.entries[id]) for id in kept], "edges": edges, "of": len(ids)}


_atlas = lru_cache(1)(_Atlas)


def _brief(entry: IndexedNode) -> dict[str, Json]:
    return {"id": entry.id, "type": entry.type, "status": entry.status, "description": clip(entry.description, 200)}


@call("knowledge")
def explore(context: Context, given: Given) -> Json:
    """The nodes that match `query` and have a wanted `type` and `status`. With a `node`, its neighbours are drawn."""
    seen = _sources(context.project)
    return if_changed(given, seen, lambda: _explored(context, _atlas(context.project, seen), given))


def _explored(context: Context, atlas: _Atlas, given: Given) -> dict[str, Json]:
    knowledge, id = atlas.knowledge, given.maybe("node", str)
    wanted = {facet: given.maybe(facet, list) for facet in _FACETS}
    matches = atlas.search(given.maybe("query", str) or "")

    def passing(*facets: str) -> list[IndexedNode]:
        chosen = [(facet, words) for facet in facets if (words := wanted[facet])]
        return [entry for entry in matches if all(getattr(entry, facet) in words for facet, words in chosen)]

    found = passing(*_FACETS)
    node = described(knowledge, id) if id is not None and id in knowledge.entries else None
    if node:
        node.update(_brief(knowledge.entries[node["id"]]), edges=node["edges"][:MAX_LISTED], degree=len(node["edges"]))
    return {
        "size": {"nodes": len(knowledge.entries), "edges": len(knowledge.links)},
        "errors": atlas.errors,
        "validate": context.command("knowledge", "validate"),
        "counts": {
            "type": Counter(entry.type for entry in passing("status")),
            "status": Counter(entry.status for entry in passing("type")),
        },
        "found": len(found),
        "listed": [_brief(entry) for entry in found[:MAX_LISTED]],
        "drawing": atlas.around(node["id"]) if node else atlas.drawing([entry.id for entry in found], knowledge.links),
        "node": node,
        "similar": None if node or id is None else [*filter(None, [closest(id, knowledge.entries)])],
    }


@call("pack")
def pack_(context: Context, given: Given) -> Json:
    """The pack of the story `text`, and as `prompt` what an agent is given."""
    text, level = given.need("text", str), given.maybe("level", str)
    if level not in (None, *LEVELS):
        raise Usage("usage", f"`level` must be {' or '.join(LEVELS)}")

    def answer() -> dict[str, Json]:
        with open_index(context.project) as index:
            found = pack.assemble(index, text, level)
            has_match = bool(Matches(index, text, is_story=True).best())
        faults = {"errors": _atlas(context.project, seen).errors, "validate": context.command("knowledge", "validate")}
        return {**found, **faults, "has_match": has_match, "prompt": markdown.render(found)}

    seen = _sources(context.project)
    return if_changed(given, seen, answer)
