"""`status`, `runs`, and how a driven run ended."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.run.showing import without_pointer
from maestroctl.core.workflow.model import Tests
from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import (
    MAX_LINES,
    duration,
    line,
    lines,
    origin,
    page,
    painted_status,
    pairs,
    run_title,
    table,
    titled,
    usage,
)
from maestroctl.record import Json
from maestroctl.syntax import durations
from maestroctl.syntax.values import as_text
from maestroctl.system import now
from maestroctl.wording import counted

MAX_ROWS = 200


def status(run: Json) -> str:
    mode = f", in {run['mode']} mode" if run["mode"] != "human" else ""
    kept = " as pinned (rebase --keep)" if run["keeps_pin"] else ""
    fork = ", forked from {slug} at {step}".format(**run["forked_from"]) if run["forked_from"] else ""
    facts = paint(printable(f"{run['workflow']}{kept}{mode}{fork}, last changed {run['updated_at']}"), "dim")
    trees = [[line(w["branch"], 80), w["commit"][:12], _folder(w)] for w in run["worktrees"][:MAX_LINES]]
    summary = [text for each in run["summaries"] for text in each["lines"]]
    sections = [
        [run_title(run), facts],
        titled("Inputs", [pairs({name: value}, 110) for name, value in run["inputs"].items()]),
        titled("Steps", _steps(run["steps"], {row["step"]: row["activity"] for row in run["waiting"]})),
        titled("Spent", run["budget"]["lines"] if run["budget"] else []),
        titled("Decisions", table([_decision(gate) for gate in run["gates"][-MAX_LINES:]])),
        titled("Take note", [line(text, 600) for text in run["cautions"]]),
        titled("Worktrees", table(trees)),
        titled("Notes", [_note(note) for note in run["notes"]]),
        titled("Outputs", [pairs({name: value}, 400) for name, value in run["outputs"].items()]),
        titled("Why it stopped" if run["status"] == "cancelled" else "Why it failed", lines(run["reason"] or "")),
        titled("Failed clean-ups", [pairs({step: why}, 400) for step, why in run["failed_cleanups"].items()]),
        titled("Ending", [f"as {run['ending']}, once its clean-ups have run"] if run["ending"] else []),
        titled("Child runs, now", table([_child(child) for child in run["children"]], painted=1)),
        *_questions([row for row in run["waiting"] if row.get("question")], summary),
        titled("Waiting", table([_work(row) for row in run["waiting"] if not row.get("question")][:MAX_ROWS])),
        titled("Halted", lines("\n".join(run["halted"].values())) if run["halted"] else []),
    ]
    only_people = run["waiting"] and all(row.get("options") for row in run["waiting"])
    if run["next"] and not only_people:
        sections.append(titled("Next", [printable(run["next"])]))
    return page(sections)


def _folder(worktree: Json) -> str:
    return "(only the branch is left)" if worktree.get("absent") else printable(worktree["path"])


def _steps(steps: dict[str, Json], activities: dict[str, str]) -> list[str]:
    rows = []
    for path, step in list(steps.items())[-MAX_ROWS:]:
        word = activities.get(path, "running") if step["status"] == "running" else step["status"]
        word = "running" if word == "served" else word
        if word == "pending" and step["visits"]:
            word = "ran before"  # a loop has gone back past it, and it may never come again
        outputs = dict(step["outputs"])
        if step["type"] == "parallel" and outputs:
            outputs = {result["id"]: result["status"] for result in outputs["results"]}
        if "tests" in step:
            outputs = {name: value for name, value in outputs.items() if name not in Tests.OUTPUTS}
        said = "; ".join(filter(None, [line(step.get("tests", ""), 100), pairs(outputs, 70)]))
        detail = line(step["reason"], 70) if step["reason"] else said
        visits = f"visit {step['visits']}" if step["visits"] > 1 else ""
        rows.append(
            [path, word, _duration(step) if step["started_at"] and step["status"] != "pending" else "", visits, detail]
        )
    hidden = len(steps) - len(rows)
    note = [f"({hidden:,} earlier steps are left out; --json has them all)"] if hidden else []
    return note + table(rows, painted=1)


def _duration(step: Json) -> str:
    return duration(durations.between(step["started_at"], step["ended_at"] or now()))


def _decision(gate: Json) -> list[str]:
    who = "; ".join(origin(vote) for vote in gate.get("votes", [gate]) if "via" in vote)
    by = f"by {gate['by']}" + (f" ({line(who, 200)})" if who else "")
    return [gate["step"], gate["option"], by, gate["at"], line(gate["input"] or "", 70)]


def _child(run: Json) -> list[str]:
    return [run["slug"], run["status"], ("at " if run["active"] else "") + _where(run), run["updated_at"] or ""]


def _work(row: Json) -> list[str]:
    idle = row["about"] if row["activity"] in ("due", "held") else ""
    return [row["step"], f"on {row['on']}", idle, line(f"after {row['why']}", 120) if row.get("why") else ""]


def _questions(rows: list[Json], summary: list[str]) -> list[list[str]]:
    """A summary stands in for several questions, which would push it off the screen."""
    told = titled("Summary", [printable(text) for text in summary])
    if summary and len(rows) > 1 and "answer" in rows[0]:
        return [told, titled("To read and answer each", [printable(rows[0]["answer"])])]
    return [told, *(list(question(row)) for row in rows)]


def question(row: Json) -> Iterator[str]:
    why = paint(f"  after {line(row['why'], 120)}", "dim") if row.get("why") else ""
    yield paint(f"Waiting on a person at {row['step']}", "yellow") + why
    yield from (f"  {text}" for text in lines(without_pointer(row["question"]), MAX_ROWS))
    for option in row["options"]:
        yield ""
        about = f": {line(option['description'], 400)}" if option.get("description") else ""
        yield f"  {paint(line(option['label'], 100), 'bold')}{about}"
        yield f"    {printable(option['command'])}"
    if "answer" in row:
        yield from (
            "",
            f"  {paint('Or read all of it first, and be asked', 'bold')}",
            f"    {printable(row['answer'])}",
        )


def todo(run: Json) -> str:
    marks = {"completed": paint("[x]", "green"), "in_progress": paint("[>]", "cyan"), "pending": "[ ]"}
    return "\n".join(f"{marks[stage['status']]} {line(stage['content'], 120)}" for stage in run["todo"])


def runs(reply: Json) -> str:
    rows = [
        [run["slug"], run["status"], printable(run["workflow"] or ""), run["updated_at"] or "", _where(run)]
        for run in reply["runs"]
    ]
    return "\n".join(table([["RUN", "STATUS", "WORKFLOW", "UPDATED", "AT"], *rows], painted=1)) if rows else "No runs."


def waiting(reply: Json) -> str:
    """`runs --waiting`."""
    sections = []
    tasks: list[Json] = [{**task, "slug": f"task {task['id']}", "workflow": None} for task in reply.get("tasks", [])]
    for run in sorted([*reply["runs"], *tasks], key=lambda run: run["since"]):
        section = [paint(run["slug"], "bold") + paint(printable(f"  {run['workflow'] or ''}".rstrip()), "dim")]
        for need in run["needs"][:MAX_LINES]:
            where = f" at {need['step']}" if need["step"] else ""
            section.append(f"  {paint(need['kind'], 'yellow')}{where}, since {need['since']}: {line(need['why'], 200)}")
        if more := run["needs"][MAX_LINES:]:
            section.append(f"  and {len(more):,} more")
        sections.append([*section, *dict.fromkeys(f"    {printable(n['hint'])}" for n in run["needs"] if n["hint"])])
    return page(sections) or "No run needs a person."


def _where(run: Json) -> str:
    return line(run.get("reason") or ", ".join(run["active"]), 90)


def _note(note: Json) -> str:
    text = f"From a worker: {note['text']}" if note.get("by_worker") else note["text"]
    return line(f"{text} ({note['step']})" if note["step"] else text, 400)


def ending(event: Json) -> str:
    spent = event["spent"]
    cost = ", ".join(filter(None, [counted(spent["steps"], "agent step"), duration(spent["seconds"]), usage(spent)]))
    outputs = (lines(f"{name}: {as_text(value)}", MAX_ROWS) for name, value in event.get("outputs", {}).items())
    sections = [
        [f"{paint(event['slug'], 'bold')}: {painted_status(event['event'])} ({cost})"],
        titled("Why", lines(event.get("reason", ""))),
        *_questions(event.get("waiting", []), event.get("summary", [])),
        titled("Outputs", [row for output in outputs for row in output]),
    ]
    if "resume" in event:
        ways = [printable(event["resume"]), f"or in your agent: /maestro {event['slug']}"]
        sections.append(titled("To go on", ways))
    return page(sections)
