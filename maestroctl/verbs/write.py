"""Record an event in a session. The caller holds the run's lock, and saves."""

from __future__ import annotations

from maestroctl.run import claims, engine
from maestroctl.run.events import Answer
from maestroctl.system.disk import DiskFiles
from maestroctl.verbs.session import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.run.events import Event
    from maestroctl.verbs.session import Session


def record(session: Session, event: Event) -> Event | None:
    """The event as history holds it, or None if it only repeats an earlier one."""
    state = getattr(session, "state", None)
    if state and isinstance(event, Answer) and (first := claims.repeated(session.flow, state, event)):
        session.took_part_in(first)
        return None
    event.at, event.call = now(), session.calls[0] if session.calls else None
    session.state, recorded = engine.apply(session.flow, state, event, DiskFiles(session.context.project))
    session.took_part_in(recorded)
    return recorded


def commit(session: Session, event: Event) -> None:
    if record(session, event):
        session.store.save(session.state)
