"""Following one task's events."""

from __future__ import annotations

import time

from maestroctl.headless.tasks.journal import Task
from maestroctl.headless.tasks.state import CANCELLED, FAILED, QUEUED, RUNNING, WAITING
from maestroctl.headless.verbs import PARKED_EXIT
from maestroctl.record import Json


def exit_code(status: str) -> int:
    return {WAITING: PARKED_EXIT, FAILED: 1, CANCELLED: 1}.get(status, 0)


class Watch:
    """Follows one task.

    Its `status` and `question` are as of the last `news`, so they never run ahead of what has been shown.
    """

    def __init__(self, task: Task, after: int) -> None:
        self.task = task
        self.status = QUEUED
        self.question: Json = None
        self.shown_at: float | None = None  # of the question
        self._seen = after

    @property
    def is_active(self) -> bool:
        return self.status in (QUEUED, RUNNING)

    def news(self) -> list[Json]:
        state = self.task.look()
        if state.question != self.question:
            self.question, self.shown_at = state.question, None
        events = self.task.public(self._seen)
        self.status, self._seen = state.status, max(self._seen, len(self.task.events))
        return events

    def note_shown(self) -> None:
        if self.question and self.shown_at is None:
            self.shown_at = time.monotonic()
            self.task.note_shown(self.question)
