"""`check-tasks`."""

from __future__ import annotations

from maestroctl.core.task_graph import task_faults, task_order
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import CheckFailed
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import dig
from maestroctl.verbs.check import CheckTasks
from maestroctl.verbs.context import Context


def check_tasks(context: Context, verb: CheckTasks) -> dict[str, Json]:
    what = verb.file or "the text on stdin"
    document = _read(verb, what)
    tasks = dig(document, verb.key.split(".")) if isinstance(document, dict) else document
    if not isinstance(tasks, list):
        raise CheckFailed(f"{what} must be a list of tasks, or have one under `{verb.key}`")
    if faults := task_faults(tasks, files=verb.files, overlap=not verb.serial):
        raise CheckFailed(f"the tasks in {what} must be mended", faults)
    return {"ok": True, "tasks": task_order(tasks), "count": len(tasks)}


def _read(verb: CheckTasks, what: str) -> Json:
    try:
        with open(verb.file or 0, "rb", closefd=bool(verb.file)) as file:
            if file.isatty():
                raise verb.misuse("check-tasks needs a file, or the JSON on stdin")
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise CheckFailed(f"{what} is over the limit of 8 MB")
        return jsontext.decode(data.decode("utf-8-sig"))
    except OSError as error:
        raise CheckFailed(f"{what} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise CheckFailed(f"{what} is not JSON: {error}") from None
