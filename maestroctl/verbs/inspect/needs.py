"""Why a run needs a person. `runs --waiting`, `answer`, `notify`, the Stop hook and the board all ask here."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from maestroctl.core.run import gates, node_types, occasions, sleeps, votes
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.occasions import Occasion
from maestroctl.core.run.state import PAUSED
from maestroctl.core.workflow.model import CONFIG_FILE, Gate
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system import now
from maestroctl.system.project import LEDGER, drivers
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import OnRun
from maestroctl.verbs.session import Session, pinning
from maestroctl.wording import counted

VOTES, PARKED, HALTED, DAMAGED, DELETED = "votes", "parked", "halted", "damaged", "deleted"
MAX_WHY = 2000


class Need(NamedTuple):
    kind: str
    step: str | None
    why: str
    since: str
    hint: str
    id: str  # the same for as long as it stands
    is_in_ledger: bool = False  # or else only this checkout's files show it
    stops_all: bool = True  # no work can start beside it

    @property
    def is_a_question(self) -> bool:
        """Whether `answer` can ask it."""
        return self.kind not in (PAUSED, PARKED, HALTED, DAMAGED, DELETED)

    def row(self, context: Context) -> dict[str, Json]:
        facts = {"kind": self.kind, "step": self.step, "why": clip(self.why, MAX_WHY), "since": self.since}
        return {**facts, "hint": context.spell_out(self.hint), "id": self.id}


def of_run(context: Context, slug: str) -> list[Need]:
    """All that a run needs a person for, oldest first. It changes no run, and raises nothing about one."""
    return find(Session(context, OnRun(slug=slug), resuming=True))


def find(session: Session) -> list[Need]:
    """`of_run`, in a session. That is left loaded, unless the run is over or a need `stops_all`."""
    store = session.store
    try:
        if store.header_if_over():
            return []
        state = store.find().state
        found = [] if store.ledger_folder() else [_deleted(store, stops_all=False)]
        if not state.is_over:
            found += _load(session) or of_loaded(session)
    except (Setup, OSError) as error:
        found = _unreadable(store, error)
    return sorted(found, key=lambda need: need.since)


def of_loaded(session: Session) -> list[Need]:
    return [*(_need(session, occasion) for occasion in asked(session)), *_parked(session)]


def asked(session: Session) -> list[Occasion]:
    """The pause, or else the gates and interviews that a person can answer now, oldest first."""
    state = session.state
    if state.is_over:
        return []
    late = {path for path, _ in sleeps.ended(state, now())} if state.wakes_at else set()  # any call times them out
    standing = occasions.standing(state, None if state.status == PAUSED else session.hold())
    return [occasion for occasion in standing if occasion.question or occasion.step not in late]


def _load(session: Session) -> list[Need]:
    """Load the run, or say what halts it."""
    store, state = session.store, session.store.find().state
    try:
        if os.path.exists(store.pinned_path(state)):
            session.load()
        else:  # which `load` would write anew
            session.state = state
            session.use(pinning.unedited(session.context, store, state).flow, state.pin)
    except Setup as problem:
        if problem.code == "bad_ledger":
            raise
        pinned = pinning.read_pinned(store, state)
        paths = list(map(Library(store.project).path, [state.workflow, *(pinned.workflows if pinned else ())]))
        since = _changed_at([*paths, *filter(os.path.exists, [store.project.path(CONFIG_FILE)])], state.updated_at)
        return [Need(HALTED, None, problem.message, since, problem.hint, Occasion(state, HALTED, state.seq).id)]
    return []


def _need(session: Session, occasion: Occasion) -> Need:
    state, path, question = session.state, occasion.step, occasion.question
    hint = f"`maestroctl answer {state.slug}` asks you."
    need = Need(
        occasion.kind, path or None, "", state.updated_at, hint, occasion.id, is_in_ledger=True, stops_all=False
    )
    if occasion.kind == PAUSED:
        choice, hint = occasions.pausing(state), f"`maestroctl init --slug {state.slug}` resumes it."
        since = choice.at if choice else state.updated_at
        return need._replace(why="a person has paused it", since=since, hint=hint, stops_all=True)
    if question is None:
        return _at_step(session, need._replace(since=state.steps[path].started_at or state.updated_at), path)
    need = need._replace(why=gates.recovery_prompt(question), stops_all=question is not state.questions.get(path))
    if need.stops_all and not state.hold:
        proof = (state.approvals if question.kind == "changed" else state.artifacts).get(path)
        paths = [session.context.project.path(file) for file in (proof.files if proof else ())]
        return need._replace(since=_changed_at(paths, state.updated_at), is_in_ledger=False)
    event = occasions.raising(state, question)
    return need._replace(since=event.at if event else state.updated_at)


def _at_step(session: Session, need: Need, path: str) -> Need:
    state, location, facts = session.state, location_at(session.flow, path), session.facts()
    if not isinstance(location.node, Gate):
        attempt = state.attempts[path]
        return need._replace(why=node_types.named(attempt.wants).status(facts, path, attempt)["question"])
    ballot = votes.under_way(state, location, facts.files)
    if ballot and (cast := ballot.votes()):
        lacking, voters = counted(ballot.option.quorum - len(cast), "more vote"), [vote.who or "" for vote in cast]
        return need._replace(kind=VOTES, why=f"`{ballot.option.id}` needs {lacking}, after {', '.join(voters)}")
    return need._replace(why=gates.prompt(state, location, location.node))


def _parked(session: Session) -> list[Need]:
    """The steps that a driver has left undone, until they are answered or a driver starts again."""
    state, found = session.state, []
    hint = f"`maestroctl run --slug {state.slug}` tries again."
    for path, (claim, why, since) in drivers.parked(session.store).items():
        if (attempt := state.attempts.get(path)) and attempt.claim == claim:
            id = Occasion(state, PARKED, f"{claim}-{since}").id
            found.append(Need(PARKED, path, why, since, hint, id, stops_all=False))
    return found


def _deleted(store: RunStore, *, stops_all: bool) -> Need:
    folder = store.folder() or next(filter(lambda f: os.path.isdir(store.project.path(f)), store.folders))
    since, hint = _changed_at([store.project.path(folder)]), f"`maestroctl repair --slug {store.slug}` restores it."
    id = "-".join([DELETED, *(tip.head for tip in store.journal.tips())])
    return Need(DELETED, None, f"{folder}/{LEDGER} is gone", since, hint, id, stops_all=stops_all)


def _unreadable(store: RunStore, error: Setup | OSError) -> list[Need]:
    if isinstance(error, Setup) and error.code == "no_run":
        is_lost = any(os.path.isdir(store.project.path(folder, "pinned")) for folder in store.folders)
        return [_deleted(store, stops_all=True)] if is_lost else []
    since = _changed_at([store.ledger_path()])
    return [Need(DAMAGED, None, str(error), since, getattr(error, "hint", ""), f"{DAMAGED}-{since}")]


def _changed_at(paths: list[str], not_before: str = "") -> str:
    """When the last of these files was changed. No ledger has that. For one that is gone, its folder tells."""
    times = [not_before]
    for path in paths:
        while not os.path.lexists(path):
            path = os.path.dirname(path)
        times.append(time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(os.lstat(path).st_mtime)))
    return max(times)
