"""`init`: start a run, or resume it."""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.memory import pages
from maestroctl.record import Json
from maestroctl.run import engine, ledger
from maestroctl.run.events import Resumed, Started
from maestroctl.run.state import PAUSED, ROOT, State
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import show
from maestroctl.system import drivers, files
from maestroctl.system.disk import DiskFiles
from maestroctl.system.store import LEDGER, RunStore, read_ledger
from maestroctl.verbs import pinning, write
from maestroctl.verbs.context import Context
from maestroctl.verbs.serve import run_scripts
from maestroctl.verbs.session import Session
from maestroctl.verbs.table import driving
from maestroctl.workflow import types
from maestroctl.workflow.model import HUMAN


def init(context: Context, verb: driving.Init) -> dict[str, Json]:
    session = Session(context, verb, resuming=True)
    if drivers.is_driven(context.project, verb.slug):  # a second lead would dispatch its workers again
        raise drivers.driven(verb.slug)
    created = begin(session, verb)
    run_scripts(session)
    state, extras = session.state, session.extras
    extras.ok, extras.created, extras.slug, extras.workflow = True, created, state.slug, state.workflow
    extras.status, extras.cursors, session.shows_todo = state.status, state.cursors, True
    return session.reply()


def begin(session: Session, verb: driving.Init) -> bool:
    """Whether the run is new."""
    created = (verb.force or session.store.folder() is None) and create(session, verb)
    if not created:
        _resume(session, verb)
    return created


def create(session: Session, verb: driving.Init) -> bool:
    """False if another call has just created it."""
    context, store = session.context, session.store
    file = _old_workflow(store, verb) if verb.workflow is None else pinning.find_workflow(context, verb.workflow)
    compiled = pinning.compile_file(context, file)
    event = Started(
        slug=verb.slug,
        folder=store.folder_for(compiled.flow),
        epoch=0,
        mode=verb.mode or HUMAN,
        workflow=file,
        pin=compiled.pin,
        memory=pages.for_a_run(context.project, compiled.flow.memory),
        given=pinning.given_inputs(compiled.flow, verb.slug, verb.input),
    )
    engine.apply(compiled.flow, None, event, DiskFiles(context.project))  # if it is refused, nothing is created
    with store.lock():
        old_folder = store.folder()
        if old_folder and not verb.force:
            return False
        replaced = context.project.path(old_folder, LEDGER) if old_folder else store.last_written
        event.epoch = last_epoch(store, replaced) + 1
        store.keep(replaced)
        session.use(compiled.flow, compiled.pin)
        write.record(session, event)
        pinning.save_pinned(store, session.state, compiled)
        store.save(session.state)
        if old_folder not in (None, event.folder):
            os.unlink(replaced)
    for warning in compiled.warnings:
        context.tell(warning)
    return True


def _old_workflow(store: RunStore, verb: driving.Init) -> str:
    try:
        return store.load().workflow
    except Setup as problem:
        if verb.force and problem.code == "bad_ledger":
            problem.hint = "Name the workflow to start afresh with: add --workflow."
        raise


def last_epoch(store: RunStore, replaced: str) -> int:
    epochs = [0]
    for data in filter(None, map(files.read_bytes, {replaced, store.last_written})):
        try:
            epochs.append(read_ledger(data).epoch)
        except ledger.Damaged:
            epochs.append(1)
    return max(epochs)


def _resume(session: Session, verb: driving.Init) -> None:
    session.load()
    _refuse_other_workflow(session, verb)
    _refuse_other_inputs(session, verb)
    if _resumption(session.state, verb):
        with session.lock():
            session.load()
            if event := _resumption(session.state, verb):
                write.commit(session, event)


def _resumption(state: State, verb: driving.Init) -> Resumed | None:
    """Most resumes change nothing, and write nothing."""
    mode = None if verb.mode == state.mode or state.is_over else verb.mode
    return Resumed(mode=mode) if mode or state.status == PAUSED else None


def _other_run(slug: str) -> str:
    return f"`maestroctl init --slug {slug}` resumes it as it is. For a new run, use another slug, or add --force."


def _refuse_other_workflow(session: Session, verb: driving.Init) -> None:
    pinned = session.state.workflow
    if verb.workflow is not None and (file := pinning.find_workflow(session.context, verb.workflow)) != pinned:
        raise Setup("other_workflow", f"`{verb.slug}` is a run of {pinned}, not of {file}", _other_run(verb.slug))


def _refuse_other_inputs(session: Session, verb: driving.Init) -> None:
    workflow, inputs = session.flow.workflow, session.state.frames[ROOT].inputs
    given = pinning.given_inputs(session.flow, verb.slug, verb.input)
    try:
        types.refuse_unknown_inputs(workflow, given)
        for name, value in given.items():
            if types.clean_input(name, workflow.inputs[name], value) != inputs.get(name):
                raise Unusable(
                    f"`{verb.slug}` was started with `{name}` as {show(inputs.get(name))}, not {show(value)}"
                )
    except Unusable as fault:
        raise Setup("bad_input", str(fault), _other_run(verb.slug)) from None
