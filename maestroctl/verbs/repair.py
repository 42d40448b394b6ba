"""`repair`: make the ledger sound and current, and settle a run that has gone two ways for the side that is named."""

from __future__ import annotations

import os
import shutil
from typing import NamedTuple

from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.run import engine, ledger, lineage
from maestroctl.run.events import Event
from maestroctl.run.state import State
from maestroctl.system import attachments, files, versions
from maestroctl.system.store import LEDGER, RunStore, is_classic, upgrade_hint
from maestroctl.system.versions import OURS, THEIRS, Version
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import now
from maestroctl.verbs.table import mending


def repair(context: Context, verb: mending.Repair) -> dict[str, Json]:
    if verb.ours + verb.theirs + verb.forget > 1:
        raise verb.misuse("repair takes only one of --ours, --theirs and --forget")
    store = RunStore(context.project, verb.slug)
    if verb.forget:
        return _forget(context, store)
    if not (store.tips() or _spares(store)):  # a call for a run that does not exist must create nothing
        _refuse_classic(store, store.existing_folder())
    with store.lock():
        survey = _survey(store)
        chosen = _choose(store, survey, OURS if verb.ours else THEIRS if verb.theirs else None)
        state = _reconcile(chosen.state, survey.all)
        dropped = _dropped(chosen.state, survey)
        is_current = survey.current is not None and state is survey.current.state
        is_behind = survey.current is not None and lineage.extends(state, survey.current.state)
        kept = None if is_behind else store.keep(survey.path)
        restored = attachments.restore(store, state, thorough=True)
        if is_current:
            store.record(state)
        else:
            store.replace(state)
    scripts, choices = lineage.scripts_and_choices(dropped)
    return {
        "ok": True,
        "repaired": not is_current or bool(restored),
        "message": _message(state, chosen if dropped or not is_current else None, restored, dropped),
        "slug": state.slug,
        "status": state.status,
        "cursors": state.cursors,
        "kept": kept,
        **({"dropped": {"events": len(dropped), "scripts": scripts, "choices": choices}} if dropped else {}),
        "next": context.command("next", "--slug", state.slug),
    }


def _refuse_classic(store: RunStore, folder: str) -> None:
    if is_classic(files.read_bytes(store.project.path(folder, LEDGER)) or b""):
        message = f"the ledger of `{store.slug}` is the classic engine's, and there is no other to restore"
        raise Setup("no_sound_ledger", message, upgrade_hint(store.slug))


class _Survey(NamedTuple):
    path: str  # of the ledger
    current: Version | None  # the ledger, if it is sound
    records: list[Version]
    conflict: dict[str, Version | None]  # git's sides, by flag
    all: list[Version]  # those that must not be dropped unasked


def _survey(store: RunStore) -> _Survey:
    path = store.project.path(store.ledger_folder() or store.folders[0], LEDGER)
    data = files.read_bytes(path) or b""
    current = next(versions.sound(store, [(LEDGER, data)]), None)
    records, conflict = versions.recorded(store), versions.sides_of_conflict(store, data)
    if current:
        others = [current]
    else:
        others = list(filter(None, conflict.values())) or _spares(store, with_format_1=not records)
    return _Survey(path, current, records, conflict, [*others, *records])


def _spares(store: RunStore, with_format_1: bool = True) -> list[Version]:
    """What can stand in for a ledger that is damaged or gone: the last sound one in git, and format 1's local copy."""
    local = versions.sound(store, versions.spare_of_format_1(store) if with_format_1 else [])
    return [*local, *filter(None, [next(versions.sound(store, versions.committed(store)), None)])]


def _choose(store: RunStore, survey: _Survey, flag: str | None) -> Version:
    best = versions.furthest(survey.all)
    if flag and survey.conflict:
        return _side_of_conflict(store, survey, flag)
    if survey.conflict and not survey.current and (len(best) > 1 or not all(survey.conflict.values())):
        raise versions.in_conflict(store, store.existing_folder())
    if not best:
        message = f"there is no sound ledger of `{store.slug}` in this checkout or in git"
        raise Setup("no_sound_ledger", message, "Start over with init --force --workflow FILE.")
    if len(best) > 1 and flag is None:
        raise versions.diverged(store, best)
    if len(best) == 1 and flag:
        hint = f"`maestroctl repair --slug {store.slug}` mends other damage."
        raise Setup("no_conflict", f"the run `{store.slug}` has not gone two ways", hint)
    return next((version for version in best if version.flag == flag), best[0])


def _side_of_conflict(store: RunStore, survey: _Survey, flag: str) -> Version:
    side = survey.conflict[flag]
    if side is None:
        hint = f"Try the other side, or start over with `maestroctl init --slug {store.slug} --force`."
        raise Setup("no_sound_ledger", f"the side {flag} of the conflict is not a sound ledger", hint)
    return versions.with_record(side, survey.records)


def _lacking(state: State, others: list[Version]) -> list[Version]:
    return versions.furthest([other for other in others if not lineage.includes(state, other.state)])


def _reconcile(state: State, others: list[Version]) -> State:
    """The state with an event for each side that it lacks."""
    for _, loser in _lacking(state, others):
        event = lineage.reconciliation(state, loser)
        event.at = now()
        state = engine.reconcile(state, event)[0]
    return state


def _dropped(state: State, survey: _Survey) -> list[Event]:
    """The events that stop counting now, and those of this checkout that a repair elsewhere has dropped."""
    losers = [version.state for version in (*_lacking(state, survey.all), *versions.furthest(survey.records))]
    lines = (line for loser in losers for line in ledger.event_lines(loser)[lineage.shared(state, loser) :])
    return [ledger.event_of(line) for line in dict.fromkeys(lines)]


def _message(state: State, chosen: Version | None, restored: list[str], dropped: list[Event]) -> str:
    where = f"at {', '.join(state.cursors)}" if state.cursors else state.status
    if dropped and chosen:
        lost = f"The other side stays in the log, and no longer counts. It had {lineage.summary(dropped)}."
        return f"Kept {chosen.source}; the run is {where}. {lost}"
    if chosen:
        return f"Restored `{state.slug}` from {chosen.source}; the run is {where}."
    put_back = f", and {', '.join(restored)} is back beside it" if restored else ""
    return f"The ledger is sound{put_back}; the run is {where}."


def _forget(context: Context, store: RunStore) -> dict[str, Json]:
    store.existing_folder()
    with store.lock():
        if folder := store.ledger_folder():
            hint = "Only a run whose ledger is gone can be forgotten. Remove that folder first."
            raise Setup("has_ledger", f"`{store.slug}` has a ledger, in {folder}/", hint)
        for home in filter(os.path.isdir, map(os.path.dirname, store.journals)):
            shutil.rmtree(home)
    message = f"This checkout has forgotten `{store.slug}`."
    return {
        "ok": True,
        "repaired": False,
        "message": message,
        "slug": store.slug,
        "kept": None,
        "next": context.command("runs"),
    }
