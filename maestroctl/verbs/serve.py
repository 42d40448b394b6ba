"""`next`, and the way that every serving verb ends."""

from __future__ import annotations

from maestroctl.run.serve import open_attempts
from maestroctl.verbs.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.table import driving


def next_(context: Context, verb: driving.Next) -> dict[str, Json]:
    session = Session(context, verb, resuming=True)
    session.load()
    if not verb.peek:
        run_scripts(session)
    return session.reply()


def run_scripts(session: Session) -> None:
    if session.exec and open_attempts(session.state, "script"):
        from maestroctl.verbs import scripts  # brings in `subprocess`, which most calls do not need

        scripts.run_all(session)


def go_on(session: Session) -> dict[str, Json]:
    run_scripts(session)
    return session.reply()
