"""Why a run needs a person. `runs --waiting`, `answer`, `notify`, the Stop hook and the board all ask here."""

from __future__ import annotations

import os
import time

from maestroctl import Deferred
from maestroctl.core.run import holds, occasions
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.occasions import Occasion
from maestroctl.core.run.state import PAUSED
from maestroctl.core.workflow.model import CONFIG_FILE, Gate
from maestroctl.errors import Setup
from maestroctl.syntax.values import as_text, clip
from maestroctl.system import now
from maestroctl.system.project import LEDGER, drivers
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore, outlines
from maestroctl.verbs.registry import OnRun
from maestroctl.verbs.session import Session
from maestroctl.wording import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run import gates, node_types, sleeps, votes
    from maestroctl.core.run.state import Outline, Question, State
    from maestroctl.core.workflow.model import Flow
    from maestroctl.record import Json
    from maestroctl.system.project import Project, task_questions
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.session import pinning
else:  # the Stop hook comes here at the end of each turn, and mostly finds no need
    gates = Deferred("core.run.gates")
    node_types = Deferred("core.run.node_types")
    sleeps = Deferred("core.run.sleeps")
    votes = Deferred("core.run.votes")
    task_questions = Deferred("system.project.task_questions")
    pinning = Deferred("verbs.session.pinning")

VOTES, PARKED, HALTED, DAMAGED, DELETED, TASK = "votes", "parked", "halted", "damaged", "deleted", "task"
MAX_WHY = 2000
MAX_ITEM = 200


class Need:
    def __init__(self, kind: str, step: str | None, why: str, since: str, hint: str, id: str) -> None:
        self.kind, self.step, self.why, self.since, self.hint = kind, step, why, since, hint
        self.id = id  # the same for as long as it stands
        self.item: str | None = None  # the title of the `for_each` item that the step works on
        self.is_in_ledger = False  # or else only this checkout's files show it
        self.stops_all = kind in (PAUSED, HALTED, DAMAGED)  # no work can start beside it

    @property
    def is_a_question(self) -> bool:
        """Whether `answer` can ask it."""
        return self.kind not in (PAUSED, PARKED, HALTED, DAMAGED, DELETED, TASK)

    def row(self, context: Context) -> dict[str, Json]:
        facts = {"kind": self.kind, "step": self.step, "why": clip(self.why, MAX_WHY), "since": self.since}
        return {**facts, "item": self.item, "hint": context.spell_out(self.hint), "id": self.id}


def of_run(context: Context, slug: str) -> list[Need]:
    """All that a run needs a person for, oldest first. It changes no run, and raises nothing about one."""
    return find(Session(context, OnRun(slug=slug), resuming=True))


def of_each(context: Context) -> Iterator[tuple[str, Outline | None, list[Need]]]:
    """Each run that needs a person, with its outline if it has one, and with what `of_run` gives."""
    survey = Survey()
    for slug, outline in outlines(context.project, *Survey.TABLES, or_lost=True):
        if found := survey.of_run(context, slug, outline):
            yield slug, outline, found


class Survey:
    """`of_run` for many runs, at one moment.

    A workflow that they share is checked and read once, and a run is loaded only if its outline leaves a doubt.
    """

    TABLES = ("artifacts", "approvals")  # which that outline must have

    def __init__(self) -> None:
        self._unedited: dict[tuple[str, str], Flow] = {}  # by file and pin
        self._were_parked: set[str] | None = None

    def of_run(self, context: Context, slug: str, outline: Outline | None) -> list[Need]:
        is_unedited = outline and not outline.keeps_pin and (outline.workflow, outline.pin) in self._unedited
        if outline and (outline.is_over or (is_unedited and self._goes_on(context.project, slug, outline))):
            return []
        session = _OneLook(context, slug, self._unedited)
        found = _by_loading(session)
        if outline:  # else it may be in the journal, which a store that is asked again can read on in
            session.store.forget()
        return found

    def _goes_on(self, project: Project, slug: str, outline: Outline) -> bool:
        """Whether `of_loaded` would surely find nothing."""
        try:
            if self._were_parked is None:
                self._were_parked = drivers.ever_parked(project)
            return not (
                occasions.may_stand(outline)
                or holds.may_find(outline, DiskFiles(project))
                or (slug in self._were_parked and drivers.parked(RunStore(project, slug)))
            )
        except (Setup, OSError):
            return False


class _OneLook(Session):
    def __init__(self, context: Context, slug: str, flows: dict[tuple[str, str], Flow]) -> None:
        super().__init__(context, OnRun(slug=slug), resuming=True)
        self._flows = flows

    def load(self, *, despite_edits: bool = False) -> None:
        self.state = state = self.store.load()
        if not state.keeps_pin and (flow := self._flows.get((state.workflow, state.pin))):
            self.use(flow, state.pin)
            return
        super().load(despite_edits=despite_edits)
        if not self.state.keeps_pin:
            self._flows[self.state.workflow, self.state.pin] = self.flow


def of_task(context: Context, id: str) -> list[Need]:
    """The question that a background task waits with."""
    if not (asked := task_questions.open_question(context.project, id)):
        return []
    hint = f"`maestroctl task attach {id}` asks you."
    return [Need(TASK, None, asked["text"], asked["at"], hint, f"{id}-{TASK}-{asked['seq']}")]


