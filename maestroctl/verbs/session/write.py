"""Record events in a session. `record` and `commit` need the run's lock to be held."""

from __future__ import annotations

from maestroctl.core.run import claims, engine
from maestroctl.core.run.events import Answer, Reset, Resumed, Started
from maestroctl.system.project import workers
from maestroctl.system.project.store import slugs
from maestroctl.verbs.session import now, pending_holds, redacting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Event
    from maestroctl.verbs.session import Session


def record(session: Session, event: Event) -> Event | None:
    """The event as history holds it, or None if it only repeats an earlier one."""
    project, state = session.context.project, None if isinstance(event, Started) else session.state
    redacting.redact_event(session.store, state, event)
    if state and isinstance(event, Answer) and (first := claims.repeated(state, event)):
        session.took_part_in(first)
        return None
    if state and isinstance(event, (Answer, Reset, Resumed)) and not state.hold:
        event.hold = pending_holds.hold_before(session, event)
    # A retry that runs the scripts which its first call left is still that call.
    continued = session.calls[0] if session.calls and getattr(event, "observed", False) else None
    event.at, event.call = now(), session.own_call or continued
    files = redacting.RedactedFiles(project)
    session.state, recorded = engine.apply(session.flow, state, event, files)
    files.write_out()
    if state is None and workers.codex_subagent() and not slugs(project):
        workers.give_to_subagent(project)
    session.written, session.own_call = session.state, recorded.call or recorded.seq
    session.took_part_in(recorded)
    return recorded


def alone(session: Session, event: Event, *, despite_edits: bool = False) -> None:
    """A whole write of one event: lock, load, apply, save."""
    with session.lock():
        session.load(despite_edits=despite_edits)
        commit(session, event)


def commit(session: Session, event: Event) -> None:
    if record(session, event):
        session.store.save(session.state)
