"""A test's clock. It stands still until nothing else can happen, and then jumps to the next time that matters."""

from __future__ import annotations

from maestroctl.core.run.events import Event
from maestroctl.core.run.state import Attempt
from maestroctl.syntax import durations

START = "2000-01-01T00:00:00Z"


class Clock:
    def __init__(self) -> None:
        self.now = START
        self._times: dict[int, str] = {}  # of each event, by its `seq`

    @property
    def elapsed(self) -> int:
        return durations.between(START, self.now)

    def note(self, event: Event) -> None:
        self._times[event.seq] = event.at

    def after_opening(self, attempt: Attempt, duration: str | None) -> str:
        """The time that is so long after an attempt was made ready."""
        opened = self._times.get(attempt.call or 0, self.now)
        return durations.after(opened, durations.seconds(duration)) if duration else opened
