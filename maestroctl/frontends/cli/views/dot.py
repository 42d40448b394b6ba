"""A graph in Graphviz's DOT language. Nodes are named by their step paths."""

from __future__ import annotations

from maestroctl.frontends.cli.views.drawing import CLUSTER, INK, LOOKS, MISHAP_COLOURS, Arrow, Box, Cluster, Drawing
from maestroctl.record import Json

_DEFAULTS = [
    "graph [newrank=true, nodesep=0.4, ranksep=0.35, pad=0.2];",  # the old ranking puts clusters above the start
    f'node [fontname="Helvetica", fontsize=12, fontcolor="{INK}"];',
    f'edge [fontname="Helvetica", fontsize=10, color="{LOOKS["plain"].line}", arrowsize=0.8];',
]
_CLUSTER = f'style="rounded,filled", fillcolor="{CLUSTER.fill}", color="{CLUSTER.line}", margin=12'
_SHAPES = {
    "agent": "shape=box",
    "script": "shape=box",
    "gate": "shape=hexagon, margin=0.03",
    "parallel": "shape=trapezium, margin=0.03",
    "subworkflow": "shape=box, peripheries=2",
    "start": "shape=oval",
    "exit": "shape=oval, fontsize=10, height=0.3, margin=0.03",
    "end": "shape=doublecircle, margin=0.03",
    "abort": "shape=octagon, margin=0.03",
}
_STROKES = {"on_fail": "dashed", "on_timeout": "dashed", "on_exhausted": "dotted, penwidth=2"}
# Graphviz reads HTML entities in every label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_MAX_STRING = 8000  # older versions cannot scan one of 16 KB


def source(graph: Json) -> str:
    drawing = Drawing(graph)
    parts = ["  " * depth + _part(part, number) for number, (depth, part) in enumerate(drawing.walk())]
    arrows = [f"  {_arrow(arrow)}" for arrow in drawing.arrows]
    return "\n".join(["digraph workflow {", *(f"  {line}" for line in _DEFAULTS), *parts, *arrows, "}"])


def _part(part: Box | Cluster | None, number: int) -> str:
    if part is None:
        return "}"
    if isinstance(part, Box):
        shape = _SHAPES.get(part.shape, "shape=parallelogram")  # of a type with its own moves
        return f"{_name(part.id)} [label={_label(part.lines)}, {shape}, {_paint(part)}];"
    return f"subgraph cluster_{number} {{ graph [{_CLUSTER}];"


def _paint(box: Box) -> str:
    look = LOOKS[box.look]
    style = "filled" + (",rounded" if box.shape == "agent" else "") + (",dashed" if look.dashed else "")
    return f'style="{style}", fillcolor="{look.fill}", color="{look.line}", penwidth={look.width}'


def _arrow(arrow: Arrow) -> str:
    settings = [f"label={_label(arrow.lines)}"] if arrow.lines else []
    if colour := MISHAP_COLOURS.get(arrow.kind):
        settings.append(f'style={_STROKES[arrow.kind]}, color="{colour}", fontcolor="{colour}"')
    listed = f" [{', '.join(settings)}]" if settings else ""
    return f"{_name(arrow.tail)} -> {_name(arrow.head)}{listed};"


def _name(path: str) -> str:
    return " + ".join(f'"{path[at : at + _MAX_STRING]}"' for at in range(0, len(path), _MAX_STRING))


def _label(lines: list[str]) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
