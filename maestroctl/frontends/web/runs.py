"""The calls of the board. They only read. Each but `verify` is polled, as `changes` says."""

from __future__ import annotations

from functools import lru_cache
from itertools import islice
from threading import Lock
from time import monotonic
from typing import Iterator

from maestroctl.core.run.ledger.audit import Unreplayable
from maestroctl.core.run.state import ENDS, RUNNING
from maestroctl.errors import Refused, Setup
from maestroctl.frontends.web import levels, step_files
from maestroctl.frontends.web.calls import Given, call, if_changed, sights
from maestroctl.frontends.web.recording import Moment, Recording, recording_of
from maestroctl.frontends.web.report import Report, marks
from maestroctl.headless.tasks import handlers
from maestroctl.headless.tasks.journal import Task
from maestroctl.record import Json
from maestroctl.syntax.values import clip, show
from maestroctl.system.files import stat_of
from maestroctl.system.project import Project, drivers
from maestroctl.system.project.store import RunStore, slugs, task_ids
from maestroctl.verbs.check import Verify, verify
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import needs, status

MAX_TURNS = 200  # of a task
MAX_TURN = 20_000  # characters
LOOK_AGAIN = 5  # seconds
_KEPT_ROWS = 2**14
_MAX_WATCHED = 2000


@call("runs")
def runs(context: Context, given: Given) -> Json:
    project = context.project
    seen = {slug: _run_row(context, slug) for slug in slugs(project, or_lost=True)}
    tasks = {id: _task_sight(context, id) for id in task_ids(project)}

    def answer() -> dict[str, Json]:
        made = [row for row in (_task_row(context, *each) for each in tasks.items()) if row["created_at"]]
        return {"runs": list(seen.values()), "tasks": made, "start": context.command("init", "--help")}

    return if_changed(given, (seen, tasks), answer)


class _ReadOnlyStore(RunStore):
    """Keeps in memory what another store would cache in a file."""

    def __init__(self, project: Project, slug: str) -> None:
        super().__init__(project, slug)
        self._caches: dict[str, dict[str, Json]] = {}

    def cached(self, kind: str) -> dict[str, Json]:
        return self._caches.get(kind) or super().cached(kind)

    def cache(self, kind: str, value: dict[str, Json]) -> None:
        self._caches[kind] = value


@lru_cache(_KEPT_ROWS)
def _reader(context: Context, slug: str) -> tuple[Context, Lock]:
    own = Context(context.project, context.program, context.tell, context.typed)
    own.stores[slug] = _ReadOnlyStore(context.project, slug)
    return own, Lock()


