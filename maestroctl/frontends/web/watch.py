"""A row for each run, with what it needs a person for, kept current at the cost of one `stat` for a run that is over.

A run is read again when its files change. Any other file of the project may hold a run back too, and time may end a
wait, so runs are also read again by the clock: those that were read longest ago first, and only so many in one poll.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from time import monotonic
from typing import NamedTuple

from maestroctl.core.run.state import ENDS, RUNNING, Outline
from maestroctl.errors import Setup
from maestroctl.headless.tasks.journal import Task
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system.files import names_in, stat_of
from maestroctl.system.project import LEDGER, LOCAL_RUNS, TRACKED_RUNS, Project
from maestroctl.system.project.store import RunStore, slugs, task_ids
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import activity, needs, runs

LOOK_AGAIN = 2  # seconds
LOOK_AGAIN_IF_OVER = 60  # for what no ledger shows, such as a record that is ahead of it
LIST_AGAIN = 10
REST = 50  # a run that is slow to read, as where git must be asked, is left alone for this many times as long
SPARE_TIME = 0.02  # seconds of one poll, for reading by the clock


class ReadOnlyStore(RunStore):
    """Keeps in memory what another store would cache in a file."""

    def __init__(self, project: Project, slug: str) -> None:
        super().__init__(project, slug)
        self._caches: dict[str, dict[str, Json]] = {}

    def cached(self, kind: str) -> dict[str, Json]:
        return self._caches.get(kind) or super().cached(kind)

    def cache(self, kind: str, value: dict[str, Json]) -> None:
        self._caches[kind] = value


def reader(context: Context, slug: str) -> Context:
    """A context in which a session on this run writes nothing."""
    own = Context(context.project, context.program, context.tell, context.typed)
    own.stores[slug] = ReadOnlyStore(context.project, slug)
    return own


class _Run:
    def __init__(self, context: Context, slug: str) -> None:
        self._context = reader(context, slug)
        self._store = self._context.stores[slug]
        self._seen: object = None
        self._is_over = False
        self.row: dict[str, Json] = {}
        self.due_at = 0.0

    def follow(self, ledger: object, survey: needs.Survey) -> bool:
        """Read it if its files have changed. Returns whether its row has."""
        seen = ledger, self._is_over or [*map(stat_of, self._store.journal.paths)]
        if seen == self._seen:
            return False
        is_changed = self.read(survey)
        self._seen = (ledger, True) if self._is_over else seen
        return is_changed

    def read(self, survey: needs.Survey) -> bool:
        """Returns whether its row has changed."""
        began = monotonic()
        outline = None
        with suppress(OSError):  # loading the run says why
            outline = self._store.outline(*survey.TABLES, "signals")
        summary, found = runs.summary(self._store, outline), survey.of_run(self._context, self._store.slug, outline)
        row = {key: summary[key] for key in ("slug", "status", "workflow", "updated_at", "active", "wakes_at")}
        self._is_over = row["status"] in ENDS
        if found and row["status"] == RUNNING:
            row["status"] = needs.HALTED if any(need.kind == needs.HALTED for need in found) else activity.WAITING
        row["doing"] = self._doing(outline) if row["status"] == RUNNING else None
        row["needs"] = [need.row(self._context) for need in found]
        before, self.row = self.row, row
        ended = monotonic()
        self.due_at = ended + max(LOOK_AGAIN_IF_OVER if self._is_over else LOOK_AGAIN, REST * (ended - began))
        return row != before

    def _doing(self, outline: Outline | None) -> str | None:
        """What is going on in a run that needs nobody."""
        with suppress(Setup, OSError):  # the next look says what has become of it
            found = activity.of_run(self._context.project, outline or self._store.find().state, (), is_held=False)
            return activity.liveliest(each.status for each in found.values()) if found else None
        return None


class Sight(NamedTuple):
    """The project at one moment."""

    runs: list[dict[str, Json]]
    task_ids: list[str]
    version: object  # it differs whenever the runs' rows do


class _Watch:
    def __init__(self, context: Context) -> None:
        self._context, self._lock = context, Lock()
        self._runs: dict[str, _Run] = {}
        self._task_ids: list[str] = []
        self._listed: object = None
        self._version = b""

    def look(self) -> Sight:
        with self._lock:
            ledgers, survey = self._ledgers(), needs.Survey()
            changes = [self._list(ledgers)]
            changes += [run.follow(ledgers.get(slug), survey) for slug, run in self._runs.items()]
            now = monotonic()
            for run in sorted((run for run in self._runs.values() if run.due_at <= now), key=lambda run: run.due_at):
                changes.append(run.read(survey))
                if monotonic() > now + SPARE_TIME:
                    break
            if any(changes):
                self._version = os.urandom(8)  # no count, which another server would repeat
            return Sight([run.row for run in self._runs.values()], self._task_ids, self._version)

    def _ledgers(self) -> dict[str, object]:
        """By the name of each run's folder. One that has no ledger, as a task's may not, is watched itself."""
        found: dict[str, object] = {}
        for home in map(self._context.project.path, (TRACKED_RUNS, LOCAL_RUNS)):
            for name in names_in(home):
                found[name] = found.get(name), stat_of(f"{home}/{name}/{LEDGER}") or stat_of(f"{home}/{name}")
        return found

    def _list(self, ledgers: dict[str, object]) -> bool:
        """Find the runs and tasks. Returns whether the runs are others than before."""
        listed = ledgers, monotonic() // LIST_AGAIN
        if listed == self._listed:
            return False
        project, before = self._context.project, self._runs
        self._runs = {slug: before.get(slug) or _Run(self._context, slug) for slug in slugs(project, or_lost=True)}
        self._task_ids, self._listed = task_ids(project), listed
        return self._runs.keys() != before.keys()


@lru_cache(16)
def _watch(context: Context) -> _Watch:
    return _Watch(context)


def look(context: Context) -> Sight:
    return _watch(context).look()


def task_sight(context: Context, id: str) -> object:
    """A process that dies changes no file, so while the task is active its lock is watched too."""
    task = Task(context.project, id)
    seen = stat_of(task.file("jsonl")), True
    return (seen[0], task.has_a_process()) if task_row(context, id, seen)["active"] else seen


@lru_cache(2**14)
def task_row(context: Context, id: str, seen: object) -> dict[str, Json]:
    task = Task(context.project, id)
    try:
        standing = task.peek()
    except Setup:
        return {"id": id, "status": "unreadable", "prompt": "", "created_at": "?", "updated_at": None, "active": False}
    row = {key: getattr(standing, key) for key in ("status", "created_at", "updated_at")}
    return {"id": id, **row, "prompt": clip(standing.prompt, 200), "active": standing.is_active}
