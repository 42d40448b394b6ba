"""The `knowledge` verbs that read or edit the graph itself. Those that need only its index are in `retrieval`."""

from __future__ import annotations

import os
import re

from maestroctl.core.workflow.findings import Finding
from maestroctl.errors import Usage, did_you_mean
from maestroctl.features.knowledge import changes, checks, edits, graph
from maestroctl.features.knowledge import debt as debts
from maestroctl.features.knowledge.graph import Link
from maestroctl.features.knowledge.sources import GRAPH, NoGraph
from maestroctl.features.knowledge.vocabulary import FIELDS, RELATIONS
from maestroctl.record import Json
from maestroctl.syntax.dot.tokens import with_plain_line_ends
from maestroctl.syntax.values import show
from maestroctl.system.project.library import Library
from maestroctl.verbs.check import reporting
from maestroctl.verbs.context import Context
from maestroctl.verbs.knowledge import (
    KnowledgeAdd,
    KnowledgeDebt,
    KnowledgeDeprecate,
    KnowledgeDiff,
    KnowledgeInit,
    KnowledgeReplace,
    KnowledgeShow,
    KnowledgeValidate,
)

MAX_TEXT = 2000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def validate(context: Context, verb: KnowledgeValidate) -> dict[str, Json]:
    library = Library(context.project)
    file = context.project.relative(os.path.abspath(verb.file)) if verb.file else GRAPH
    counts = {"nodes": 0, "edges": 0}
    try:
        knowledge = graph.load(library) if file == GRAPH else _alone(library, file)
    except NoGraph:
        findings = {Finding(file, 1, 1, "error", "there is no such file", "file")}
    except graph.Unreadable as fault:
        findings = {Finding(fault.file, fault.line, fault.column, "error", fault.cause, fault.rule)}
    else:
        dot = knowledge.graphs[file]
        counts = {"nodes": sum(node.declared for node in dot.nodes.values()), "edges": len(dot.edges)}
        findings = {
            Finding(file, *dot.tokens.position(fault.place), level, fault.message, fault.rule)
            for level, check in (("error", checks.errors), ("warning", checks.warnings))
            for fault in check(knowledge, file)
        }
    return reporting.report(context, verb, sorted(findings), counts, "invalid_graph")


def _alone(library: Library, file: str) -> graph.Knowledge:
    if (found := graph.read(library, file)) is None:
        raise NoGraph
    return graph.Knowledge({file: found})


def show_(context: Context, verb: KnowledgeShow) -> dict[str, Json]:
    return {"ok": True, **described(graph.load(Library(context.project)), verb.node)}


def described(knowledge: graph.Knowledge, id: str) -> dict[str, Json]:
    entry, node = knowledge.entry(id), knowledge.node(id)
    return {
        "id": entry.id,
        "file": entry.file,
        "line": knowledge.graphs[entry.file].tokens.position(node.place)[0],
        "attributes": graph.meaning(node),
        "successors": knowledge.successors(entry.id),
        "edges": [
            {"from": tail, "to": head, "relation": relation, "note": note}
            for tail, relation, head, note in knowledge.links
            if entry.id in (tail, head)
        ],
    }


def diff(context: Context, verb: KnowledgeDiff) -> dict[str, Json]:
    return {"ok": True, **changes.since(context.project, verb.ref)}


def debt(context: Context, verb: KnowledgeDebt) -> dict[str, Json]:
    knowledge = graph.load(Library(context.project))
    return {"ok": True, "retired": debts.retired(knowledge), "missing": debts.missing_paths(context.project, knowledge)}


def init(context: Context, verb: KnowledgeInit) -> dict[str, Json]:
    is_new = edits.start(context.project)
    return _reply(is_new, f"Wrote {GRAPH}. Make it your own, and commit it.", "it is there already")


def add(context: Context, verb: KnowledgeAdd) -> dict[str, Json]:
    id, note = verb.node, _text("--note", verb.note)
    if not id or id != _text("the id", id) or not id.isprintable():
        raise Usage("usage", f"{show(id)} is no id", "Give one line, with no space around it.")
    given = {name: ",".join(verb.tag) if name == "tag" else getattr(verb, name) for name in FIELDS}
    attributes = {name: text for name, value in given.items() if (text := _text(f"--{name}", value))}
    links = [Link(id, relation, other, note) for relation, other in _edges("--to", verb.to)]
    links += [Link(other, relation, id, note) for relation, other in _edges("--from", verb.from_)]
    if note and not links:
        raise Usage("usage", "--note goes on an edge", "Give --to or --from as well.")
    with edits.editing(context.project) as draft:
        what = f"edges of {show(id)}" if id in draft.knowledge.entries else show(id)
        draft.add_node(id, attributes)
        draft.add_links(links)
    return _reply(draft.changed, f"Added {what} to {GRAPH}.", "it has all that already")


def deprecate(context: Context, verb: KnowledgeDeprecate) -> dict[str, Json]:
    note = _text("--note", verb.note)
    if note and verb.by is None:
        raise Usage("usage", "--note goes on the edge to the successor", "Give --by as well.")
    with edits.editing(context.project) as draft:
        draft.deprecate(verb.node, verb.by, note)
    return _reply(draft.changed, f"Deprecated {show(verb.node)} in {GRAPH}.", "it says so already")


def replace(context: Context, verb: KnowledgeReplace) -> dict[str, Json]:
    return {"ok": True, "file": GRAPH, **edits.take_copy(context.project, verb.file, verb.original, verb.dry_run)}


def _reply(changed: bool, done: str, why_not: str) -> dict[str, Json]:
    message = done if changed else f"Left {GRAPH} as it is: {why_not}."
    return {"ok": True, "file": GRAPH, "changed": changed, "message": message}


def _text(name: str, value: str | None) -> str:
    text = with_plain_line_ends(value or "").strip()
    if len(text) > MAX_TEXT:
        raise Usage("limit", f"{name} is over the limit of {MAX_TEXT:,} characters", "Shorten it.")
    if _CONTROL.search(text):
        raise Usage("bad_text", f"{name} holds a control character", "Remove it.")
    return text


def _edges(flag: str, given: list[str]) -> list[tuple[str, str]]:
    pairs = [(relation, other) for relation, _, other in (each.partition("=") for each in given)]
    for each, (relation, other) in zip(given, pairs):
        if relation not in RELATIONS or not other:
            advice = did_you_mean(relation, RELATIONS) if other else ""
            message = f"{flag} takes RELATION=NODE, not {show(each)}{advice}"
            raise Usage("usage", message, f"The relations are: {', '.join(RELATIONS)}.")
    return pairs
