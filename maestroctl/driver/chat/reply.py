"""A model's reply, put together from a stream of events or from one JSON document."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from itertools import chain
from typing import IO, Iterator

from maestroctl.record import Json
from maestroctl.syntax.values import as_number, as_text, dig

MAX_BYTES = 2**26
_DONE = "[DONE]"
_EVENT_FIELDS = (":", "data:", "event:", "id:", "retry:")
_STATUSES = {  # for errors that have a name and no number. Any other is taken for the service's own trouble.
    "invalid_api_key": 401,
    "authentication_error": 401,
    "insufficient_quota": 402,
    "permission_error": 403,
    "model_not_found": 404,
    "context_length_exceeded": 400,
    "invalid_request_error": 400,
}


class Fault(Exception):
    """No whole reply came. `status` is HTTP's word for why, if there is one."""

    def __init__(self, text: str, status: int | None = None, retry_after: str | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.retry_after = retry_after


class Reply:
    def __init__(self) -> None:
        self.text = ""
        self.calls: list[dict[str, Json]] = []
        self.finish: str | None = None
        self.usage: dict[str, Json] = {}
        self._thoughts: dict[str, Json] = {}  # some models fail unless they are given these back

    def message(self) -> dict[str, Json]:
        """Some services refuse a message that has nothing in it."""
        calls = [{key: value for key, value in call.items() if key != "index"} for call in self.calls]
        said = {"content": self.text or None, "tool_calls": calls} if calls else {"content": self.text.strip() or "-"}
        return {"role": "assistant", **said, **self._thoughts}

    def read(self, body: IO[bytes]) -> None:
        """Raises Fault. The body itself says which form it has, since not every service's header does."""
        lines = _lines(body)
        first = next((line for line in lines if line.strip()), "")
        try:
            if first.startswith(_EVENT_FIELDS):
                self._read_events(chain([first], lines))
            elif first.lstrip().startswith("{"):
                self._read_document(json.loads("".join([first, *lines])))
            elif first:
                raise Fault(f"its answer is no chat completion: {first}", 404)
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise Fault("its reply was cut off, or garbled") from None
        if self.finish is None:
            raise Fault("its reply was cut off")

    def _read_events(self, lines: Iterator[str]) -> None:
        has_choice = False
        for data in _events(lines):
            if data == _DONE:
                self.finish = self.finish or ("stop" if has_choice else None)
                return
            has_choice |= self._take(json.loads(data))

    def _read_document(self, document: Json) -> None:
        if not self._take(document):
            raise Fault(f"its answer has no reply in it: {as_text(document)}")
        self.finish = self.finish or "stop"

    def _take(self, chunk: Json) -> bool:
        """Whether it has any part of the reply."""
        self.usage = dict(chunk.get("usage") or self.usage)
        choice = dig(chunk, ["choices", "0"]) or {}
        if error := chunk.get("error") or choice.get("error") or (choice.get("finish_reason") == "error" and "unknown"):
            raise Fault(f"it reported an error: {words_of(error)}", _status_of(error))
        said = choice.get("delta") or choice.get("message") or {}
        self.text += _text_of(said.get("content") or said.get("refusal"))
        for position, part in enumerate(said.get("tool_calls") or []):
            self._add_to_call({"index": position, **part})
        self._add_thoughts(said)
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


def complaint(body: IO[bytes]) -> str:
    """What a response that is no success says."""
    text = body.read(2**16).decode(errors="replace")
    with suppress(ValueError, RecursionError):
        document = json.loads(text)
        return words_of(dig(document, ["error"]) or document)
    return text


def words_of(error: Json) -> str:
    """A router puts the words of the service behind it in `metadata.raw`."""
    return f"{as_text(dig(error, ['message']) or error)} {as_text(dig(error, ['metadata', 'raw']))}".strip()


def _status_of(error: Json) -> int | None:
    for value in (dig(error, [key]) for key in ("code", "status", "type")):
        if 400 <= (status := as_number(value) or _STATUSES.get(as_text(value), 0)) < 600:
            return int(status)
    return None


def _text_of(content: Json) -> str:
    parts = content if isinstance(content, list) else [{"text": content}]
    return "".join(as_text(part.get("text")) for part in parts)


def _lines(body: IO[bytes]) -> Iterator[str]:
    left = MAX_BYTES
    while line := body.readline(left):
        if not (left := left - len(line)):
            raise Fault(f"its reply is over {MAX_BYTES >> 20} MB", 413)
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
