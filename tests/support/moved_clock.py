"""A clock that a test moves by hand. It holds for the calls that run in the test's own process."""

import time

from maestroctl.syntax import durations

START = 1_900_000_000


class MovedClock:
    def __init__(self, monkeypatch):
        self.seconds, self._gmtime = START, time.gmtime
        monkeypatch.setattr(time, "gmtime", lambda seconds=None: self._gmtime(seconds or self.seconds))

    def move(self, duration):
        self.seconds += durations.seconds(duration)

    @property
    def elapsed(self):
        return self.seconds - START

    def at(self, duration="0"):
        """The time that is so long after the start, as a ledger writes it."""
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", self._gmtime(START + durations.seconds(duration)))
