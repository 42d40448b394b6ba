"""The `task` verbs that answer at once."""

from __future__ import annotations

from maestroctl.errors import Setup
from maestroctl.headless.tasks import control
from maestroctl.headless.tasks.journal import Task
from maestroctl.headless.tasks.state import FAILED
from maestroctl.headless.tasks.verbs import Cancel, List, Resume, Send, Submit, View
from maestroctl.record import Json
from maestroctl.system.project import store
from maestroctl.verbs.context import Context


def submit(context: Context, verb: Submit) -> dict[str, Json]:
    task = control.submit(context.project, control.settings_of(verb), verb.agent.lstrip("@"), " ".join(verb.text))
    return summary(context, task)


def list_(context: Context, verb: List) -> dict[str, Json]:
    """Oldest first."""
    tasks = [Task(context.project, id) for id in store.task_ids(context.project)]
    rows = [(task.began, row) for task in tasks if (row := _listed(context, task, verb.status))]
    return {"tasks": [row for _, row in sorted(rows, key=lambda pair: pair[0])]}


def _listed(context: Context, task: Task, wanted: str | None) -> dict[str, Json] | None:
    try:
        state = task.look()
    except Setup as problem:
        damage = {"status": FAILED, "reason": problem.message, "question": None, "next": None}
        return {**summary(context, task), **damage} if wanted in (None, FAILED) else None
    is_made = bool(state.settings)
    return _shown(context, task) if is_made and wanted in (None, state.status) else None


def view(context: Context, verb: View) -> dict[str, Json]:
    task = Task.find(context.project, verb.task)
    task.look()
    events = task.public()
    return {**_shown(context, task), "events": events}


def send(context: Context, verb: Send) -> dict[str, Json]:
    id, *words = verb.task_and_text
    if not words:
        raise verb.misuse("task send needs a task and a text")
    task = Task.find(context.project, id)
    sent = control.send(task, " ".join(words), verb.question)
    return {**summary(context, task), "sent": sent}


def cancel(context: Context, verb: Cancel) -> dict[str, Json]:
    task = Task.find(context.project, verb.task)
    control.cancel(context, task)
    return summary(context, task)


def resume(context: Context, verb: Resume) -> dict[str, Json]:
    task = Task.find(context.project, verb.task)
    control.resume(task, verb.model, tuple(verb.allow))
    return summary(context, task)


def _shown(context: Context, task: Task) -> dict[str, Json]:
    row = summary(context, task)
    if row["question"]:
        task.note_shown(row["question"])
    return row


def summary(context: Context, task: Task) -> dict[str, Json]:
    state = task.state
    return {
        "id": task.id,
        "status": state.status,
        "agent": state.settings.get("agent"),
        "runtime": state.settings.get("runtime"),
        "prompt": state.prompt,
        "created_at": state.created_at,
        "updated_at": state.updated_at,
        "reply": state.reply,
        "question": state.question and {key: state.question[key] for key in ("seq", "text", "options")},
        "reason": state.reason or None,
        "died": state.died,
        "usage": state.usage.dump(),
        "next": _next_command(context, task),
    }


def _next_command(context: Context, task: Task) -> str | None:
    if task.state.question:
        return f"{context.command('task', 'send', task.id)} ANSWER"
    if task.state.is_active:
        return context.command("task", "attach", task.id)
    return context.command("task", "resume", task.id) if task.state.status == FAILED else None
