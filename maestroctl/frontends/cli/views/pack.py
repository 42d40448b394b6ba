"""A knowledge pack, as Markdown or as a graph of its own."""

from __future__ import annotations

from maestroctl.features.knowledge import markdown
from maestroctl.frontends.cli.terminal import printable
from maestroctl.record import Json
from maestroctl.syntax.dot import quoted, word


def as_markdown(pack: Json) -> str:
    return markdown.render(pack) or "Nothing in the knowledge graph applies."


def as_dot(pack: Json) -> str:
    nodes = [f"  {_id(node['id'])} [{_attributes(node, 'id', 'successors', 'file')}];" for node in pack["nodes"]]
    edges = [f"  {_id(e['from'])} -> {_id(e['to'])} [{_attributes(e, 'from', 'to')}];" for e in pack["edges"]]
    return "\n".join(["digraph pack {", *nodes, *edges, "}"])


def _id(text: str) -> str:
    return word(_shown(text))


def _attributes(part: Json, *but: str) -> str:
    return ", ".join(f"{name}={quoted(_shown(text))}" for name, text in part.items() if text and name not in but)


def _shown(text: str) -> str:
    return "\n".join("\t".join(map(printable, row.split("\t"))) for row in text.split("\n"))
