"""What a task's events add up to.

A message lies in the inbox until it is taken: to open a turn, or by the agent during one. A turn stays open until its
output, however many processes that takes. What the agent takes during a turn is `unsaved` until its memory file
changes, and the next process returns it if that never happened. Likewise, once the memory has changed since the turn
was opened, the runtime has that message, and the next process only has it resume.
"""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.headless.driver.budget import Usage
from maestroctl.record import Json

QUEUED, RUNNING, WAITING = "queued", "running", "waiting"
COMPLETED, FAILED, CANCELLED = "completed", "failed", "cancelled"
STATUS, OUTPUT, LOG, ASKED = "task:status", "task:output", "task:log", "task:waiting"
# The journal's own bookkeeping, which nobody is shown.
OPENED, TAKEN, RETURNED, SHOWN, CANCELLING = "opened", "taken", "returned", "shown", "cancelling"
ALWAYS = "always"


class Answer(NamedTuple):
    question: Json
    text: str

    @property
    def is_free(self) -> bool:
        return not self.question["options"]


class Unsaved(NamedTuple):
    memory: str | None = None  # the file's fingerprint when these were taken
    messages: tuple[str, ...] = ()
    answer: Answer | None = None


class TaskState:
    def __init__(self) -> None:
        self.settings: dict[str, Json] = {}  # the agent, and the runtime's flags
        self.status, self.reason, self.died = QUEUED, "", False
        self.pid: int | None = None
        self.prompt = self.created_at = self.updated_at = ""
        self.usage = Usage()
        self.inbox: list[str] = []
        self.turn: str | None = None  # the message that opened it
        self.opening: dict[str, Json] = {}  # that event, with the fingerprint that the `memory` had before the turn
        self.exchanges: list[tuple[str, str]] = []  # each finished turn's message and reply
        self.question: Json = None
        self.is_shown = False
        self.answer: Answer | None = None
        self.always: list[Json] = []  # the options `always` that were chosen. They hold for the whole task.
        self.unsaved = Unsaved()
        self.is_cancelling = False

    @property
    def is_active(self) -> bool:
        return self.status in (QUEUED, RUNNING)

    @property
    def reply(self) -> str | None:
        return self.exchanges[-1][1] if self.exchanges else None

    def apply(self, event: Json) -> None:
        kind = event["event"]
        if kind == STATUS:
            self._move(event)
        elif kind == LOG and event["kind"] == "message":
            self._receive(event["text"])
        elif kind == LOG and event["kind"] == "answer":
            self.answer = Answer(self.question, event["text"])
            self.always += [option for option in self.question["options"] if option["id"] == event["text"] == ALWAYS]
        elif kind == OPENED:
            self.turn, self.inbox, self.opening = "\n\n".join(self.inbox), [], event
        elif kind == TAKEN:
            self._take(event)
        elif kind == RETURNED:
            self.inbox, self.answer = [*self.unsaved.messages, *self.inbox], self.answer or self.unsaved.answer
            self.unsaved = Unsaved()
        elif kind == ASKED:
            self._void_the_answer()
            self.question, self.is_shown = event, False
        elif kind == OUTPUT:
            self.exchanges.append((self.turn or "", event["text"]))
            self._close_the_turn()
        self.is_shown |= kind == SHOWN
        self.is_cancelling |= kind == CANCELLING

    def _move(self, event: Json) -> None:
        self.status, self.reason, self.died = event["status"], event.get("reason", ""), event.get("died", False)
        self.settings, self.pid = event.get("settings", self.settings), event.get("pid")
        self.created_at, self.updated_at = self.created_at or event["at"], event["at"]
        self.usage.add(**event.get("usage", {}))
        self.question = self.question if self.status == WAITING else None
        self.is_cancelling &= self.is_active

    def _receive(self, text: str) -> None:
        """A new message must not revive what a person has cancelled, nor wait behind a turn that fails."""
        if self.status == CANCELLED or (self.status == FAILED and not self.died):
            self._close_the_turn()
        self.inbox = [text] if self.status == CANCELLED else [*self.inbox, text]
        self.prompt = self.prompt or text

    def _take(self, event: Json) -> None:
        unsaved = self.unsaved if self.unsaved.memory == event["memory"] else Unsaved(event["memory"])
        if event["what"] == "messages":
            self.unsaved, self.inbox = unsaved._replace(messages=(*unsaved.messages, *self.inbox)), []
        else:  # an approval is never returned: what it allowed may have been done
            free = self.answer if self.answer and self.answer.is_free else None
            self.unsaved, self.answer = unsaved._replace(answer=free), None

    def _close_the_turn(self) -> None:
        self._void_the_answer()
        self.turn, self.unsaved = None, Unsaved()

    def _void_the_answer(self) -> None:
        """Drop an answer whose question was not asked again. A person's own words still reach the agent."""
        if self.answer and self.answer.is_free:
            self.inbox.append(self.answer.text)
        self.answer = None
