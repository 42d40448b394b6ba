"""`cancel`: a person stops a run."""

from __future__ import annotations

from maestroctl.core.run.events import Cancelled
from maestroctl.core.run.state import CANCELLED, PAUSED, ROOT
from maestroctl.errors import Refused, Setup
from maestroctl.record import Json
from maestroctl.system.project import running
from maestroctl.verbs import repair
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.answer import checked_text
from maestroctl.verbs.drive.serve import go_on
from maestroctl.verbs.session import Session, write


def cancel(context: Context, verb: repair.Cancel) -> dict[str, Json]:
    """A second call records nothing, and serves the clean-ups that are left."""
    session = Session(context, verb, resuming=True)
    stop(session, verb.reason)
    try:
        return go_on(session)
    except Setup as problem:  # an error would otherwise be taken to mean that nothing was done
        if problem.code == "workflow_changed":
            problem.message = f"the run's work has been stopped, but its clean-ups must wait, since {problem.message}"
        raise


def stop(session: Session, reason: str, via: str | None = None) -> None:
    with session.lock():
        session.load(despite_edits=True)
        state = session.state
        if state.is_over and state.status != CANCELLED:
            raise Refused("run_over", f"`{state.slug}` has ended as {state.status}", "There is nothing to stop.")
        if state.status == PAUSED or not (state.is_over or state.frames[ROOT].ending):
            write.commit(session, Cancelled(reason=checked_text("the reason", reason), via=via))
        elif not state.is_over:
            session.context.tell(
                "The run's work has ended already, and only its clean-ups are left. `fail` gives one up."
            )
    running.end_closed(session.store, session.state)
