"""A pack as Markdown for a prompt. A node is one list item of bounded length, in which the graph's text stays text."""

from __future__ import annotations

from maestroctl.features.knowledge.vocabulary import PRIORITIES, RETIRED
from maestroctl.record import Json
from maestroctl.syntax.values import clip

_MAX_EDGES = 4  # shown for one node
_BINDING = {"must_not_use": 0, "must_follow": 1}  # shown first
_SECTIONS = ("Rules", "Patterns", "Parts of the system", "Planned, and not built yet", "Retired: do not build on these")
_MARKUP = {ord(mark): f"\\{mark}" for mark in "\\`*[<~"}


def render(pack: dict[str, Json]) -> str:
    edges: dict[str, list[Json]] = {}
    for edge in pack["edges"]:
        edges.setdefault(edge["from"], []).append(edge)
    sections: dict[str, list[str]] = {title: [] for title in _SECTIONS}
    for node in sorted(pack["nodes"], key=_urgency):
        sections[_section(node)].append(_item(node, edges.get(node["id"], [])))
    if left_out := pack["critical_rules_left_out"]:
        sections["Rules"].append(f"- {left_out:,} more critical rules did not fit. Read them in the knowledge graph.")
    return "\n\n".join(f"### {title}\n\n" + "\n".join(items) for title, items in sections.items() if items)


def _urgency(node: Json) -> int:
    is_ranked = node.get("type") == "rule" and node.get("priority") in PRIORITIES
    return PRIORITIES.index(node["priority"]) if is_ranked else len(PRIORITIES)


def _section(node: Json) -> str:
    if node["status"] != "current":
        return _SECTIONS[4 if node["status"] in RETIRED else 3]
    return _SECTIONS[{"rule": 0, "pattern": 1}.get(node.get("type"), 2)]


def _item(node: Json, edges: list[Json]) -> str:
    kind = node.get("priority") if node.get("type") in ("rule", "pattern") else node.get("type")
    marks = [] if node["status"] == "current" else [node["status"].upper()]
    if kind:
        marks.append(_text(kind, 20))
    description = _text(node.get("description", ""), 1000 if node.get("type") == "rule" else 400)
    parts = [
        f"- {_code(node['id'], 80)}" + (f" ({', '.join(marks)})" if marks else "") + ":",
        description + ("." if description[-1:].isalnum() else ""),
        f"Use {' or '.join(_code(id, 80) for id in node['successors'])} instead." if "successors" in node else "",
        f"In {_code(node['path'], 120)}." if "path" in node else "",
        f"Example: {_code(node['example'], 200)}." if "example" in node else "",
        _relations(edges),
        f"[{_text(node['reason'], 120)}]" if node["reason"] != "critical rule" else "[always applies]",
    ]
    return " ".join(filter(None, parts))


def _relations(edges: list[Json]) -> str:
    telling = [edge for edge in edges if edge["relation"] != "superseded_by" or edge["note"]]
    telling.sort(key=lambda edge: (_BINDING.get(edge["relation"], len(_BINDING)), not edge["note"]))
    by_relation: dict[str, list[str]] = {}
    for edge in telling[:_MAX_EDGES]:
        note = f" ({_text(edge['note'], 100)})" if edge["note"] else ""
        by_relation.setdefault(edge["relation"] or "linked to", []).append(_code(edge["to"], 80) + note)
    said = "; ".join(f"{_text(name.replace('_', ' '), 30)} {', '.join(ends)}" for name, ends in by_relation.items())
    return said and f"{said[0].upper()}{said[1:]}."


def _line(text: str, width: int) -> str:
    line = " ".join(text[: width * 4].split())
    if not line.isprintable():
        line = "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in line)
    return clip(line, width)


def _text(text: str, width: int) -> str:
    """An underscore within a word is no emphasis, and `&` alone is no entity."""
    words = _line(text, width).translate(_MARKUP).split(" ")
    return " ".join(_inert(word) if "_" in word or "&" in word else word for word in words)


def _inert(word: str) -> str:
    if not all(before[-1:].isalnum() for before in word.split("_")[:-1]):
        word = word.replace("_", "\\_")
    return word.replace("&", "\\&") if ";" in word else word


def _code(text: str, width: int) -> str:
    line, fence = _line(text, width) or " ", "`"
    while fence in line:
        fence += "`"
    return f"`{line}`" if fence == "`" else f"{fence} {line} {fence}"
