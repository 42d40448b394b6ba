"""Tasks and their events. A question or a reply is never cut short."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import line, page, painted_status, table, usage
from maestroctl.record import Json
from maestroctl.wording import counted

RESULT_ROWS = 3  # of a tool's result, while it is live


def brief(task: Json) -> str:
    sent = f"Sent the {task['sent']}. " if "sent" in task else ""
    return "\n".join([sent + headline(task), *_next(task)])


def headline(task: Json) -> str:
    about = ", ".join(filter(None, [printable(task["agent"] or ""), usage(task["usage"])]))
    return f"Task {paint(task['id'], 'bold')} ({about}): {painted_status(task['status'])}"


def _next(task: Json) -> list[str]:
    return [paint(f"  {printable(task['next'])}", "dim")] if task["next"] else []


def listing(reply: Json) -> str:
    tasks = reply["tasks"]
    rows = list(map(_row, tasks))
    asking = (
        [paint(f"Task {task['id']} asks:", "bold"), *question(task["question"]), *_next(task)]
        for task in tasks
        if task["question"]
    )
    return page([table([["TASK", "STATUS", "AGENT", "UPDATED", "ABOUT"], *rows], 1), *asking]) if rows else "No tasks."


def _row(task: Json) -> list[str]:
    gist = f"({line(task['reason'], 60)}) {task['prompt']}" if task["reason"] else task["prompt"]
    return [task["id"], task["status"], printable(task["agent"] or ""), task["updated_at"], line(gist, 120)]


def conversation(task: Json) -> str:
    rows = [row for event in task["events"] for row in shown(event, whole=True)]
    return page([rows, [headline(task), *_next(task)]])


def shown(event: Json, *, whole: bool = False) -> list[str]:
    """An event as a part of the conversation. Most changes of status are no part of that."""
    kind = event.get("kind", event["event"])
    if kind == "task:status":
        return _ending(event)
    if kind == "task:waiting":
        return question(event)
    text = rows_of(event["text"])
    if kind in ("message", "answer"):
        return [paint(f"> {row}", "bold") for row in text]
    if kind == "tool":
        return [paint(row, "cyan") for row in _under("* ", text if whole else [line(event["text"], 200)])]
    if kind == "result":
        return [paint(f"  | {row}", "dim") for row in (text if whole else _start_of(text))]
    return [paint(row, "dim") for row in _under("note: ", text)] if kind == "notice" else text


def logged(event: Json) -> list[str]:
    """An event with its time and its name."""
    what = [event["status"], *rows_of(event.get("reason", ""))] if "status" in event else rows_of(event["text"])
    what = question(event) if event["event"] == "task:waiting" else what
    kind = f"{event['kind']}: " if "kind" in event else ""
    return _under(f"{event['at'][11:19]} {event['event']:<12} {kind}", what)


def question(asked: Json) -> list[str]:
    options = [f"  {number}. {printable(option['label'])}" for number, option in enumerate(asked["options"], 1)]
    return [*(paint(f"? {row}", "yellow") for row in rows_of(asked["text"])), *options]


def _ending(event: Json) -> list[str]:
    if event["status"] == "failed":
        return [paint(row, "red") for row in _under("Failed: ", rows_of(event["reason"]))]
    return [paint("Cancelled.", "dim")] if event["status"] == "cancelled" else []


def rows_of(text: str) -> list[str]:
    return [printable(row.expandtabs()) for row in text.replace("\r\n", "\n").rstrip("\n").split("\n")] if text else []


def _under(start: str, rows: list[str]) -> list[str]:
    return [(" " * len(start) if number else start) + row for number, row in enumerate(rows)]


def _start_of(rows: list[str]) -> list[str]:
    more = len(rows) - RESULT_ROWS
    shown = [row[:200] for row in rows[:RESULT_ROWS]]
    return [*shown, f"... and {counted(more, 'more line')}"] if more > 0 else shown
