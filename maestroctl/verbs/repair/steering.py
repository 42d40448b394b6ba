"""`note` and `reset`: a person changes a run's course."""

from __future__ import annotations

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Noted, Pinning, Rebased, Reset, Restarted
from maestroctl.core.run.ledger import cautions
from maestroctl.core.run.state import State
from maestroctl.errors import Refused
from maestroctl.features.memory import pages
from maestroctl.record import Json
from maestroctl.system import redaction
from maestroctl.system.project import workers
from maestroctl.verbs import repair
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.answer import checked_text
from maestroctl.verbs.drive.serve import go_on
from maestroctl.verbs.session import Session, pinning, write


def note(context: Context, verb: repair.Note) -> dict[str, Json]:
    text, session = text_of_note(verb.text), Session(context, verb)
    by_worker = verb.NAME not in context.may_call and workers.is_worker(context.project, has_marked=True)
    event = Noted(text=text, step=verb.step, by_worker=by_worker)
    write.alone(session, event, despite_edits=True)
    return {"ok": True, "slug": verb.slug, "notes": len(session.state.notes)}


def text_of_note(text: str) -> str:
    if not text.strip():
        raise Refused("blank_input", "the note is blank", "Give its text as --text.")
    return checked_text("the note", text)


def is_latest_note(state: State, event: Noted) -> bool:
    same = redaction.redact(event.text), event.step, event.by_worker
    return any((note.text, note.step, note.by_worker) == same for _, note in [*state.notes.items()][-1:])


def reset(context: Context, verb: repair.Reset) -> dict[str, Json]:
    if verb.all == (verb.step is not None) or (verb.input and not verb.all):
        message = "reset takes either --step, or --all (which may have --input)"
        raise verb.misuse(message)
    session = Session(context, verb)
    with session.lock():
        if verb.step is not None:
            session.load()
            write.commit(session, Reset(step=verb.step))
        else:
            repin(session, Restarted(workflow="", pin=""), None, verb.input)
    return go_on(session)


def repin(session: Session, event: Pinning, workflow: str | None, pairs: list[str]) -> None:
    """Pin the files as they are now. The old definition is not needed, so this works even if it is lost."""
    state = session.state = session.load_ledger()
    event.workflow = state.workflow if workflow is None else pinning.find_workflow(session.context, workflow)
    event.given = state.given
    if not (compiled := pin_anew(session, event, pairs)):
        return
    pinning.save_pinned(session.store, session.state, compiled)
    session.store.save(session.state)
    for edit, caution in cautions.edits(ledger.events(session.state), pinning.pinned_flows(session.store, state)):
        if edit.seq == session.state.seq:
            session.context.project.notify(f"Tell the run's approvers that {caution}.")


def pin_anew(session: Session, event: Pinning, pairs: list[str]) -> pinning.Compiled | None:
    """Record the event, unsaved, with what its workflow now means. None if it would change nothing."""
    state = session.state
    compiled = pinning.compile_file(session.context, event.workflow)
    pinning.check_routes(session.context.project, compiled)
    if session.store.folder_for(compiled.flow) != state.folder:
        message = f"the workflow now has `state: {compiled.flow.workflow.state}`, and a run cannot change its folder"
        hint = f"Undo that edit, or start afresh with `maestroctl init --slug {state.slug} --force` and its inputs."
        raise Refused("state_moved", message, hint)
    kept = {name: value for name, value in event.given.items() if name in compiled.flow.workflow.inputs}
    event.pin, event.given = compiled.pin, {**kept, **pinning.given_inputs(compiled.flow, state.slug, pairs)}
    had = old.memory if isinstance(event, Rebased) and (old := pinning.read_pinned(session.store, state)) else []
    event.memory = pages.for_a_run(session.context.project, [name for name in compiled.flow.memory if name not in had])
    session.use(compiled.flow, compiled.pin)
    is_as_it_was = (event.pin, event.given) == (state.pin, state.given) and not state.keeps_pin
    if isinstance(event, Rebased) and is_as_it_was and not event.renames:
        return None
    write.record(session, event)
    return compiled
