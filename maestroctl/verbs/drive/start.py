"""`init`: start a run, or resume it."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from maestroctl import Deferred
from maestroctl.core.run import cleanups, engine, ledger
from maestroctl.core.run.events import Resumed, Started, Upgraded
from maestroctl.core.run.ledger import lineage
from maestroctl.core.run.state import PAUSED, ROOT, State
from maestroctl.core.workflow import types
from maestroctl.core.workflow.model import HUMAN
from maestroctl.errors import Setup
from maestroctl.features.memory import pages
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import clip, show
from maestroctl.system import now
from maestroctl.system.project import LEDGER, drivers
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import RunStore
from maestroctl.verbs import drive
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive.serve import run_scripts
from maestroctl.verbs.session import Session, pinning, write
from maestroctl.verbs.session.project_files import set_aside_replaced

if TYPE_CHECKING:
    from maestroctl.system.project import versions
else:
    versions = Deferred("system.project.versions")  # which a run's first start does not need


def init(context: Context, verb: drive.Init) -> dict[str, Json]:
    session = Session(context, verb, resuming=True)
    if drivers.is_driven(context.project, verb.slug):  # a second lead would dispatch its workers again
        raise drivers.driven(verb.slug)
    created = begin(session, verb)
    run_scripts(session)
    state, extras = session.state, session.extras
    extras.ok, extras.created, extras.slug, extras.workflow = True, created, state.slug, state.workflow
    extras.status, extras.cursors, session.shows_todo = state.status, state.cursors, True
    return session.reply()


def begin(session: Session, verb: drive.Init) -> bool:
    """Whether the run is new."""
    store = session.store
    if verb.workflow is not None and not verb.force and store.has_record() and store.ledger_folder() is None:
        _refuse_to_begin_anew(store)
    created = (verb.force or store.folder() is None) and create(session, verb)
    if not created:
        _resume(session, verb)
    return created


def _refuse_to_begin_anew(store: RunStore) -> None:
    if store.folder() is not None:
        state = store.find().state
        where = f"at {clip(', '.join(state.cursors), 200)}" if state.cursors else state.status
        message = f"the ledger of `{store.slug}` is gone, but this checkout has a record of that run, which is {where}"
        hint = (
            f"`maestroctl repair --slug {store.slug}` brings it back. For new work, use another slug, or add --force."
        )
        raise Setup("ledger_gone", message, hint)


def create(session: Session, verb: drive.Init) -> bool:
    """Start a new run. False if another call has just created it."""
    context, store = session.context, session.store
    file = _old_workflow(store, verb) if verb.workflow is None else pinning.find_workflow(context, verb.workflow)
    compiled = pinning.compile_file(context, file)
    pinning.check_routes(context.project, compiled)
    event = Started(
        slug=verb.slug,
        folder=store.folder_for(compiled.flow),
        epoch=0,
        at=now(),
        mode=verb.mode or HUMAN,
        workflow=file,
        pin=compiled.pin,
        memory=pages.for_a_run(context.project, compiled.flow.memory),
        given=pinning.given_inputs(compiled.flow, verb.slug, verb.input),
    )
    trial = compiled.flow.copy()
    trial.watches_code = False
    engine.apply(trial, None, event, DiskFiles(context.project))  # if it is refused, nothing is created
    with store.lock():
        if store.folder() and not verb.force:
            return False
        if verb.force:
            _refuse_to_drop_cleanups(store)
            set_aside_replaced(store, file)
        succeed(store, event)
        keep_old_run(store)
        session.use(compiled.flow, compiled.pin)
        write.record(session, event)
        pinning.save_pinned(store, session.state, compiled)
        store.replace(session.state)
    for warning in compiled.warnings:
        context.tell(warning)
    return True


def _refuse_to_drop_cleanups(store: RunStore) -> None:
    """A run that cannot be read cannot be cancelled either, so that one may be replaced."""
    with suppress(Setup):
        cleanups.refuse_to_drop(store.load())


def _old_workflow(store: RunStore, verb: drive.Init) -> str:
    try:
        return store.find().state.workflow
    except Setup as problem:
        if verb.force and problem.code in ("bad_ledger", "diverged"):
            problem.hint = "Name the workflow to start afresh with: add --workflow."
        raise


def succeed(store: RunStore, event: Started) -> None:
    """Make a new run the successor of whatever has had its slug here, so that git cannot bring that back."""
    event.id, event.epoch = os.urandom(8).hex(), 1
    if store.folder():
        earlier = [version.state for version in versions.present(store)]
        event.replaces = lineage.to_replace(earlier)
        event.epoch += max([state.epoch for state in earlier], default=int(not isinstance(event, Upgraded)))


def keep_old_run(store: RunStore) -> None:
    """Copy the ledger to a new name beside it, and the record too if it has more."""
    if folder := store.folder():
        path = store.project.path(folder, LEDGER)
        store.keep(path)
        keep_record(store, path)


def keep_record(store: RunStore, path: str) -> None:
    for version in versions.furthest(versions.present(store)):
        if version.source != LEDGER:
            store.keep(path, ledger.dumps(version.state))


def _resume(session: Session, verb: drive.Init) -> None:
    session.load()
    _refuse_other_workflow(session, verb)
    _refuse_other_inputs(session, verb)
    if _resumption(session.state, verb):
        with session.lock():
            session.load()
            if event := _resumption(session.state, verb):
                write.commit(session, event)


def _resumption(state: State, verb: drive.Init) -> Resumed | None:
    """Most resumes change nothing, and write nothing."""
    mode = None if verb.mode == state.mode or state.is_over else verb.mode
    return Resumed(mode=mode) if mode or state.status == PAUSED else None


def _other_run(slug: str) -> str:
    return f"`maestroctl init --slug {slug}` resumes it as it is. For a new run, use another slug, or add --force."


def _refuse_other_workflow(session: Session, verb: drive.Init) -> None:
    pinned = session.state.workflow
    if verb.workflow is not None and (file := pinning.find_workflow(session.context, verb.workflow)) != pinned:
        raise Setup("other_workflow", f"`{verb.slug}` is a run of {pinned}, not of {file}", _other_run(verb.slug))


def _refuse_other_inputs(session: Session, verb: drive.Init) -> None:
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
