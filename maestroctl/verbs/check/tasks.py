"""`check-tasks`."""

from __future__ import annotations

from maestroctl.core.task_graph import task_faults, task_order
from maestroctl.errors import CheckFailed
from maestroctl.record import Json
from maestroctl.verbs.check import CheckTasks
from maestroctl.verbs.check.given_list import named, read_list
from maestroctl.verbs.context import Context


def check_tasks(context: Context, verb: CheckTasks) -> dict[str, Json]:
    tasks = read_list(verb, verb.file, verb.key, "tasks")
    if faults := task_faults(tasks, files=verb.files, overlap=not verb.serial):
        raise CheckFailed(f"the tasks in {named(verb.file)} must be mended", faults)
    return {"ok": True, "tasks": task_order(tasks), "count": len(tasks)}
