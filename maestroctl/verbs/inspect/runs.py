"""`runs`. A project may have thousands, so it reads as little of each as it can, and imports little."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.errors import Setup
from maestroctl.system import now
from maestroctl.system.project.store import RunStore, outlines, task_ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.state import Outline, State
    from maestroctl.record import Json
    from maestroctl.system.project import Project
    from maestroctl.verbs import inspect
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.inspect import needs
    from maestroctl.verbs.session import alarms
else:
    alarms = Deferred("verbs.session.alarms")
    needs = Deferred("verbs.inspect.needs")


def runs(context: Context, verb: inspect.Runs) -> dict[str, Json]:
    rows = _needing_a_person(context) if verb.waiting else summaries(context.project)
    tasks = {"tasks": _asking_tasks(context)} if verb.waiting and not verb.due else {}
    return {"runs": [row for row in rows if not verb.due or _is_due(context, row)], **tasks}


def _is_due(context: Context, row: dict[str, Json]) -> bool:
    """A call for a run that is halted or held would be in vain, each time that cron made it."""
    has_come = row["wakes_at"] and row["wakes_at"] <= now()
    return bool(has_come) and not any(need.stops_all for need in needs.of_run(context, row["slug"]))


def _needing_a_person(context: Context) -> list[dict[str, Json]]:
    rows = []
    for slug, outline, found in needs.of_each(context):
        told = {"since": found[0].since, "needs": [need.row(context) for need in found]}
        rows.append({**summary(RunStore(context.project, slug), outline), **told})
    return sorted(rows, key=lambda row: row["since"])


def _asking_tasks(context: Context) -> list[dict[str, Json]]:
    found = [(id, need) for id in task_ids(context.project) for need in needs.of_task(context, id)]
    rows: list[dict[str, Json]] = [{"id": id, "since": need.since, "needs": [need.row(context)]} for id, need in found]
    return sorted(rows, key=lambda row: row["since"])


def summaries(project: Project) -> list[dict[str, Json]]:
    return [_plain(slug, outline) or summary(RunStore(project, slug), outline) for slug, outline in outlines(project)]


def _plain(slug: str, outline: Outline | None) -> dict[str, Json] | None:
    """The summary, if the outline alone gives it."""
    try:
        return _row(slug, outline, None) if outline and not outline.wakes_at else None
    except Setup:  # a row is garbled
        return None


def summary(store: RunStore, outline: Outline | None = None) -> dict[str, Json]:
    """`outline` is the run's, if the caller has just read it."""
    try:
        state = outline or store.outline() or store.load()
        return _row(store.slug, state, wakes_at(store, store.load()) if state.wakes_at else None)
    except (Setup, OSError) as error:
        unknown: dict[str, Json] = {"active": [], **dict.fromkeys(("workflow", "created_at", "updated_at", "wakes_at"))}
        return {"slug": store.slug, "status": "unreadable", **unknown, "reason": str(error)}


def _row(slug: str, state: Outline, wakes: str | None) -> dict[str, Json]:
    return {
        "slug": slug,
        "status": state.status,
        "workflow": state.workflow,
        "active": state.cursors,
        "created_at": state.created_at,
        "updated_at": state.updated_at,
        "wakes_at": wakes,
    }


def wakes_at(store: RunStore, state: State) -> str | None:
    return alarms.Alarms(store, state).next() if state.wakes_at else None
