"""`knowledge init`, `add`, `deprecate` and `replace`."""

from __future__ import annotations

import re

from maestroctl.errors import Usage, did_you_mean
from maestroctl.features.knowledge import edits
from maestroctl.features.knowledge.graph import Link
from maestroctl.features.knowledge.sources import GRAPH
from maestroctl.features.knowledge.vocabulary import FIELDS, RELATIONS
from maestroctl.record import Json
from maestroctl.syntax.dot.tokens import with_plain_line_ends
from maestroctl.syntax.values import show
from maestroctl.verbs.context import Context
from maestroctl.verbs.knowledge import KnowledgeAdd, KnowledgeDeprecate, KnowledgeInit, KnowledgeReplace

MAX_TEXT = 2000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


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
