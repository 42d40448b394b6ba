"""Shorter forms of a conversation. In each, a call that is kept has its result.

An exchange is one reply of the model's, with the results of its calls. Sizes are bytes of JSON.
"""

from __future__ import annotations

import json
from typing import Dict, List

from maestroctl.headless.chat import arguments
from maestroctl.headless.chat.reply import THOUGHTS
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import as_text, dig, map_texts
from maestroctl.system import redaction

Messages = List[Dict[str, Json]]

_LEAST = 150  # characters of each end of a text that is cut
_CUT = "\n[The middle is left out to fit the context.]\n"
_DROPPED = "[My earlier replies and calls are left out to fit the context. What they did still stands.]\n"
_REFUSED = "[Left out, since the service refused the conversation. The call may have run.]"


def size(value: Json) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def size_of_exchanges(messages: Messages) -> int:
    return sum(size(message) for message in messages if message["role"] != "user")


def shortened(messages: Messages, goal: float) -> Messages:
    """The conversation with exchanges of `goal` bytes at most, if that can be. What people said stays whole.

    Old exchanges are cut, oldest first, and then dropped. The latest is cut only if it needs over half of the goal.
    """
    if size_of_exchanges(messages) <= goal:
        return messages
    parts = _parts(without_bound_thoughts(messages))
    *older, latest = exchanges = [part for part in parts if part[0]["role"] != "user"]
    excess = sum(map(size_of_exchanges, older)) - max(goal - size_of_exchanges(latest), goal / 2)
    for exchange in older:
        if excess > 0:
            excess -= _change(exchange, _cut(exchange, _LEAST))
    for exchange in older:
        if excess > 0:
            excess -= _change(exchange, [])
    if not all(older):
        first = next(filter(None, exchanges))
        first[0] = {**first[0], "content": _DROPPED + (first[0]["content"] or "")}
    left, whole = goal - sum(map(size_of_exchanges, older)), list(latest)
    ends = size_of_exchanges(latest) // 2
    while size_of_exchanges(latest) > left and ends > _LEAST:
        ends = max(ends * 3 // 4, _LEAST)
        _change(latest, _cut(whole, ends, spares_notes=False))
    return [message for part in parts for message in part]


def without_bound_thoughts(messages: Messages) -> Messages:
    """Anthropic refuses a model's reasoning once anything before it has changed. Other services insist on theirs."""

    def is_bound(message: Json) -> bool:
        return as_text(dig(message, ["reasoning_details", "0", "format"])).startswith("anthropic")

    return [_without_thoughts(message) if is_bound(message) else message for message in messages]


def without_the_refused(messages: Messages) -> Messages:
    """The conversation less what is new in it: the latest calls' contents, or else what people have said since."""
    before, latest, unanswered = _around_the_latest(messages)
    if all(result["content"] == _REFUSED for result in latest[1:]):
        return before + latest
    calls = [_with_arguments(call, {}) for call in latest[0]["tool_calls"]]
    results = [{**result, "content": _REFUSED} for result in latest[1:]]
    return [*before, {"role": "assistant", "content": None, "tool_calls": calls}, *results, *unanswered]


def without_the_excess(messages: Messages) -> Messages:
    """The conversation less the greatest of what shortening spares, and less what people have said since the reply.

    That is those messages alone, or the latest exchange, or the older half of people's messages after the first.
    """
    before, latest, unanswered = _around_the_latest(messages)
    places = [place for place, message in enumerate(before) if message["role"] == "user"][1:]
    of_people, of_latest = sum(size(before[place]) for place in places), size_of_exchanges(shortened(latest, 0))
    if size(unanswered) >= max(of_people, of_latest):
        return before + latest
    if of_latest > of_people:
        return before
    return [*before[: places[0]], *before[places[(len(places) - 1) // 2] + 1 :], *latest]


def _around_the_latest(messages: Messages) -> tuple[Messages, Messages, Messages]:
    """What comes before the latest exchange, that exchange, and what follows it. All are without reasoning."""
    messages = [_without_thoughts(message) for message in messages]
    start = max((place for place, message in enumerate(messages) if message["role"] == "assistant"), default=0)
    end = max((place + 1 for place, message in enumerate(messages) if message["role"] != "user"), default=0)
    return messages[:start], messages[start:end], messages[end:]


def _without_thoughts(message: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in message.items() if key not in THOUGHTS}


def _parts(messages: Messages) -> list[Messages]:
    """Each exchange, and each message of a person's."""
    parts: list[Messages] = []
    for message in messages:
        if message["role"] != "tool":
            parts.append([])
        parts[-1].append(message)
    return parts


def _change(exchange: Messages, shorter: Messages) -> int:
    """Shorten one exchange. Returns the bytes that it saves."""
    saved = size_of_exchanges(exchange) - size_of_exchanges(shorter)
    exchange[:] = shorter
    return saved


def _cut(exchange: Messages, ends: int, spares_notes: bool = True) -> Messages:
    """The exchange with only the ends of its long texts. The model's own words and `think` are its notes."""
    reply, *results = exchange
    if not spares_notes:
        reply = {**reply, "content": _ends_of(reply["content"], ends)}
    calls = []
    for call in reply.get("tool_calls", []):
        if spares_notes and call["function"]["name"] == "think":
            calls.append(call)
        else:
            given = json.loads(arguments.fit_to_send(call["function"]["arguments"]))
            calls.append(_with_arguments(call, _ends_of(given, ends)))
    if calls:
        reply = {**reply, "tool_calls": calls}
    return [reply, *({**result, "content": _ends_of(result["content"], ends)} for result in results)]


def _with_arguments(call: Json, given: Json) -> Json:
    return {**call, "function": {**call["function"], "arguments": jsontext.encode(given)}}


def _ends_of(value: Json, ends: int) -> Json:
    def cut(whole: str) -> str:
        text = redaction.redact(whole)  # first, since a secret that was cut in two could not be hidden
        return text if len(text) <= 2 * ends + len(_CUT) else text[:ends] + _CUT + text[-ends:]

    return map_texts(value, cut)
