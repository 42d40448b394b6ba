"""What the driver does for steps that wait: it polls their commands, and sleeps if that seems worth it."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from maestroctl.headless.driver import keys
from maestroctl.headless.driver.activities import Activity
from maestroctl.record import Json
from maestroctl.verbs import replies
from maestroctl.verbs.drive import RunScript
from maestroctl.verbs.inspect import Status, status
from maestroctl.verbs.session import Session, polling

if TYPE_CHECKING:
    from maestroctl.headless.driver.loop import Driver
    from maestroctl.verbs.context import Context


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
        self._seq, self._since = 0, 0.0
        self._said: object = None

    def lasts(self) -> bool:
        """Whether to sleep, now that nothing is under way. It reports each new sleep, with what a person is asked."""
        agenda = self.driver.agenda
        if self._seq != agenda.state.seq:
            self._seq, self._since = agenda.state.seq, time.monotonic()
        if not agenda.is_worth_staying(time.monotonic() - self._since, self.driver.options.max_sleep):
            return False
        reason, asked = agenda.why_asleep(), [*agenda.due("person")]
        if (reason, asked) != self._said:
            self._said = reason, asked
            waiting = open_questions(self.driver.context, agenda.slug) if asked else []
            self.driver.report("sleeping", reason=reason, until=agenda.wakes_at(), waiting=waiting)
        return True


def open_questions(context: Context, slug: str) -> list[Json]:
    """What the run asks of a person, with the command for each answer."""
    rows = status.status(context, Status(slug=slug))["waiting"]
    return [replies.redacted(row) for row in rows if row["on"] == "a person"]