def _run_row(context: Context, slug: str) -> dict[str, Json]:
    """Any file of the project may hold back an unfinished run, so such a run is also looked at again by the clock."""
    stamp = RunStore(context.project, slug).stamp()
    is_over = _summary(context.project, slug, stamp)["status"] in ENDS
    return _row_with_needs(context, slug, stamp, None if is_over else monotonic() // LOOK_AGAIN)


@lru_cache(_KEPT_ROWS)
def _summary(project: Project, slug: str, stamp: object) -> dict[str, Json]:
    row = status.summary(RunStore(project, slug))
    return {key: row[key] for key in ("slug", "status", "workflow", "updated_at")}


@lru_cache(_KEPT_ROWS)
def _row_with_needs(context: Context, slug: str, stamp: object, period: float | None) -> dict[str, Json]:
    row, (reader, lock) = dict(_summary(context.project, slug, stamp)), _reader(context, slug)
    with lock:
        found = needs.of_run(reader, slug)
    if found and row["status"] == RUNNING:
        row["status"] = needs.HALTED if any(need.kind == needs.HALTED for need in found) else levels.WAITING
    return {**row, "needs": [need.row(context) for need in found]}


def _task_sight(context: Context, id: str) -> object:
    """A process that dies changes no file, so while the task is active its lock is watched too."""
    task = Task(context.project, id)
    seen = stat_of(task.file("jsonl")), True
    return (seen[0], task.has_a_process()) if _task_row(context, id, seen)["active"] else seen


@lru_cache(_KEPT_ROWS)
def _task_row(context: Context, id: str, seen: object) -> dict[str, Json]:
    task = Task(context.project, id)
    try:
        standing = task.peek()
    except Setup:
        return {"id": id, "status": "unreadable", "prompt": "", "created_at": "?", "updated_at": None, "active": False}
    row = {key: getattr(standing, key) for key in ("status", "created_at", "updated_at")}
    return {"id": id, **row, "prompt": clip(standing.prompt, 200), "active": standing.is_active}


@call("task")
def task_(context: Context, given: Given) -> Json:
    """To see an approval here does not count as having been shown it, so the command is one that shows it."""
    task = Task.find(context.project, given.need("id", str))

    def answer() -> dict[str, Json]:
        standing = task.peek()
        said = [event for event in task.public() if "text" in event]
        turns = [
            {"at": event["at"], "kind": event.get("kind", event["event"]), "text": clip(event["text"], MAX_TURN)}
            for event in said[-MAX_TURNS:]
        ]
        attach = {"next": context.command("task", "attach", task.id)} if standing.question else {}
        return {**handlers.summary(context, task), **attach, "turns": turns, "left_out": len(said) - len(turns)}

    return if_changed(given, _task_sight(context, task.id), answer)


@call("run")
def run(context: Context, given: Given) -> Json:
    """`slug`, as it stood after the event `seq` or stands now; one `level` of its graph, and one `step` in full."""
    recording, step = recording_of(context, given.need("slug", str)), given.maybe("step", str)
    with recording.lock:
        recording.refresh()
        driven, seq = drivers.is_driven(context.project, recording.store.slug), given.maybe("seq", int)

        def answer() -> dict[str, Json]:
            moment, fault = _moment(recording, seq)
            report = Report(moment)
            return {
                "run": report.run(driven),
                "level": report.level(given.maybe("level", str)),
                "step": report.step(step) if step else None,
                "timeline": {"length": len(recording.rows), "marks": marks(recording.rows), "fault": fault},
            }

        watched = sights(map(context.project.path, islice(_watched(recording.now, step), _MAX_WATCHED)))
        return if_changed(given, (recording.seen, recording.sources(), driven, watched), answer)


def _moment(recording: Recording, seq: int | None) -> tuple[Moment, str | None]:
    try:
        return recording.at(seq), None
    except Unreplayable as fault:
        return recording.now, str(fault)


def _watched(now: Moment, step: str | None) -> Iterator[str]:
    """The step's own files, and those that can raise a hold."""
    state = now.state
    if step:
        yield from (file.path for file in (*step_files.artifacts(now, step), *step_files.step_logs(now, step)))
    for _, proof in () if state.is_over else (*state.approvals.items(), *state.artifacts.items()):
        for path in proof.files:
            yield path
            yield from step_files.files_in(now.recording.context.project, path)


@call("paper")
def paper(context: Context, given: Given) -> Json:
    """`name` picks one of the artifacts and logs that the ledger has for `step`."""
    recording = recording_of(context, given.need("slug", str))
    step, name = given.need("step", str), given.need("name", str)
    with recording.lock:
        recording.refresh()
        moment, _ = _moment(recording, given.maybe("seq", int))
        own = {each.path: each for each in (*step_files.artifacts(moment, step), *step_files.step_logs(moment, step))}
    if name not in own:
        raise Refused("not_recorded", f"{show(name, 200)} is no artifact or log of that step")
    seen = own[name], stat_of(context.project.path(name))
    return if_changed(given, seen, lambda: step_files.read(context.project, own[name]))


@call("verify")
def verify_(context: Context, given: Given) -> Json:
    report = verify.verify(context, Verify(slug=given.need("slug", str)))
    return {"findings": report["findings"], "events": report["runs"][0]["events"]}
