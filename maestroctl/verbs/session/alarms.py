"""When a sleeping run is next worth a call, and whether to stay for that. It writes no ledger.

The ledger has the deadlines. When a poll was last tried is only in this checkout's cache, so that tries in vain cost
the ledger nothing. Where that is lost, as in a fresh clone, the poll is due at once.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.core.run import sleeps
from maestroctl.core.run.state import ENDS, is_slug
from maestroctl.errors import Setup
from maestroctl.syntax import durations
from maestroctl.system import now
from maestroctl.system.project.store import RunStore

if TYPE_CHECKING:
    from maestroctl.core.run import actions
    from maestroctl.core.run.state import Attempt, Sleep, State
    from maestroctl.verbs.session import Session

PATIENCE = 30 * 60  # seconds for which a lead or a driver stays with a sleeping run
NAP = 100  # seconds that one call of a lead sleeps. Claude Code's shell ends a command after 120


class Alarms:
    def __init__(self, store: RunStore, state: State) -> None:
        self.store, self.state = store, state
        self.sleepers, self._ends = sleeps.sleepers(state), sleeps.ends(state)
        memo = store.cached("polled") if any(sleep.poll for _, _, sleep in self.sleepers) else {}
        self._polled: dict[str, str] = memo.get("at", {}) if memo.get("run") == state.id else {}

    def note_polls(self, claims: list[str]) -> None:
        """These have just been tried."""
        open_ = {attempt.claim for _, attempt, _ in self.sleepers}
        times = {**self._polled, **dict.fromkeys(claims, now())}
        self.store.cache("polled", {"run": self.state.id, "at": {c: at for c, at in times.items() if c in open_}})

    def next_poll(self, claim: str, sleep: Sleep) -> str:
        """There is one at the deadline too, so that no wait times out on old news."""
        last = self._polled.get(claim)
        if last is None or last > now():  # the clock has been set back
            return sleep.since
        regular = durations.after(last, sleep.every)
        return min(regular, sleep.until) if sleep.until and last < sleep.until else regular

    def statuses(self, sleep: Sleep) -> dict[str, str] | None:
        """How its runs have ended, or None while one has not. That one may be yet to start, or to be pulled."""
        found = {}
        for slug in sleep.runs:
            found[slug] = self._status_of(slug)
            if found[slug] not in ENDS:
                return None
        return found

    def _status_of(self, slug: str) -> str:
        store = RunStore(self.store.project, slug) if is_slug(slug) else None
        try:
            return (store.outline() or store.find().state).status if store and store.folder() else ""
        except Setup:  # its ledger needs a person, and may yet be mended
            return ""

    def next(self) -> str | None:
        """When a call will next find something to do. None if only the world can tell."""
        return min(filter(None, (self._of(*row) for row in self.sleepers)), default=None)

    def _of(self, path: str, attempt: Attempt, sleep: Sleep) -> str | None:
        if sleep.poll:
            return self.next_poll(attempt.claim, sleep)
        return sleep.since if sleep.runs and self.statuses(sleep) else self._ends.get(path)

    def is_due(self) -> bool:
        return bool(self.state.wakes_at and (at := self.next()) and at <= now())

    def is_worth_staying(self, idle: float, patience: float, *, for_others: bool) -> bool:
        """Whether to sleep on, after `idle` seconds in which the run has not moved.

        An end within `patience` from now is worth it. What may never come is hoped for until `patience` is spent: a
        poll's success and, `for_others`, a signal or the end of runs.
        """
        horizon = durations.after(now(), int(patience))
        for path, attempt, sleep in self.sleepers:
            if (end := self._ends.get(path)) and end <= horizon:
                return True
            is_hopeful = self.next_poll(attempt.claim, sleep) <= horizon if sleep.poll else False
            if idle < patience and (is_hopeful or (for_others and (sleep.signal or sleep.runs))):
                return True
        return False


def advise(session: Session, action: actions.Sleep) -> None:
    """Tell a lead whether to sleep or to park. It does not stay for others, who may well need it to be free."""
    alarms, idle = Alarms(session.store, session.state), durations.between(session.state.updated_at, now())
    needs_exec = not session.exec and any(sleep.poll for _, _, sleep in alarms.sleepers)
    action.until = alarms.next()
    action.park = not (alarms.is_due() or alarms.is_worth_staying(idle, PATIENCE, for_others=False))
    flags = [*(["--exec"] if needs_exec else []), *([] if action.park else ["--sleep", str(NAP)])]
    action.command = session.facts().command("next", *flags)