def find(session: Session) -> list[Need]:
    """`of_run`, in a session. That is left loaded, unless the run is over or a need `stops_all`."""
    return _by_loading(session, unless_over=True)


def _by_loading(session: Session, *, unless_over: bool = False) -> list[Need]:
    store = session.store
    try:
        if unless_over and store.is_surely_over():
            return []
        state = store.find().state
        found = [] if store.ledger_folder() else [_deleted(store, stops_all=False)]
        if not state.is_over:
            found += _load(session, state) or of_loaded(session)
    except (Setup, OSError) as error:
        found = _unreadable(store, error)
    return sorted(found, key=lambda need: need.since)


def of_loaded(session: Session) -> list[Need]:
    found = [*(_need(session, occasion) for occasion in asked(session)), *_parked(session)]
    for need in found:
        need.item = _item_at(session.state, need.step or "")
    return found


def _item_at(state: State, path: str) -> str | None:
    """The title of the innermost item on the way to a step."""
    while path := path.rpartition("/")[0]:
        item = state.frames[path].item if path in state.frames else None
        if title := item.get("title") if isinstance(item, dict) else item:
            return clip(as_text(title), MAX_ITEM)
    return None


def asked(session: Session) -> list[Occasion]:
    """The pause, or else the gates and interviews that a person can answer now, oldest first."""
    state = session.state
    if state.is_over:
        return []
    late = {path for path, _ in sleeps.ended(state, now())} if state.wakes_at else set()  # any call times them out
    standing = occasions.standing(state, None if state.status == PAUSED else session.hold())
    return [occasion for occasion in standing if occasion.question or occasion.step not in late]


def _load(session: Session, state: State) -> list[Need]:
    """Load the run, or say what halts it."""
    store = session.store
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
    state, path = session.state, occasion.step
    hint = f"`maestroctl answer {state.slug}` asks you."
    need = Need(occasion.kind, path or None, "", state.updated_at, hint, occasion.id)
    need.is_in_ledger = True
    if occasion.kind == PAUSED:
        _describe_pause(session, need, path)
    elif occasion.question:
        _describe_recovery(session, need, occasion.question)
    else:
        _describe_step(session, need, path)
    return need


def _describe_pause(session: Session, need: Need, path: str) -> None:
    state = session.state
    need.why, need.hint = "a person has paused it", f"`maestroctl init --slug {state.slug}` resumes it."
    need.since = choice.at if (choice := occasions.pausing(state)) else need.since
    if path in state.attempts and isinstance((location := location_at(session.flow, path)).node, Gate):
        need.why += f", when asked: {gates.prompt(state, location, location.node)}"


def _describe_recovery(session: Session, need: Need, question: Question) -> None:
    state = session.state
    need.why, need.stops_all = gates.recovery_prompt(question), question is not state.questions.get(question.step)
    if need.stops_all and not state.hold:
        proof = (state.approvals if question.kind == "changed" else state.artifacts).get(question.step)
        paths = [session.context.project.path(file) for file in (proof.files if proof else ())]
        need.since, need.is_in_ledger = _changed_at(paths, state.updated_at), False
    elif event := occasions.raising(state, question):
        need.since = event.at


def _describe_step(session: Session, need: Need, path: str) -> None:
    state, location, facts = session.state, location_at(session.flow, path), session.facts()
    need.since = state.steps[path].started_at or need.since
    if not isinstance(location.node, Gate):
        attempt = state.attempts[path]
        need.why = node_types.named(attempt.wants).status(facts, path, attempt)["question"]
    elif (ballot := votes.under_way(state, location, facts.files)) and (cast := ballot.votes()):
        lacking, voters = counted(ballot.option.quorum - len(cast), "more vote"), [vote.who or "" for vote in cast]
        need.kind, need.why = VOTES, f"`{ballot.option.id}` needs {lacking}, after {', '.join(voters)}"
    else:
        need.why = gates.prompt(state, location, location.node)


def _parked(session: Session) -> list[Need]:
    """The steps that a driver has left undone, until they are answered or a driver starts again."""
    state, found = session.state, []
    for path, (claim, why, since) in drivers.parked(session.store).items():
        if (attempt := state.attempts.get(path)) and attempt.claim == claim:
            id = Occasion(state, PARKED, f"{claim}-{since}").id
            again = session.context.command("run", "--slug", state.slug, *drivers.last_flags(session.store))
            found.append(Need(PARKED, path, why, since, f"`{again}` tries again.", id))
    return found


def _deleted(store: RunStore, *, stops_all: bool) -> Need:
    folder = store.folder() or next(filter(lambda f: os.path.isdir(store.project.path(f)), store.folders))
    since, hint = _changed_at([store.project.path(folder)]), f"`maestroctl repair --slug {store.slug}` restores it."
    id = "-".join([DELETED, *(tip.head for tip in store.journal.tips())])
    need = Need(DELETED, None, f"{folder}/{LEDGER} is gone", since, hint, id)
    need.stops_all = stops_all
    return need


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
