"""Read the queue of questions that an agent wrote. If it is invalid, Unusable names the place."""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.core.run.state import Inquiry
from maestroctl.core.workflow.model import MAX_QUESTIONS
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import show

MAX_ID = 128
_AUDIT = ("unresolved", "contradictions")


class Queue(NamedTuple):
    questions: list[Inquiry]
    settled: list[dict[str, str]]  # `topic`, `title`, `decision`, `source`


def parse(text: str) -> Queue:
    try:
        queue = _object(jsontext.decode(text), "it")
    except ValueError as error:
        raise Unusable(f"it is not JSON: {error}") from None
    if queue.get("schema_version") not in (1, 2) or queue["schema_version"] is True:
        raise Unusable(f"`schema_version` must be 1 or 2, not {show(queue.get('schema_version'))}")
    if not isinstance(queue.get("questions"), list) or len(queue["questions"]) > MAX_QUESTIONS:
        raise Unusable(f"`questions` must be a list of at most {MAX_QUESTIONS}")
    questions = [_question(item, where) for where, item in _items(queue, "questions", "")]
    names = [question.section for question in questions]
    for name in names:
        if names.count(name) > 1:
            raise Unusable(f"two questions have the id {show(name)}")
    audit = _object(queue.get("audit") or {}, "`audit`")
    for key in _AUDIT:
        if _items(audit, key, "audit.") and not questions:
            raise Unusable(f"there are no questions, yet `audit.{key}` lists {show(audit[key], 200)}")
    return Queue(questions, [_settled(item, where) for where, item in _items(queue, "settled", "")])


def _question(item: Json, where: str) -> Inquiry:
    item = _object(item, f"`{where}`")
    name = _text({"id": str(item["id"])} if type(item.get("id")) is int else item, "id", where)
    if len(name) > MAX_ID or not name.isprintable():
        raise Unusable(f"`{where}.id` must be one line of at most {MAX_ID} characters")
    if item.get("kind") not in (None, "decision", "direction"):
        raise Unusable(f"`{where}.kind` must be `decision` or `direction`, not {show(item['kind'])}")
    return Inquiry(
        section=name,
        title=_text(item, "title", where),
        kind=item.get("kind") or "decision",
        prompt=_text(item, "question", where),
        why=_text(item, "why", where),
        proposal=_optional(item, "proposal", where),
        alternatives=[_alternative(other, at) for at, other in _items(item, "alternatives", where + ".")],
        must_resolve=[_filled(fact, at) for at, fact in _items(item, "must_resolve", where + ".")],
        topic=_optional(item, "topic", where),
        follow_up_of=_optional(item, "follow_up_of", where),
    )


def _alternative(item: Json, where: str) -> dict[str, str]:
    item = _object(item, f"`{where}`")
    return {"label": _text(item, "label", where), "tradeoff": _optional(item, "tradeoff", where) or ""}


def _settled(item: Json, where: str) -> dict[str, str]:
    return {key: _text(_object(item, f"`{where}`"), key, where) for key in ("topic", "title", "decision", "source")}


def _object(value: Json, what: str) -> dict[str, Json]:
    if not isinstance(value, dict):
        raise Unusable(f"{what} must be an object, not {show(value)}")
    return value


def _items(holder: dict[str, Json], key: str, above: str) -> list[tuple[str, Json]]:
    items = [] if holder.get(key) is None else holder[key]
    if not isinstance(items, list):
        raise Unusable(f"`{above}{key}` must be a list, not {show(items)}")
    return [(f"{above}{key}[{position}]", item) for position, item in enumerate(items)]


def _filled(value: Json, where: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Unusable(f"`{where}` is missing" if value is None else f"`{where}` must be text, not {show(value)}")
    return value.strip()


def _text(holder: dict[str, Json], key: str, where: str) -> str:
    return _filled(holder.get(key), f"{where}.{key}")


def _optional(holder: dict[str, Json], key: str, where: str) -> str | None:
    value = holder.get(key)
    return None if value is None or (isinstance(value, str) and not value.strip()) else _text(holder, key, where)
