"""A conversation, saved whole after every change, so that another process can go on with it.

messages  as the service takes them, without the system prompt, and with keys hidden
altered   whether hiding keys has changed the model's latest calls
open      the message whose turn has not ended, if there is one
running   whether the first call that has no result has been started
child     the conversation of the agent that this call has spawned, in the same form
spawned   how many agents this turn has spawned, at any depth
"""

from __future__ import annotations

import json
from pathlib import Path

from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json
from maestroctl.syntax.values import map_texts
from maestroctl.system import files, redaction

_CUT_OFF = (
    "Error: this call was cut off while it ran, so it may have done all, some or none of its work. "
    "Check before you call it again."
)
_OVERTAKEN = "Error: this call was not run, since a new message came first."
_NOT_KEPT = "Error: this call was not run, and its arguments were not kept whole, since they hold a secret."


def _blank() -> dict[str, Json]:
    return {"messages": [], "altered": False, "open": None, "running": False, "child": None, "spawned": 0}


class Conversation:
    def __init__(self, path: str, state: dict[str, Json], parent: Conversation | None = None) -> None:
        self._path = path
        self._state = state
        self._top: dict[str, Json] = parent._top if parent else state
        self.messages: list[dict[str, Json]] = list(state["messages"])

    @classmethod
    def of(cls, job: Job) -> Conversation:
        try:
            state = json.loads(Path(job.memory).read_bytes())
            if not isinstance(state, dict) or _blank().keys() - state.keys():
                raise ValueError
        except FileNotFoundError:
            state = _blank()
        except ValueError:
            job.callbacks.tell("notice", f"the conversation in {job.memory} is damaged, so a new one begins")
            state = _blank()
        return cls(job.memory, state)

    def begin(self, text: str) -> None:
        """Open a turn, or take up the one that this same message opened."""
        if self._state["running"]:
            self.answer(_CUT_OFF)
        is_same = redaction.redact(text) == self._state["open"]
        while self.waiting_call() and (not is_same or self._state["altered"]):
            self.answer(_NOT_KEPT if is_same else _CUT_OFF if self._state["child"] else _OVERTAKEN)
        if not is_same:
            self._add({"role": "user", "content": text}, open=redaction.redact(text), spawned=0)

    def hear(self, text: str) -> None:
        self._add({"role": "user", "content": text})

    def add_reply(self, message: dict[str, Json]) -> None:
        calls = message.get("tool_calls")
        self._add(message, altered=map_texts(calls, redaction.redact) != calls)

    def replace(self, messages: list[dict[str, Json]]) -> None:
        """Swap in other messages, but only while no call waits."""
        self.messages = list(messages)
        self._change(messages=[_as_saved(message) for message in messages])

    def end_turn(self) -> None:
        self._change(open=None)

    def waiting_call(self) -> Json:
        """The first of the model's latest calls that has no result."""
        for results, message in enumerate(reversed(self.messages)):
            if message["role"] != "tool":
                return next(iter(message.get("tool_calls", [])[results:]), None)
        return None

    def start_call(self) -> None:
        self._change(running=True)

    def answer(self, result: str) -> None:
        self._add({"role": "tool", "tool_call_id": self.waiting_call()["id"], "content": result})

    def child(self, limit: int) -> Conversation | None:
        """The conversation of an agent that is spawned by the waiting call.

        None if the turn has spawned as many agents as it may.
        """
        if self._state["child"] is None:
            if self._top["spawned"] >= limit:
                return None
            self._top["spawned"] += 1
            self._change(child=_blank())
        return Conversation(self._path, self._state["child"], self)

    def _add(self, message: dict[str, Json], **fields: Json) -> None:
        self.messages.append(message)
        self._state["messages"].append(_as_saved(message))
        self._change(running=False, child=None, **fields)

    def _change(self, **fields: Json) -> None:
        self._state.update(fields)
        files.write_durably(self._path, json.dumps(self._top).encode(), 0o600)


def _as_saved(message: dict[str, Json]) -> dict[str, Json]:
    return {**map_texts(message, redaction.redact), "role": message["role"]}
