"""What the driver does in a thread of its own. Here: running the scripts, and asking a person."""

from __future__ import annotations

import threading
from functools import partial
from typing import TYPE_CHECKING

from maestroctl.errors import Refused
from maestroctl.headless.driver import dialogue, keys
from maestroctl.headless.driver.contract import SetAside
from maestroctl.verbs.answering.waiting import Waiting, looking_at, steps_of
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import RunScript
from maestroctl.verbs.session import Session
from maestroctl.verbs.session.scripts import Runner
from maestroctl.wording import counted

if TYPE_CHECKING:
    from maestroctl.headless.driver.loop import Driver
    from maestroctl.record import Json
    from maestroctl.verbs.drive.agenda import Due
    from maestroctl.verbs.session.script_attempt import ScriptAttempt


class Activity:
    def __init__(self, driver: Driver, due: Due) -> None:
        self.driver = driver
        self.due = due
        self.address: dict[str, Json] = {"slug": driver.slug, "step": due.step, "claim": due.claim}
        self.withdrawn = threading.Event()

    def run(self) -> None:
        """Do it, and record the result. Raises SetAside or a Problem."""
        raise NotImplementedError

    def own_context(self) -> Context:
        """One whose stores are this thread's own."""
        shared = self.driver.context
        return Context(shared.project, shared.program, lambda text: None)

    def withdraw(self) -> None:
        """Have `run` return soon. It does not wait for that."""
        self.withdrawn.set()


class Scripts(Activity):
    """Runs all the scripts that are due, as `run-script` does."""

    def run(self) -> None:
        context = self.own_context()
        context.stores[self.driver.slug], context.is_driving = self.driver.store_for_scripts, True
        session = Session(context, RunScript(**self.address))
        session.load()
        session.jobs = self.driver.options.jobs
        _ReportingRunner(session, self).run_all()
        if not session.extras.ran:  # another process may have the script
            self.withdrawn.wait(0.2)


class _ReportingRunner(Runner):
    def __init__(self, session: Session, activity: Scripts) -> None:
        super().__init__(session, keys.environment_without(activity.driver.runtime.KEYS), activity.withdrawn)
        self.driver = activity.driver

    def has_started(self, script: ScriptAttempt) -> None:
        self.driver.unannounced[script.claim] = script.step

    def waits(self, script: ScriptAttempt, reason: str) -> None:
        self.driver.report("notice", step=script.step, text=reason)

    def was_stopped(self, script: ScriptAttempt) -> None:
        if self.driver.unannounced.pop(script.claim, None) is None:
            self.driver.report("stopped", step=script.step, claim=script.claim)


class Asking(Activity):
    """A gate, or one question of an interview. The next is then due in its turn."""

    def run(self) -> None:
        if not self.driver.options.person:
            raise SetAside("waits for a person")
        session = looking_at(self.own_context(), self.driver.slug)
        try:
            if hold := session.hold():  # which the driver may not have come upon
                self._ask(Waiting(session, hold.step))
            elif self.due.step in steps_of(session):
                self._ask(Waiting(session, self.due.step))
        except Refused as refusal:
            self.driver.report("notice", step=self.due.step, text=refusal.message)

    def _ask(self, waiting: Waiting) -> None:
        try:
            made = dialogue.ask_and_record(
                waiting, partial(self.driver.ask, withdrawn=self.withdrawn), self.driver.options.via
            )
        except dialogue.LeftForLater:
            raise SetAside("waits for a person") from None
        if made and made.awaits_votes:
            raise SetAside(f"waits for {counted(made.awaits_votes, 'more vote')}")
