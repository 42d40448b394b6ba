"""How the project's graph differs in meaning from a commit's. Order, comments, quotes and looks are no meaning."""

from __future__ import annotations

from maestroctl.errors import Setup
from maestroctl.features.knowledge import graph
from maestroctl.features.knowledge.sources import GRAPH, NoGraph
from maestroctl.record import Json
from maestroctl.syntax import file_text
from maestroctl.syntax.dot.model import Graph
from maestroctl.syntax.values import show
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library


def since(project: Project, revision: str) -> dict[str, Json]:
    commit = git.commit_of(project.root, revision)
    if commit is None:
        raise Setup("bad_ref", f"git knows no commit {show(revision)} here", "Give a branch, a tag or a commit.")
    old, new = _committed(project, commit), graph.read(Library(project), GRAPH)
    if old is None and new is None:
        raise NoGraph
    old, new = (each or graph.parse(GRAPH, "") for each in (old, new))
    nodes = [{"id": id, **change} for id, change in _differences(_nodes(old), _nodes(new))]
    edges = [
        {"from": tail, "to": head, "relation": relation, **change}
        for (tail, relation, head), change in _differences(_edges(old), _edges(new))
    ]
    return {"commit": commit, "changed": bool(nodes or edges), "nodes": nodes, "edges": edges}


def _committed(project: Project, commit: str) -> Graph | None:
    data, name = git.file_at(project.root, commit, GRAPH), f"{commit[:12]}:{GRAPH}"
    try:
        return None if data is None else graph.parse(name, file_text(data))
    except ValueError as error:
        raise graph.Unreadable(name, 1, 1, str(error), "file") from None


def _nodes(dot: Graph) -> dict[str, dict[str, str]]:
    return {node.id: graph.meaning(node) for node in dot.nodes.values() if node.declared}


def _edges(dot: Graph) -> dict[tuple[str, str, str], dict[str, str]]:
    found: dict[tuple[str, str, str], dict[str, str]] = {}
    for edge in dot.edges:
        tail, relation, head, _ = graph.link_of(edge)
        key = (head, "superseded_by", tail) if relation == "supersedes" else (tail, relation, head)
        found.setdefault(key, {}).update(graph.meaning(edge))
        found[key].pop("relation", None)
    return found


def _differences(old: dict[Json, dict[str, str]], new: dict[Json, dict[str, str]]) -> list[tuple[Json, Json]]:
    found = []
    for key in sorted({*old, *new}):
        before, after = old.get(key, {}), new.get(key, {})
        differing = [name for name in {**before, **after} if before.get(name) != after.get(name)]
        change = "added" if key not in old else "removed" if key not in new else "changed"
        if differing or change != "changed":
            attributes = {name: {"old": before.get(name), "new": after.get(name)} for name in differing}
            found.append((key, {"change": change, "attributes": attributes}))
    return found
