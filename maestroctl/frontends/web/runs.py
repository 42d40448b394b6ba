"""The calls of the board. They only read. Each but `verify` is polled, as `changes` says."""

from __future__ import annotations

from itertools import islice
from typing import Iterator

from maestroctl.core.run.ledger.audit import Unreplayable
from maestroctl.errors import Refused
from maestroctl.frontends.web import standing, step_files, watch
from maestroctl.frontends.web.calls import Given, call, if_changed, sights
from maestroctl.frontends.web.recording import Moment, Recording, recording_of
from maestroctl.frontends.web.report import Report, marks
from maestroctl.headless.tasks import handlers
from maestroctl.headless.tasks.journal import Task
from maestroctl.record import Json
from maestroctl.syntax.values import clip, show
from maestroctl.system.files import stat_of
from maestroctl.verbs.check import Verify, verify
from maestroctl.verbs.context import Context

MAX_TURNS = 200  # of a task
MAX_TURN = 20_000  # characters
_MAX_WATCHED = 2000


@call("runs")
def runs(context: Context, given: Given) -> Json:
    sight = watch.look(context)
    tasks = {id: watch.task_sight(context, id) for id in sight.task_ids}

    def answer() -> dict[str, Json]:
        made = [row for row in (watch.task_row(context, *each) for each in tasks.items()) if row["created_at"]]
        return {"runs": sight.runs, "tasks": made, "start": context.command("init", "--help")}

    return if_changed(given, (sight.version, tasks), answer)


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

    return if_changed(given, watch.task_sight(context, task.id), answer)


@call("run")
def run(context: Context, given: Given) -> Json:
    """`slug`, as it stood after the event `seq` or stands now; one `level` of its graph, and one `step` in full."""
    recording, step = recording_of(context, given.need("slug", str)), given.maybe("step", str)
    with recording.lock:
        recording.refresh()
        watched = sights(map(context.project.path, islice(_watched(recording.now, step), _MAX_WATCHED)))
        now = standing.now(recording, watched)

        def answer() -> dict[str, Json]:
            moment, fault = _moment(recording, given.maybe("seq", int))
            report = Report(moment, now if moment.is_now else standing.then(moment.state))
            return {
                "run": report.run(),
                "level": report.level(given.maybe("level", str)),
                "step": report.step(step) if step else None,
                "timeline": {"length": len(recording.rows), "marks": marks(recording.rows), "fault": fault},
            }

        return if_changed(given, (recording.seen, recording.sources(), now, watched), answer)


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
