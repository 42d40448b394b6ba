"""The request for the model's next reply, with a conversation that is kept short enough for it."""

from __future__ import annotations

from typing import Callable, Iterable

from maestroctl.headless.chat import arguments, shortening
from maestroctl.headless.chat.conversation import Conversation
from maestroctl.headless.chat.endpoint import Caller, Refusal, Window
from maestroctl.headless.chat.faults import FORBIDDEN, OVERFLOW
from maestroctl.headless.chat.reply import Reply
from maestroctl.headless.chat.shortening import Messages, shortened, size, size_of_exchanges
from maestroctl.headless.chat.tool import Tool
from maestroctl.headless.driver.contract import Job, WorkerFailed
from maestroctl.record import Json


def next_reply(
    caller: Caller,
    window: Window,
    conversation: Conversation,
    body: Callable[[Messages], dict[str, Json]],
    needs_room: bool,
) -> Reply:
    """`needs_room` halves the exchanges first. A shorter form replaces the conversation only once it has been taken."""
    messages = conversation.messages
    used = size_of_exchanges(messages)
    room = window.room(size(body(messages)) - used)
    if used > room or needs_room:
        messages = shortened(messages, min(room, used) / 2)
    while True:
        request = body(messages)
        try:
            reply = caller.ask(request)
            break
        except Refusal as refusal:
            shorter = _next_to_try(messages, refusal)
            if size(shorter) >= size(messages):
                raise _failure(caller, conversation, request, refusal) from None
            if refusal.status == OVERFLOW:
                window.overflowed(size(request))
            caller.callbacks.tell("notice", f"{refusal} (trying a shorter conversation)")
            messages = shorter
    window.measure(size(request), reply.tokens("prompt_tokens"))
    if (saved := size(conversation.messages) - size(messages)) > 0:
        notice = f"the conversation was shortened by {saved:,} bytes, to fit the model's context"
        caller.callbacks.tell("notice", notice)
        conversation.replace(messages)
    return reply


def _next_to_try(messages: Messages, refusal: Refusal) -> Messages:
    """The messages to send after a refusal.

    Not every service says so when the trouble is length. What one has forbidden is not offered in another form.
    """
    if refusal.status == FORBIDDEN:
        return messages
    if refusal.status != OVERFLOW and (unbound := shortening.without_bound_thoughts(messages)) != messages:
        return unbound
    return shortened(messages, size_of_exchanges(messages) / 2)


def _failure(caller: Caller, conversation: Conversation, request: dict[str, Json], refusal: Refusal) -> WorkerFailed:
    """Take back what was refused, since a task goes on with the same conversation."""
    if refusal.status == OVERFLOW:
        caller.check_settings(request)
        conversation.replace(shortening.without_the_excess(conversation.messages))
        return WorkerFailed(f"the conversation cannot be made to fit the model's context: {refusal}")
    conversation.replace(shortening.without_the_refused(conversation.messages))
    return WorkerFailed(f"the service refused the conversation: {refusal}")


def request_body(job: Job, system: str, messages: Messages, tools: Iterable[Tool]) -> dict[str, Json]:
    sent = [{"role": "system", "content": system}, *map(_fit_to_send, messages)]
    if any(name in (job.model or "").lower() for name in ("claude", "anthropic")):
        _mark_for_the_cache(sent)
    request = {"model": job.model, "messages": sent, "tools": [_declared(tool) for tool in tools]}
    if job.effort:
        request["reasoning_effort"] = job.effort
    return request


def _mark_for_the_cache(messages: Messages) -> None:
    """Anthropic caches only up to a mark, takes four of them, and looks only 20 blocks back from each.

    So one ends what steps share, one ends the request before this, and one ends this. Every provider of those models
    takes a mark on a part of the content, which is not so of one on the request or on a message.
    """
    replies = [place for place, message in enumerate(messages) if message["role"] == "assistant"]
    for place in {0, max(replies, default=1) - 1, len(messages) - 1}:
        if text := messages[place]["content"]:
            part = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
            messages[place] = {**messages[place], "content": [part]}


def _declared(tool: Tool) -> dict[str, Json]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _fit_to_send(message: dict[str, Json]) -> dict[str, Json]:
    calls = [
        {**call, "function": {**call["function"], "arguments": arguments.fit_to_send(call["function"]["arguments"])}}
        for call in message.get("tool_calls", [])
    ]
    return {**message, "tool_calls": calls} if calls else message
