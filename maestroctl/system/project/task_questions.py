"""The one thing that the verbs read of a background task's journal. `headless/tasks/` writes it, and reads the rest."""

from __future__ import annotations

import json

from maestroctl.record import Json
from maestroctl.system import files
from maestroctl.system.project import LOCAL_RUNS, Project


def open_question(project: Project, id: str) -> dict[str, Json] | None:
    """The event in which a task that waits has asked. A damaged journal asks nothing, and `task list` reports it."""
    data = files.read_bytes(project.path(LOCAL_RUNS, id, "task.jsonl")) or b""
    try:
        for line in reversed(data.split(b"\n")[:-1]):
            event: dict[str, Json] = json.loads(line)
            if event["event"] == "task:waiting":
                return {key: event[key] for key in ("text", "at", "seq")}
            if event["event"] == "task:status" and event["status"] != "waiting":
                break
    except (ValueError, LookupError, TypeError):
        pass
    return None
