"""Wraps a runtime for a background task.

The driver sees a worker that does the step `work`. The runtime's own worker gets the task's agent as its role, the
person's message in place of the step's prompt, and one memory file for all turns. Its output goes to the journal.
"""

from __future__ import annotations

import json
import os
from contextlib import nullcontext
from typing import ContextManager

from maestroctl.errors import Setup
from maestroctl.headless.driver.contract import Job, Option, Runtime, Worker, WorkerCallbacks, WorkerFailed
from maestroctl.headless.plugins import Plugins
from maestroctl.headless.tasks import recall
from maestroctl.headless.tasks.journal import Task, log
from maestroctl.headless.tasks.state import ALWAYS, ASKED, OPENED, OUTPUT, RETURNED, TAKEN
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system import files, redaction

MAX_IN_LEDGER = 20_000  # characters of a message or a reply. The journal has them whole.
MAX_RETOLD = 100_000


class RuntimeAdapter(Runtime):
    """Wraps a runtime for one turn, or as much of it as one process does."""

    def __init__(self, inner: Runtime, task: Task, unanswered: list[Json]) -> None:
        """`unanswered` gains each question of the agent's that nobody has answered."""
        super().__init__(inner.project, inner.options, inner.processes)
        self.inner, self.task, self.unanswered = inner, task, unanswered

    def worker(self, job: Job) -> Worker:
        return _Turn(self, job)

    def close(self) -> None:
        self.inner.close()


class _Turn(Worker):
    def __init__(self, adapter: RuntimeAdapter, job: Job) -> None:
        self.task, self.runtime, self.job = adapter.task, adapter.inner, job
        self.callbacks = _Callbacks(adapter, job.callbacks)
        self.worker: Worker | None = None

    def say(self, text: str) -> str:
        """`text` is the engine's prompt, which has no place in a conversation."""
        if (message := self._open()) is not None:  # else a process was killed between the reply and the ledger
            self._reply_to(message)
        return json.dumps({"reply": clip(self.task.state.reply or "", MAX_IN_LEDGER)})

    def stop(self) -> None:
        if self.worker:
            self.worker.stop()

    def _open(self) -> str | None:
        with self.task.locked() as state:
            if state.turn is None and state.inbox:
                self.task.record({"event": OPENED, "memory": _memory_of(self.task)})
            elif any(state.unsaved[1:]) and state.unsaved.memory == _memory_of(self.task):
                self.task.record({"event": RETURNED})
            return state.turn

    def _reply_to(self, message: str) -> None:
        self.worker = self.runtime.worker(self._job_for(message))
        reply = ""
        try:
            deliver = self.worker.resume if self._is_delivered() else self.worker.say
            reply = deliver(self._retold() + message).strip()
        finally:
            self.callbacks.flush(but=reply)
        if not reply:
            raise WorkerFailed("the agent said nothing")
        with self.task.locked():
            self.task.record({"event": OUTPUT, "text": redaction.recordable(reply)})
            recall.remember(self.task)

    def _is_delivered(self) -> bool:
        """Whether an earlier process has put the turn's message in the runtime's memory."""
        memory = _memory_of(self.task)
        return memory is not None and memory != self.task.state.opening.get("memory", memory)

    def _job_for(self, message: str) -> Job:
        plugins, state = Plugins(self.task.project), self.task.state
        agent = plugins.agent_named(state.settings["agent"])
        topic = "\n".join(dict.fromkeys([message, state.prompt]))
        parts = [agent.role.prompt, plugins.skills_for(topic), self._recalled(topic)]
        role = agent.role._replace(prompt="\n\n".join(filter(None, parts)))
        return self.job._replace(role=role, memory=self.task.file("memory"), callbacks=self.callbacks)

    def _recalled(self, topic: str) -> str:
        try:
            return recall.for_a_prompt(self.task, topic)
        except Setup:
            self.callbacks.tell("notice", "Earlier tasks cannot be recalled, since this Python lacks SQLite's FTS5.")
            return ""

    def _retold(self) -> str:
        """The earlier turns, for a runtime that keeps no memory."""
        exchanges = self.task.state.exchanges
        if not exchanges or os.path.exists(self.task.file("memory")):
            return ""
        earlier = "".join(f"## The person said\n{said}\n\n## You replied\n{reply}\n\n" for said, reply in exchanges)
        return f"{earlier[-MAX_RETOLD:]}## The person now says\n"


class _Callbacks:
    def __init__(self, adapter: RuntimeAdapter, drivers: WorkerCallbacks) -> None:
        self.adapter, self.task, self.drivers = adapter, adapter.task, drivers
        self._held = ""  # the model's latest text, until it is known not to be the reply

    def tell(self, kind: str, text: str) -> None:
        self.flush()
        with self.task.locked():
            if kind == "text":
                self._held = text.strip()
            elif not self._is_told_again(event := log(kind, text)):
                self.task.record(event)

    def _is_told_again(self, event: Json) -> bool:
        """A runtime that has been given an answer first makes its way back to the call that asked."""
        is_returning = event["kind"] == "tool" and self.task.state.answer
        return bool(is_returning) and any(told.get("text") == event["text"] for told in self.task.events)

    def flush(self, but: str = "") -> None:
        with self.task.locked():
            held, self._held = self._held, ""
            if held and held != but:
                self.task.record(log("text", held))

    def spend(self, input_tokens: int, output_tokens: int, cost_usd: float | None) -> None:
        self.drivers.spend(input_tokens, output_tokens, cost_usd)

    def money_left(self) -> float | None:
        return None

    def share_of_money(self) -> ContextManager[float | None]:
        return nullcontext()

    def ask(self, text: str, options: tuple[Option, ...] = ()) -> str | None:
        """An answer serves once, and only for the very question that it was given to."""
        question = {"text": redaction.recordable(text), "options": [option._asdict() for option in options]}
        with self.task.locked() as state:
            answer = state.answer
            if answer and all(answer.question[key] == value for key, value in question.items()):
                self._take("answer")
                return answer.text
            if any(option._asdict() in state.always for option in options):
                return ALWAYS
        self.adapter.unanswered.append({"event": ASKED, **question})
        return None

    def messages(self) -> list[str]:
        """The messages that wait, as one, so that the runtime saves all of them or none."""
        with self.task.locked() as state:
            if not (said := "\n\n".join(state.inbox)):
                return []
            self._take("messages")
            return [said]

    def _take(self, what: str) -> None:
        self.task.record({"event": TAKEN, "what": what, "memory": _memory_of(self.task)})


def _memory_of(task: Task) -> str | None:
    return files.fingerprint(files.read_bytes(task.file("memory")))
