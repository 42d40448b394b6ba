"""A model's reply, put together from a stream of events or from one JSON document."""

from __future__ import annotations

import json
import math
import os
from itertools import chain
from typing import IO, Iterator

from maestroctl.headless.chat import faults
from maestroctl.headless.chat.faults import EndpointError
from maestroctl.record import Json
from maestroctl.syntax.values import as_number, as_text, dig

MAX_BYTES = 2**26
THOUGHTS = ("reasoning_content", "reasoning_details")  # the keys of a message that hold its reasoning
_DONE = "[DONE]"
_EVENT_FIELDS = (":", "data:", "event:", "id:", "retry:")
_LENGTH = ("length", "model_length", "model_context_window_exceeded")  # finish reasons


class Reply:
    def __init__(self) -> None:
        self.text = ""
        self.calls: list[dict[str, Json]] = []
        self.finish: str | None = None
        self.usage: dict[str, Json] = {}
        self._thoughts: dict[str, Json] = {}  # some models fail unless they are given these back

    @property
    def is_too_long(self) -> bool:
        return self.finish in _LENGTH

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.calls or self.is_too_long)

    def tokens(self, name: str) -> int:
        return int(_amount(self.usage.get(name)) or 0)

    def cost(self) -> float | None:
        """What the reply cost, in dollars, if it is known.

        With the user's own key for a provider, OpenRouter's `cost` is only its fee. Without one it gives the provider's
        price too, but that is then part of `cost`.
        """
        cost = _amount(self.usage.get("cost"))
        if self.usage.get("is_byok") is not True:
            return cost
        upstream = _amount(dig(self.usage, ["cost_details", "upstream_inference_cost"]))
        return None if upstream is None else upstream + (cost or 0)

    def message(self) -> dict[str, Json]:
        """Some services refuse a message that has nothing in it."""
        calls = [{key: value for key, value in call.items() if key != "index"} for call in self.calls]
        said = {"content": self.text or None, "tool_calls": calls} if calls else {"content": self.text.strip() or "-"}
        return {"role": "assistant", **said, **self._thoughts}

    def read(self, body: IO[bytes]) -> None:
        """Take in a response's body.

        Raises EndpointError. The body itself says which form it has, since not every service's header does.
        """
        lines = _lines(body)
        first = next((line for line in lines if line.strip()), "")
        try:
            if first.startswith(_EVENT_FIELDS):
                self._read_events(chain([first], lines))
            elif first.lstrip().startswith("{"):
                self._read_document(json.loads("".join([first, *lines])))
            elif first:
                raise EndpointError(f"its answer is no chat completion: {first}", 404)
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise EndpointError("its reply was cut off, or garbled") from None
        if self.finish is None:
            raise EndpointError("its reply was cut off")
        if self.finish == "content_filter":
            raise EndpointError("its content filter stopped the model's reply", faults.FORBIDDEN)

    def _read_events(self, lines: Iterator[str]) -> None:
        has_choice = False
        for data in _events(lines):
            if data == _DONE:
                self.finish = self.finish or ("stop" if has_choice else None)
                return
            has_choice |= self._take(json.loads(data))

    def _read_document(self, document: Json) -> None:
        if not self._take(document):
            raise EndpointError(f"its answer has no reply in it: {as_text(document)}", faults.BROKEN)
        self.finish = self.finish or "stop"

    def _take(self, chunk: Json) -> bool:
        """Whether it has any part of the reply."""
        self.usage = dict(chunk.get("usage") or self.usage)
        choice = dig(chunk, ["choices", "0"]) or {}
        if error := chunk.get("error") or choice.get("error") or (choice.get("finish_reason") == "error" and "unknown"):
            if not faults.is_length_limit(error):
                raise faults.of_error(error, chunk)
            choice = {"finish_reason": "length"}
        said = choice.get("delta") or choice.get("message") or {}
        self.text += _text_of(said.get("content") or said.get("refusal"))
        for position, part in enumerate(said.get("tool_calls") or []):
            self._add_to_call({"index": position, **part})
        self._add_thoughts(said)
        if not self.is_too_long:
            self.finish = choice.get("finish_reason") or self.finish
        return bool(choice)

    def _add_to_call(self, part: Json) -> None:
        """A new id begins a new call, since some services number every call 0."""
        call = next((call for call in reversed(self.calls) if call["index"] == part["index"]), None)
        if call is None or (part.get("id") or call["id"]) != call["id"]:
            name = part.get("id") or f"call_{os.urandom(6).hex()}"
            call = {**part, "id": name, "type": "function", "function": {"name": "", "arguments": ""}}
            self.calls.append(call)
        function, more = call["function"], part.get("function") or {}
        function["name"] = as_text(more.get("name")) or function["name"]
        function["arguments"] += as_text(more.get("arguments"))

    def _add_thoughts(self, said: Json) -> None:
        if more := said.get("reasoning_content"):
            self._thoughts["reasoning_content"] = self._thoughts.get("reasoning_content", "") + more
        for part in said.get("reasoning_details") or []:
            details = self._thoughts.setdefault("reasoning_details", [])
            last = details[-1] if details else {}
            if "text" in last and all(last.get(key) == part.get(key) for key in ("type", "index")):
                text = as_text(last["text"]) + as_text(part.get("text"))
                last.update({key: value for key, value in part.items() if value}, text=text)
            else:
                details.append(part)


def _amount(value: Json) -> float | None:
    number = as_number(value)
    return max(number, 0) if number is not None and math.isfinite(number) else None


def _text_of(content: Json) -> str:
    parts = content if isinstance(content, list) else [{"text": content}]
    return "".join(as_text(part.get("text")) for part in parts)


def _lines(body: IO[bytes]) -> Iterator[str]:
    left = MAX_BYTES
    while line := body.readline(left):
        if not (left := left - len(line)):
            raise EndpointError(f"its reply is over {MAX_BYTES >> 20} MB", faults.FORBIDDEN)
        yield line.decode("utf-8-sig", errors="replace")


def _events(lines: Iterator[str]) -> Iterator[str]:
    """The data of each server-sent event."""
    data: list[str] = []
    for line in chain(lines, [""]):
        if line.startswith("data:"):
            data.append(line[len("data:") :])
        elif not line.strip():
            if text := "".join(data).strip():
                yield text
            data = []
