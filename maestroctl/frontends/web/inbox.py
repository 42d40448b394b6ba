"""The inbox: all that `runs --waiting` lists, as one list with the oldest first, and what is at work meanwhile."""

from __future__ import annotations

from functools import lru_cache

from maestroctl.core.run.state import RUNNING
from maestroctl.frontends.web import watch
from maestroctl.frontends.web.calls import Given, call, if_changed
from maestroctl.frontends.web.watch import task_row, task_sight
from maestroctl.record import Json
from maestroctl.system.project import drivers
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import needs

MAX_AT_WORK = 12


@call("inbox")
def inbox(context: Context, given: Given) -> Json:
    sight = watch.look(context)
    tasks = {id: task_sight(context, id) for id in sight.task_ids}
    running = [run for run in sight.runs if run["status"] == RUNNING]
    latest = sorted(running, key=lambda run: run["updated_at"], reverse=True)[:MAX_AT_WORK]
    driven = {run["slug"]: drivers.is_driven(context.project, run["slug"]) for run in latest}

    def answer() -> dict[str, Json]:
        waiting = [
            *(
                {**need, "slug": run["slug"], "workflow": run["workflow"]}
                for run in sight.runs
                for need in run["needs"]
            ),
            *(need for id, seen in tasks.items() for need in _of_task(context, id, seen)),
        ]
        return {
            "needs": sorted(waiting, key=lambda need: need["since"]),
            "at_work": {
                "runs": [{**run, "driven": driven[run["slug"]]} for run in latest],
                "left_out": len(running) - len(latest),
                "tasks": [row for id, seen in tasks.items() if (row := task_row(context, id, seen))["active"]],
            },
            "runs": len(sight.runs),
        }

    return if_changed(given, (sight.version, tasks, driven), answer)


@lru_cache(2**12)
def _of_task(context: Context, id: str, seen: object) -> list[dict[str, Json]]:
    prompt = task_row(context, id, seen)["prompt"]
    return [{**need.row(context), "task": id, "item": prompt} for need in needs.of_task(context, id)]


@call("commands")
def commands(context: Context, given: Given) -> Json:
    """What a board that cannot write gives in place of a run's controls."""
    slug = ("--slug", given.need("slug", str))
    return {"note": context.command("note", *slug, "--text", "-"), "cancel": context.command("cancel", *slug, "--exec")}
