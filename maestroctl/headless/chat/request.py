"""The body of a request to the model."""

from __future__ import annotations

from typing import Iterable

from maestroctl.headless.chat import arguments
from maestroctl.headless.chat.shortening import Messages
from maestroctl.headless.chat.tool import Tool
from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json


def body(job: Job, system: str, messages: Messages, tools: Iterable[Tool]) -> dict[str, Json]:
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
