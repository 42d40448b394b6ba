"""`next`, `run-script`, and the way that every serving verb ends."""

from __future__ import annotations

from maestroctl.errors import Refused
from maestroctl.run import ledger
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


def run_script(context: Context, verb: driving.RunScript) -> dict[str, Json]:
    """Unlike `next`, it lists only the workers that the script's end made ready, whichever call recorded that."""

    def take_over() -> bool:
        results = ledger.events(session.state, event="ran", step=verb.step, claim=verb.claim)
        for event in results:
            session.took_part_in(event)
        return bool(results)

    session = Session(context, verb)
    session.exec = True
    session.load()
    due = [(path, attempt.claim) for path, attempt in open_attempts(session.state, "script")]
    if not take_over() and (verb.step, verb.claim) not in due:
        hint = f"`maestroctl next --slug {verb.slug}` shows what is due."
        raise Refused("stale_claim", "no script is due with that step and claim", hint)
    run_scripts(session)
    take_over()
    return session.reply()


def run_scripts(session: Session) -> None:
    if session.exec and open_attempts(session.state, "script"):
        from maestroctl.verbs import scripts  # brings in `subprocess`, which most calls do not need

        session.store.defers = True
        try:
            scripts.run_all(session)
        finally:
            session.store.defers = False
            session.write_what_was_deferred()


def go_on(session: Session) -> dict[str, Json]:
    run_scripts(session)
    return session.reply()
