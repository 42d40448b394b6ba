"""Count the votes and signals that `repair` has found on the side that it did not keep."""

from __future__ import annotations

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Chose, Event, Signalled
from maestroctl.core.run.ledger import merging
from maestroctl.errors import Refused, Setup
from maestroctl.record import Json
from maestroctl.verbs.session import Session, write


def recount(session: Session, news: list[Event]) -> list[dict[str, Json]]:
    """Cast each vote again whose gate still waits. Returns what became of those, and of the `news`."""
    with session.lock():
        session.state = session.load_ledger()
        waiting, told = merging.uncounted(ledger.events(session.state)), merging.marks(news)
        if any(merging.is_open(session.state, *pair) for pair in waiting):
            session.serves = True  # so that loading brings back a worktree whose code a gate shows
            session.load(despite_edits=True)
        rows = []
        for vote, shared in waiting:
            if merging.is_open(session.state, vote, shared):
                rows.append(_row(vote, _count(session, merging.again(session.state, vote))))
            elif merging.mark(vote) in told:
                rows.append(_row(vote, _too_late(session, vote)))
    return rows


def resend(session: Session, news: list[Event]) -> list[dict[str, Json]]:
    """Send each signal again that the run lacks. Returns those that it has taken, and what became of the `news`."""
    told, rows = {event.id for event in news if isinstance(event, Signalled)}, []
    with session.lock():
        session.load(despite_edits=True)
        for line in merging.unsent(ledger.events(session.state)):
            try:
                reason = _count(session, merging.sent_again(session.state, line))
            except Setup as problem:  # the file of a large output has not come with it
                reason = problem.message
            if reason is None or line["id"] in told:
                rows.append({"name": line["name"], "counted": reason is None, "reason": reason})
    return rows


def _count(session: Session, event: Event) -> str | None:
    """Why it does not count, if it does not."""
    try:
        write.commit(session, event)
    except Refused as refusal:
        return refusal.message
    return None


def _too_late(session: Session, vote: Chose) -> str:
    step = session.state.steps.get(vote.step)
    chosen = step and step.outputs.get("choice")
    return f"`{chosen}` has been chosen there" if chosen else "the run is not at that visit of the gate"


def _row(vote: Chose, reason: str | None) -> dict[str, Json]:
    said = {key: getattr(vote, key) for key in ("step", "option", "who", "via")}
    return {**said, "counted": reason is None, "reason": reason}


def in_words(row: dict[str, Json]) -> str:
    fate = "is counted" if row["counted"] else f"stays in the log, and is not counted: {row['reason']}"
    if "name" in row:
        return f"The signal `{row['name']}` {fate}."
    return f"The choice of `{row['option']}` at `{row['step']}` by {row['who'] or 'a person'} {fate}."
