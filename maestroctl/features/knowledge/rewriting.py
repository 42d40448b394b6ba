"""Changes to a DOT text that leave the rest of it as it was: comments, layout and line ends."""

from __future__ import annotations

import re

from maestroctl.features.knowledge.vocabulary import ENUMS
from maestroctl.syntax.dot import quoted, word
from maestroctl.syntax.dot.model import Graph, Node

_LINE_END = re.compile(r"\r\n|\n|\r")
_WIDTH = 100


def statement(subject: str, attributes: dict[str, str]) -> list[str]:
    """The lines of a DOT statement. The description has one of its own, where all would not fit in one."""
    pairs = {name: f"{name}={word(text) if name in ENUMS else quoted(text)}" for name, text in attributes.items()}
    description = [pairs.pop("description")] if "description" in pairs else []
    whole = f"{subject} [{', '.join([*pairs.values(), *description])}];"
    if len(whole) <= _WIDTH or not (pairs and description):
        return [whole]
    return [f"{subject} [{', '.join(pairs.values())},", f"  {description[0]}];"]


def appended(graph: Graph, lines: list[str]) -> str:
    """The text, with these lines last in its graph."""
    text = graph.tokens.text
    first_end = _LINE_END.search(text)
    end = first_end[0] if first_end else "\n"
    block = "".join(f"{_indent(graph)}{line}\n" for line in lines).replace("\n", end)
    if graph.closing is None:
        gap = end if text.lstrip("\ufeff") and not text.endswith(("\n", "\r")) else ""
        return f"{text}{gap}digraph knowledge {{{end}{block}}}{end}"
    at = graph.tokens.start(graph.closing)
    line_start = len(text[:at].rstrip(" \t"))
    if text[line_start - 1] in "\r\n":
        return text[:line_start] + block + text[line_start:]
    return text[:at] + end + block + text[at:]


def _indent(graph: Graph) -> str:
    """That of the graph's first statement."""
    tokens = graph.tokens
    before = tokens.text[: tokens.start(tokens.words.index("{") + 1)] if graph.closing else ""
    blank = before[len(before.rstrip(" \t")) :]
    return blank if blank and before[: -len(blank)].endswith(("\n", "\r")) else "  "


def with_status(graph: Graph, node: Node, status: str) -> str:
    """A status that other nodes share, as a default or in one statement, is overridden and not changed."""
    tokens, text = graph.tokens, graph.tokens.text
    place = node.places.get("status", 0)
    if any(first < place < last for first, last in node.lists):
        last = place
        while tokens.words[last + 1] == "+":
            last += 2
        spelt = quoted(status) if tokens.words[place].startswith('"') else status
        return text[: tokens.start(place)] + spelt + text[tokens.end(last) :]
    if node.lists and node.lists[-1][0] > place:
        before = node.lists[-1][1] - 1
        gap = {"[": "", ",": " ", ";": " "}.get(tokens.words[before], ", ")
        return f"{text[: tokens.end(before)]}{gap}status={status}{text[tokens.end(before) :]}"
    return appended(graph, statement(word(node.id), {"status": status}))
