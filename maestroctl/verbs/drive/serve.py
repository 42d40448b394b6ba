"""`next`, `run-script`, and the way that every serving verb ends."""

from __future__ import annotations

import os

from maestroctl import Deferred
from maestroctl.core.run import ledger
from maestroctl.core.run.serving import open_attempts
from maestroctl.errors import Refused
from maestroctl.verbs.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.verbs import drive
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.session import polling, waking
else:
    polling = Deferred("verbs.session.polling")
    waking = Deferred("verbs.session.waking")


def next_(context: Context, verb: drive.Next) -> dict[str, Json]:
    session = Session(context, verb, resuming=True)
    session.load()
    if not verb.peek:
        run_scripts(session)
        for _ in waking.wakings(session, verb.sleep) if verb.sleep else ():
            run_scripts(session)
    return session.reply()


def run_script(context: Context, verb: drive.RunScript) -> dict[str, Json]:
    """Run a script that was served.

    Unlike `next`, it lists only the workers that the script's end made ready, whichever call recorded that.
    """

    def take_over() -> bool:
        results = ledger.events(session.state, event="ran", step=verb.step, claim=verb.claim)
        for event in results:
            session.took_part_in(event)
        return bool(results)

    session = Session(context, verb)
    session.exec = True
    session.load()
    due = [(path, attempt.claim) for path, attempt in open_attempts(session.state, "script")]
    was_rebuilt = session.written is not None  # loading has put the worktree's setup in the script's place
    if not take_over() and not was_rebuilt and (verb.step, verb.claim) not in due:
        hint = f"`maestroctl next --slug {verb.slug}` shows what is due."
        raise Refused("stale_claim", "no script is due with that step and claim", hint)
    run_scripts(session)
    take_over()
    return session.reply()


def run_scripts(session: Session) -> None:
    """Do all that the engine does itself: record what time has brought, and under --exec run the scripts and polls."""
    if session.state.wakes_at:
        waking.catch_up(session)
    _run_scripts(session)
    while session.state.wakes_at and (waking.catch_up(session) or _poll(session)):
        _run_scripts(session)
    session.tidy_up()


def _poll(session: Session) -> bool:
    return bool(session.exec and waking.due_polls(session)) and polling.poll_between_work(session)


def _run_scripts(session: Session) -> None:
    """End what closed attempts have running, record the results that were kept, and under --exec run what is due."""
    project, kept = session.context.project, []
    if any(os.path.isdir(folder) and os.listdir(folder) for folder in project.private_paths("running")):
        from maestroctl.system.project import running

        running.end_closed(session.store, session.state)
        steps = running.open_steps(session.state, running.names(project, session.store.slug)).values()
        kept = [step for step in steps if session.state.attempts[step].wants == "script"]
    if is_due := session.exec and session.state.waits_for("script"):
        from maestroctl.system.processes import launch  # brings in `subprocess`, which most calls do not need

        launch.prepare_supervisor()
    if kept or is_due:
        from maestroctl.verbs.session.scripts import Runner

        Runner(session).settle(kept)
        if session.exec:
            Runner(session).run_all()


def go_on(session: Session) -> dict[str, Json]:
    run_scripts(session)
    return session.reply()
