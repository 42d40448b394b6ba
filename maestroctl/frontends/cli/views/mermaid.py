"""A graph as a Mermaid flowchart. Nodes are numbered, since many a step's id is a keyword or an arrow there."""

from __future__ import annotations

import re
from typing import Iterator

from maestroctl.frontends.cli.views.drawing import CLUSTER, INK, LOOKS, MISHAP_COLOURS, Arrow, Box, Cluster, Drawing
from maestroctl.record import Json

_SHAPES = {
    "agent": ("([", "])"),
    "script": ("[", "]"),
    "gate": ("{{", "}}"),
    "parallel": ("[/", "\\]"),
    "subworkflow": ("[[", "]]"),
    "start": ("(", ")"),
    "exit": ("(", ")"),
    "end": ("(((", ")))"),
    "abort": ("((", "))"),
}
_STROKES = {
    "on_fail": "stroke-width:1.5px,stroke-dasharray:7 4",
    "on_timeout": "stroke-width:1.5px,stroke-dasharray:7 4",
    "on_exhausted": "stroke-width:2px,stroke-dasharray:2 4",
}
# Quotes do not keep a label from being read as Markdown, HTML or a statement. These are written as entities.
_MEANINGFUL = re.compile(
    r"""
      [^\w .,=(){}$/?!'+-]
    | ^[ =+-] | (?<=\d)[.)](?![^ ])   # a list, a heading or a block of code
    | (?<![^\W_])_ | _(?![^\W_])      # emphasis
    | (?<=www)\.                      # a link
    | (?<=direction)[ ]               # a statement, wherever it stands in a line
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Mermaid finds these even after entities are decoded, so a word joiner splits them: maths, `\n`, an icon, and the two
# marks that it keeps entities in.
_SEAMS = re.compile(r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=:)(?=fa-)|(?<=\ufb02)(?=\xb0)|(?<=\xb6)(?=\xdf)")


def source(graph: Json) -> str:
    drawing = Drawing(graph)
    rows = [(f"n{number}", depth, part) for number, (depth, part) in enumerate(drawing.walk())]
    names = {part.id: name for name, _, part in rows if isinstance(part, Box)}
    parts = ["  " * depth + _part(name, part) for name, depth, part in rows]
    classes = _classes({name: getattr(part, "look", "cluster") for name, _, part in rows if part})
    rest = [*(_arrow(arrow, names) for arrow in drawing.arrows), *_link_styles(drawing.arrows), *classes]
    return "\n".join(["flowchart TD", *parts, *(f"  {line}" for line in rest)])


def _part(name: str, part: Box | Cluster | None) -> str:
    if part is None:
        return "end"
    if isinstance(part, Box):
        return name + _label(part.lines).join(_SHAPES.get(part.shape, ("[/", "/]")))  # of a type with its own moves
    return f'subgraph {name} [" "]'


def _arrow(arrow: Arrow, names: dict[str, str]) -> str:
    link = "-.->" if arrow.kind in _STROKES else "-->"
    label = f"|{_label(arrow.lines)}|" if arrow.lines else ""
    return f"{names[arrow.tail]} {link}{label} {names[arrow.head]}"


def _link_styles(arrows: list[Arrow]) -> Iterator[str]:
    for kind, stroke in _STROKES.items():
        if numbers := [str(number) for number, arrow in enumerate(arrows) if arrow.kind == kind]:
            yield f"linkStyle {','.join(numbers)} stroke:{MISHAP_COLOURS[kind]},{stroke}"


def _classes(looks: dict[str, str]) -> Iterator[str]:
    for look in dict.fromkeys(looks.values()):
        yield f"classDef is_{look} {_style(look)},color:{INK}"
        yield f"class {','.join(name for name in looks if looks[name] == look)} is_{look}"


def _style(name: str) -> str:
    if name == "cluster":
        return f"fill:{CLUSTER.fill},stroke:{CLUSTER.line}"
    look = LOOKS[name]
    dashes = ",stroke-dasharray:5 3" if look.dashed else ""
    return f"fill:{look.fill},stroke:{look.line},stroke-width:{look.width}px{dashes}"


def _label(lines: list[str]) -> str:
    return '"' + "<br>".join(map(_escaped, lines)) + '"'


def _escaped(text: str) -> str:
    return _MEANINGFUL.sub(lambda match: f"#{ord(match[0])};", _SEAMS.sub("\u2060", text))
