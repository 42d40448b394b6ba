"""What a picture of a graph shows, whichever language it is written in.

An opened step is a cluster. The run enters it at the step's own box, and leaves from a box that stands for the `end`
of each sequence inside. An `abort` stays in its sequence, since that is all that it fails. A workflow's clean-ups begin
at a box of their own, `finally`, since it can end anywhere.
"""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from maestroctl.core.workflow.model import ABORT, END
from maestroctl.frontends.cli.terminal import printable
from maestroctl.record import Json
from maestroctl.syntax.values import clip

MAX_LABEL = 300
START = "(start)"  # no step has such a path
INK = "#1f2328"


class Look(NamedTuple):
    fill: str
    line: str
    width: int = 1
    dashed: bool = False


CLUSTER = Look("#f6f8fa", "#afb8c1")
LOOKS = {
    "plain": Look("#ffffff", "#57606a"),
    "terminal": Look("#eaeef2", "#57606a"),
    "abort": Look("#ffffff", "#cf222e"),
    "pending": Look("#ffffff", "#8c959f", dashed=True),
    "running": Look("#cfe8ff", "#0969da", 3),
    "waiting": Look("#fff1b8", "#9a6700", 3),
    "done": Look("#d2f4d9", "#1a7f37"),
    "failed": Look("#ffd8d3", "#cf222e", 3),
    "skipped": Look("#eaeef2", "#57606a", dashed=True),
    "cancelled": Look("#eadcff", "#8250df", dashed=True),
}
MISHAP_COLOURS = {"on_fail": "#cf222e", "on_timeout": "#cf222e", "on_exhausted": "#bc4c00"}
_MISHAP_WORDS = {"on_fail": "on fail", "on_timeout": "on timeout", "on_exhausted": "out of visits"}


class Box(NamedTuple):
    id: str
    shape: str  # a node's type, or start, end, abort or exit
    lines: list[str]
    look: str


class Cluster(NamedTuple):
    """A frame around a container's steps.

    It has no title, which arrows would cross. The arrow that enters it has one.
    """

    parts: list[Box | Cluster]


class Arrow(NamedTuple):
    tail: str
    head: str
    kind: str
    lines: list[str]


class Drawing:
    def __init__(self, graph: Json) -> None:
        title = _lines(graph["name"]) + ([f"run {graph['slug']}: {graph['status']}"] if "slug" in graph else [])
        self.parts: list[Box | Cluster] = [Box(START, "start", title, "terminal")]
        self.arrows = [Arrow(START, graph["start"], "enter", [])]
        self._sequences = {"": self.parts}  # by path
        self._ends: dict[str, str] = {}  # the box that each inner `end` is drawn as
        self._cleaned: set[str] = set()  # the sequences that have their `finally` box
        self._exits: dict[str, str] = {}  # by opened step
        groups: dict[str, list[Json]] = {}
        for group in graph["groups"]:
            groups.setdefault(group["step"], []).append(group)
        for node in graph["nodes"]:
            part = self._opened(node, groups[node["id"]]) if node["id"] in groups else _box(node)
            if node.get("finally"):
                self._lead_to_cleanups(node)
            self._sequences[node["group"] or ""].append(part)
        self._connect(graph["edges"])

    def _lead_to_cleanups(self, node: Json) -> None:
        sequence = node["group"] or ""
        if sequence not in self._cleaned:
            self._cleaned.add(sequence)
            self._sequences[sequence].append(box := Box(f"{sequence}/(finally)", "start", ["finally"], "terminal"))
            self.arrows.append(Arrow(box.id, node["id"], "enter", []))

    def _opened(self, node: Json, groups: list[Json]) -> Cluster:
        path, is_parallel = node["id"], node["type"] == "parallel"
        exit_ = Box(f"{path}/{END}", "exit", [f"join {node['join']}" if is_parallel else "return"], "terminal")
        cluster = Cluster([_box(node)])
        for group in groups:
            inner = Cluster([]) if is_parallel else cluster
            cluster.parts.extend([inner] if is_parallel else [])
            self._sequences[group["id"]] = inner.parts
            self._ends[f"{group['id']}/{END}"] = exit_.id
            self.arrows.append(Arrow(path, group["start"], "enter", _title(group)))
        cluster.parts.append(exit_)
        self._exits[path] = exit_.id
        return cluster

    def _connect(self, edges: list[Json]) -> None:
        conditional = {edge["from"] for edge in edges if edge["kind"] == "route" and edge["label"]}
        for edge in edges:
            step, kind = edge["from"], edge["kind"]
            tail = step if kind in _MISHAP_WORDS else self._exits.get(step, step)
            words = ": ".join(filter(None, [_MISHAP_WORDS.get(kind), edge["label"]]))
            label = words or ("otherwise" if step in conditional else "")
            self.arrows.append(Arrow(tail, self._ends.get(edge["to"], edge["to"]), kind, _lines(label)))
        for target in dict.fromkeys(edge["to"] for edge in edges if edge["to"] not in self._ends):
            sequence, _, word = target.rpartition("/")
            if word in (END, ABORT):
                self._sequences[sequence].append(Box(target, word, [word], "terminal" if word == END else "abort"))

    def walk(self) -> Iterator[tuple[int, Box | Cluster | None]]:
        """Each part with its depth, and None where a cluster closes."""
        ahead = [iter(self.parts)]
        while ahead:
            part = next(ahead[-1], None)
            if part is None:
                ahead.pop()
            if ahead:
                yield len(ahead), part
            if isinstance(part, Cluster):
                ahead.append(iter(part.parts))


def _box(node: Json) -> Box:
    """A status is spelled out, so that colour is never the only sign of it."""
    lines = _lines(node["label"]) or [node["id"].rpartition("/")[2]]
    if "status" not in node:
        return Box(node["id"], node["type"], lines, "plain")
    status = "waiting" if (node["type"], node["status"]) == ("gate", "running") else node["status"]
    lines.append(f"({status}, {node['visits']} visits)" if node["visits"] > 1 else f"({status})")
    if "items" in node:
        lines.append("items: " + ", ".join(f"{count:,} {word}" for word, count in node["items"].items()))
    return Box(node["id"], node["type"], lines, status)


def _title(group: Json) -> list[str]:
    return _lines(group["label"]) + ([f"({group['status']})"] if "status" in group else [])


def _lines(text: str) -> list[str]:
    """A newline breaks the line. Other controls show as their escapes, and so does what an SVG file cannot hold."""
    text = clip(text.strip(), MAX_LABEL)
    text = re.sub("[\ud800-\udfff\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], text)
    return [printable(line) for line in text.split("\n")] if text else []
