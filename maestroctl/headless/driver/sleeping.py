"""What the driver does for steps that wait: it polls their commands, and sleeps if that seems worth it."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from maestroctl.headless.driver import keys
from maestroctl.headless.driver.activities import Activity
from maestroctl.verbs.drive import RunScript
from maestroctl.verbs.session import Session, polling

if TYPE_CHECKING:
    from maestroctl.headless.driver.loop import Driver


class Polls(Activity):
    """Tries each `until` command that is due, once."""

    def run(self) -> None:
        session = Session(self.own_context(), RunScript(**self.address))
        session.load()
        polling.poll(session, lambda: not self.withdrawn.is_set(), keys.environment_without(self.driver.runtime.KEYS))


class Patience:
    """Counts how long the run has stood still under this driver."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self._seq, self._since, self._said = 0, 0.0, ""

    def lasts(self) -> bool:
        """Whether to sleep, now that nothing is under way. It reports each new sleep."""
        agenda = self.driver.agenda
        if self._seq != agenda.state.seq:
            self._seq, self._since = agenda.state.seq, time.monotonic()
        if not agenda.is_worth_staying(time.monotonic() - self._since, self.driver.options.max_sleep):
            return False
        if (reason := agenda.why_asleep()) != self._said:
            self._said = reason
            self.driver.report("sleeping", reason=reason, until=agenda.wakes_at())
        return True
