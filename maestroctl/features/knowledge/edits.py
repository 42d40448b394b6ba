"""`init`, `add` and `deprecate`. An edit leaves the rest of the text as it was: comments, layout and line ends.

Each is read back before it is saved, and must bring no new error. Errors that the graph had before do not stop an
edit, since most graphs in use have some.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from contextlib import contextmanager
from typing import Iterator

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import Refused
from maestroctl.features.knowledge import checks, graph
from maestroctl.features.knowledge.graph import Knowledge, Link
from maestroctl.features.knowledge.sources import DEFAULT, GRAPH, included
from maestroctl.features.knowledge.vocabulary import ENUMS, RETIRED
from maestroctl.record import Json
from maestroctl.syntax.dot import quoted, word
from maestroctl.syntax.dot.model import Graph, Node
from maestroctl.syntax.values import show
from maestroctl.system import files, lock
from maestroctl.system.project import Project
from maestroctl.system.project.library import Library

_UNCHANGED = "Nothing was changed."
_LINE_END = re.compile(r"\r\n|\n|\r")
_WIDTH = 100


def alone(project: Project) -> lock.Lock:
    """Held from reading the graph to saving it."""
    busy = "another process is still editing the knowledge graph"
    return lock.wait_for(project.local_for_writing("locks", ".knowledge.lock"), busy)


def start(project: Project) -> bool:
    """Writes the default graph, unless there is one."""
    with alone(project):
        is_new = not os.path.lexists(project.path(GRAPH))
        if is_new:
            files.write_durably(project.path(GRAPH), DEFAULT.encode())
        return is_new


@contextmanager
def editing(project: Project) -> Iterator[Draft]:
    with alone(project):
        draft = Draft(Library(project))
        yield draft
        draft.save()


def replace(project: Project, data: bytes) -> None:
    """The caller is `alone`. Raises Refused."""
    path = os.path.realpath(project.path(GRAPH))
    if path in (os.path.realpath(project.path(file)) for file in included(project) if file != GRAPH):
        raise Refused("included", f"{GRAPH} is a link to an included graph, which is read-only", _UNCHANGED)
    if os.path.exists(path) and not os.stat(path).st_mode & 0o222:
        raise Refused("read_only", f"{GRAPH} is read-only", _UNCHANGED)
    files.rewrite(path, data)


def take_copy(project: Project, file: str, original: str, dry_run: bool) -> dict[str, Json]:
    """Replace the graph with an edited copy, and say what that changes. Raises Refused."""
    with alone(project):
        now, edited, was = (files.read_bytes(project.path(name)) for name in (GRAPH, file, original))
        if edited is None:
            raise Refused("no_copy", f"{file} is missing", _UNCHANGED)
        if now not in (edited, was):
            raise Refused("graph_changed", f"{GRAPH} has changed meanwhile", f"{_UNCHANGED} Edit a new copy of it.")
        before, after = (_as_the_graph(Library(project), name) for name in (GRAPH, file))
        old = {fault.message for fault in checks.errors(before, GRAPH)}
        errors = [fault.message for fault in checks.errors(after, GRAPH) if fault.message not in old]
        if errors and not dry_run:
            raise Refused("invalid_graph", f"this would make the graph invalid: {'; '.join(errors[:5])}", _UNCHANGED)
        if edited != now and not dry_run:
            replace(project, edited)
    added = (entry for entry in after.entries.values() if entry.id not in before.entries)
    return {
        "changed": edited != now,
        "added": [{"id": entry.id, "status": entry.status} for entry in added],
        "removed": [id for id in before.entries if id not in after.entries],
        "errors": errors,
    }


def _as_the_graph(library: Library, file: str) -> Knowledge:
    return Knowledge({GRAPH: graph.read(library, file) or graph.parse(file, ""), **graph.read_included(library)})


class Draft:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._original = self.knowledge = graph.load(library)

    @property
    def changed(self) -> bool:
        return self.knowledge is not self._original

    def add_node(self, id: str, attributes: dict[str, str]) -> None:
        """A node that is there with these very attributes is left alone, so a call can be repeated."""
        if id not in self.knowledge.entries:
            leading: dict[str, str] = {name: attributes[name] for name in ("type", "level") if name in attributes}
            self._append(_statement(word(id), {**leading, "status": "current", **attributes}))
            return
        has = self.knowledge.node(id).attributes
        if other := [name for name, value in attributes.items() if has.get(name) != value]:
            message = f"{self.knowledge.entries[id].file} already has {show(id)}, with another `{other[0]}`"
            raise Refused("node_exists", message, f"{_UNCHANGED} Choose another id, or edit the file.")

    def add_links(self, links: list[Link]) -> None:
        known = {link[:3] for link in self.knowledge.links}
        arrow, lines = self.knowledge.graphs[GRAPH].arrow, []
        for link in dict.fromkeys(link for link in links if link[:3] not in known):
            for end in (link.tail, link.head):
                self.knowledge.entry(end)
            attributes = {"relation": link.relation, **({"note": link.note} if link.note else {})}
            lines += _statement(f"{word(link.tail)} {arrow} {word(link.head)}", attributes)
        if lines:
            self._append(lines)

    def deprecate(self, id: str, successor: str | None, note: str) -> None:
        entry = self.knowledge.entry(id)
        if entry.file != GRAPH:
            message = f"{show(id)} belongs to {entry.file}, which is included and so read-only"
            raise Refused("included", message, f"{_UNCHANGED} Deprecate it in the project that owns it.")
        if successor is not None and (successor == id or self.knowledge.entry(successor).status in RETIRED):
            cause = "itself" if successor == id else f"{show(successor)}, which is retired too"
            raise Refused("bad_successor", f"{show(id)} cannot give way to {cause}", _UNCHANGED)
        node = self.knowledge.node(id)
        if node.attributes.get("status") != "deprecated":
            self._become(_text_with_status(self.knowledge.graphs[GRAPH], node, "deprecated"))
        if successor is not None and (successor, "supersedes", id) not in {link[:3] for link in self.knowledge.links}:
            self.add_links([Link(id, "superseded_by", successor, note)])

    def _append(self, lines: list[str]) -> None:
        self._become(_appended(self.knowledge.graphs[GRAPH], lines))

    def _become(self, text: str) -> None:
        self.knowledge = Knowledge({**self.knowledge.graphs, GRAPH: graph.parse(GRAPH, text)})

    def save(self) -> None:
        if not self.changed:
            return
        data = self.knowledge.graphs[GRAPH].tokens.text.encode()
        faults = self._new_faults()
        if len(data) > MAX_FILE_BYTES:
            faults.append("the file would be over the limit of 8 MB")
        if faults:
            raise Refused("invalid_graph", f"this would make the graph invalid: {'; '.join(faults[:5])}", _UNCHANGED)
        replace(self._library.project, data)

    def _new_faults(self) -> list[str]:
        before, after = (
            Counter(fault.message for fault in set(checks.errors(knowledge, GRAPH, suggestions=0)))
            for knowledge in (self._original, self.knowledge)
        )
        kept = {link[:3] for link in self.knowledge.links}
        lost = (link for link in self._original.links if link[:3] not in kept)
        strictly = [f"a strict graph has only one edge from {show(link.tail)} to {show(link.head)}" for link in lost]
        return [*sorted(after - before), *strictly]


def _statement(subject: str, attributes: dict[str, str]) -> list[str]:
    """The lines of a DOT statement. The description has one of its own, where all would not fit in one."""
    pairs = {name: f"{name}={word(text) if name in ENUMS else quoted(text)}" for name, text in attributes.items()}
    description = [pairs.pop("description")] if "description" in pairs else []
    whole = f"{subject} [{', '.join([*pairs.values(), *description])}];"
    if len(whole) <= _WIDTH or not (pairs and description):
        return [whole]
    return [f"{subject} [{', '.join(pairs.values())},", f"  {description[0]}];"]


def _appended(graph: Graph, lines: list[str]) -> str:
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


def _text_with_status(graph: Graph, node: Node, status: str) -> str:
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
    return _appended(graph, _statement(word(node.id), {"status": status}))
