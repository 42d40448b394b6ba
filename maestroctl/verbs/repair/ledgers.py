"""`repair`: make the ledger sound and current, and settle a run that has gone two ways for the side that is named."""

from __future__ import annotations

import os
import shutil
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from maestroctl.core.run import engine, ledger
from maestroctl.core.run.events import Event, Signalled
from maestroctl.core.run.ledger import lineage, merging
from maestroctl.core.run.state import State
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.system import files, now
from maestroctl.system.project import LEDGER, attachments, documents, versions
from maestroctl.system.project.store import RunStore, is_classic, upgrade_hint
from maestroctl.system.project.versions import OURS, THEIRS, Version
from maestroctl.verbs import repair as mending
from maestroctl.verbs.context import Context
from maestroctl.verbs.repair import recount
from maestroctl.verbs.session import Session


def repair(context: Context, verb: mending.Repair) -> dict[str, Json]:
    if verb.ours + verb.theirs + verb.forget > 1:
        raise verb.misuse("repair takes only one of --ours, --theirs and --forget")
    session = Session(context, verb)
    store = session.store
    if verb.forget:
        return _forget(context, store)
    if not (store.has_record() or _last_committed(store)):  # a call for a run that does not exist must create nothing
        _refuse_classic(store, store.existing_folder())
    with store.lock():
        survey = _survey(store)
        chosen = _choose(store, survey, OURS if verb.ours else THEIRS if verb.theirs else None)
        state = _reconcile(chosen.state, survey.all)
        dropped = _dropped(chosen.state, survey)
        is_current = survey.current is not None and state is survey.current.state
        is_behind = survey.current is not None and lineage.extends(state, survey.current.state)
        gives_way = bool(dropped) and lineage.give_way(dropped, state)
        is_a_merge = gives_way and bool(survey.current or survey.conflict)
        kept = None if is_behind or is_a_merge else store.keep(store.ledger_path())
        restored = attachments.restore(store, state, thorough=True)
        restored += documents.restore(store, state) if is_current else []
        if is_current:
            store.mend()
        else:
            store.replace(state)
    history = ledger.events(state)
    signals = recount.resend(session, dropped) if merging.unsent(history) else []
    votes = recount.recount(session, dropped) if merging.uncounted(history) else []
    state = session.state if signals or votes else state
    lost = lineage.not_carried(dropped, state)
    dropped = [event for event in lost if isinstance(event, Signalled)] if gives_way else lost
    scripts, choices = lineage.scripts_and_choices(dropped)
    message = _message(state, chosen if dropped or not is_current else None, restored, dropped)
    if not dropped and (votes or signals or (is_a_merge and not is_current)):
        message = f"Put both sides together; the run is {_where(state)}."
    return {
        "ok": True,
        "repaired": not is_current or bool(restored) or any(row["counted"] for row in (*votes, *signals)),
        "message": " ".join([message, *map(recount.in_words, [*votes, *signals])]),
        "slug": state.slug,
        "status": state.status,
        "cursors": state.cursors,
        "kept": kept,
        **({"dropped": {"events": len(dropped), "scripts": scripts, "choices": choices}} if dropped else {}),
        **({"votes": votes} if votes else {}),
        **({"signals": signals} if signals else {}),
        "next": context.command("next", "--slug", state.slug),
    }


def _refuse_classic(store: RunStore, folder: str) -> None:
    if is_classic(files.read_bytes(store.project.path(folder, LEDGER)) or b""):
        message = f"the ledger of `{store.slug}` is the classic engine's, and there is no other to restore"
        raise Setup("no_sound_ledger", message, upgrade_hint(store.slug))


class _Survey(NamedTuple):
    current: Version | None  # the ledger, if it is sound
    records: list[Version]
    conflict: dict[str, Version | None]  # git's sides, by flag
    all: list[Version]  # those that must not be dropped unasked


def _survey(store: RunStore) -> _Survey:
    current, conflict = versions.in_ledger(store), versions.sides_of_conflict(store)
    others = [current] if current else list(filter(None, conflict.values())) or _last_committed(store)
    records = versions.that_count(versions.recorded(store), current.state if current else None)
    return _Survey(current, records, conflict, [*others, *records])


def _last_committed(store: RunStore) -> list[Version]:
    """The last sound ledger in git, which can stand in for one that is damaged or gone."""
    return list(islice(versions.sound(store, versions.committed(store)), 1))


def _choose(store: RunStore, survey: _Survey, flag: str | None) -> Version:
    best, unasked = versions.furthest(survey.all), versions.to_go_on_with(survey.all)
    if flag and survey.conflict:
        return _side_of_conflict(store, survey, flag)
    if survey.conflict and not survey.current and ((best and not unasked) or not all(survey.conflict.values())):
        raise versions.in_conflict(store)
    if not best:
        message = f"there is no sound ledger of `{store.slug}` in this checkout or in git"
        raise Setup("no_sound_ledger", message, "Start over with init --force --workflow FILE.")
    if flag is None:
        if unasked is None:
            raise versions.diverged(store, best)
        return unasked
    # A side that an earlier `repair` or `init --force` has set aside may be chosen again.
    sides = [
        a
        for a in survey.all
        if not any(b.state.seq > a.state.seq and lineage.extends(b.state, a.state) for b in survey.all)
    ]
    if len({ledger.head(side.state) for side in sides}) == 1:
        hint = f"`maestroctl repair --slug {store.slug}` mends other damage."
        raise Setup("no_conflict", f"the run `{store.slug}` has not gone two ways", hint)
    return next((side for side in sides if side.flag == flag), sides[0])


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


def _where(state: State) -> str:
    return f"at {', '.join(state.cursors)}" if state.cursors else state.status


def _message(state: State, chosen: Version | None, restored: list[str], dropped: list[Event]) -> str:
    where = _where(state)
    if dropped and chosen:
        lost = f"The other side stays in the log, and no longer counts. It had {lineage.summary(dropped)}."
        return f"Kept {chosen.source}; the run is {where}. {lost}"
    if chosen:
        return f"Restored `{state.slug}` from {chosen.source}; the run is {where}."
    put_back = f", and {', '.join(restored)} is back beside it" if restored else ""
    return f"The ledger is sound{put_back}; the run is {where}."


def _forget(context: Context, store: RunStore) -> dict[str, Json]:
    if not store.has_record():
        store.existing_folder()
    with store.lock():
        if folder := store.ledger_folder():
            hint = "Only a run whose ledger is gone can be forgotten. Remove that folder first."
            raise Setup("has_ledger", f"`{store.slug}` has a ledger, in {folder}/", hint)
        for home in filter(os.path.isdir, store.journal.homes):
            shutil.rmtree(home)
        Path(store.spare_of_format_1).unlink(missing_ok=True)
    message = f"This checkout has forgotten `{store.slug}`."
    return {
        "ok": True,
        "repaired": False,
        "message": message,
        "slug": store.slug,
        "kept": None,
        "next": context.command("runs"),
    }
