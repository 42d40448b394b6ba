"""Replies as people read them. Each function is named for its verb."""

from __future__ import annotations

import os
import shutil
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Iterator

from maestroctl.cli.terminal import OUT, paint, printable
from maestroctl.syntax.values import as_text, clip

if TYPE_CHECKING:
    from maestroctl.record import Json

MAX_ROWS = 200
MAX_LINES = 20  # of one question or reason
_STYLES = {"done": "green", "running": "cyan", "failed": "red", "unreadable": "red", "paused": "yellow"}


def status(run: Json) -> str:
    title = f"{paint(run['slug'], 'bold')}: {_status(run['status'])}"
    facts = paint(printable(f"{run['workflow']}, last changed {run['updated_at']}"), "dim")
    sections = [
        [title, facts],
        _titled("Inputs", [_pairs({name: value}, 110) for name, value in run["inputs"].items()]),
        _titled("Steps", _steps(run["steps"], {row["step"] for row in run["waiting"] if row["on"] == "a person"})),
        _titled("Decisions", _table([_decision(gate) for gate in run["gates"][-MAX_LINES:]])),
        _titled("Notes", [_line(n["text"] + (f" ({n['step']})" if n["step"] else ""), 400) for n in run["notes"]]),
        _titled("Outputs", [_pairs({name: value}, 400) for name, value in run["outputs"].items()]),
        _titled("Why it failed", _lines(run["reason"] or "")),
        *(list(_waiting(row)) for row in run["waiting"] if row.get("question")),
        _titled("Waiting", _table([_work(row) for row in run["waiting"] if not row.get("question")][:MAX_ROWS])),
        _titled("Halted", _lines("\n".join(run["halted"].values())) if run["halted"] else []),
    ]
    only_people = run["waiting"] and all(row.get("options") for row in run["waiting"])
    if run["next"] and not only_people:
        sections.append(_titled("Next", [printable(run["next"])]))
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _steps(steps: dict[str, Json], asking: set[str]) -> list[str]:
    rows = []
    for path, step in list(steps.items())[-MAX_ROWS:]:
        word = "waiting" if path in asking and step["status"] == "running" else step["status"]
        outputs = dict(step["outputs"])
        if step["type"] == "parallel" and outputs:
            outputs = {result["id"]: result["status"] for result in outputs["results"]}
        detail = _line(step["reason"], 70) if step["reason"] else _pairs(outputs, 70)
        visits = f"visit {step['visits']}" if step["visits"] > 1 else ""
        rows.append([path, word, "" if word == "pending" else _duration(step), visits, detail])
    hidden = len(steps) - len(rows)
    return [f"({hidden:,} earlier steps are left out; --json has them all)"] * bool(hidden) + _table(rows, painted=1)


def _duration(step: Json) -> str:
    def moment(text: str) -> datetime:
        return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z")

    end = moment(step["ended_at"]) if step["ended_at"] else datetime.now(timezone.utc)
    minutes, seconds = divmod(max(int((end - moment(step["started_at"])).total_seconds()), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def _decision(gate: Json) -> list[str]:
    return [gate["step"], gate["option"], f"by {gate['by']}", gate["at"], _line(gate["input"] or "", 70)]


def _work(row: Json) -> list[str]:
    return [row["step"], f"on {row['on']}", _line(f"after {row['why']}", 120) if row.get("why") else ""]


def _waiting(row: Json) -> Iterator[str]:
    why = paint(f"  after {_line(row['why'], 120)}", "dim") if row.get("why") else ""
    yield paint(f"Waiting on a person at {row['step']}", "yellow") + why
    yield from (f"  {line}" for line in _lines(row["question"]))
    for option in row["options"]:
        yield ""
        yield f"  {paint(_line(option['label'], 100), 'bold')}"
        yield f"    {printable(option['command'])}"


def runs(reply: Json) -> str:
    rows = [
        [run["slug"], run["status"], printable(run["workflow"] or ""), run["updated_at"] or "", _where(run)]
        for run in reply["runs"]
    ]
    return "\n".join(_table([["RUN", "STATUS", "WORKFLOW", "UPDATED", "AT"], *rows], painted=1)) if rows else "No runs."


def _where(run: Json) -> str:
    return _line(run.get("reason") or ", ".join(run["active"]), 90)


def validate(report: Json) -> str:
    counts = ", ".join(f"{report[key]} {key[: -1 if report[key] == 1 else None]}" for key in ("errors", "warnings"))
    files = f"{report['files']} workflow{'s' * (report['files'] != 1)}"
    return f"{paint('ok', 'green') if report['ok'] else paint('failed', 'red')}: {files}, {counts}"


def repair(reply: Json) -> str:
    kept = [f"What it replaced is in {reply['kept']}."] if reply["kept"] else []
    return "\n".join(map(printable, [reply["message"], *kept, f"Next: {reply['next']}"]))


def demo(reply: Json) -> str:
    return printable(reply["message"])


def _status(word: str) -> str:
    bare = word.strip()
    return paint(word, _STYLES.get(bare, "yellow" if bare == "waiting" else "dim"))


def _line(text: str, width: int) -> str:
    return clip(printable(" ".join(text[: width * 4].split())), width)


def _lines(text: str) -> list[str]:
    lines = text.strip().split("\n") if text.strip() else []
    return [clip(printable(line.expandtabs()), 1000) for line in lines[:MAX_LINES]] + ["..."] * (len(lines) > MAX_LINES)


def _pairs(values: dict[str, Json], width: int) -> str:
    share = max(width // max(len(values), 1), 30)
    return _line(", ".join(f"{name}={_line(as_text(value), share)}" for name, value in values.items()), width + 30)


def _titled(title: str, lines: list[str]) -> list[str]:
    return [paint(title, "bold"), *(f"  {line}" for line in lines)] if lines else []


def _table(rows: list[list[str]], painted: int | None = None) -> list[str]:
    """Aligned columns, less those that are empty throughout. The column `painted` holds statuses."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    columns = shutil.get_terminal_size().columns if os.isatty(OUT) else 1000
    room = max(columns - 2 - sum(width + 2 for width in widths[:-1] if width), 20)  # for the last column
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row[:-1], widths)] + [clip(row[-1], room)]
        cells = [_status(cell) if index == painted else cell for index, cell in enumerate(cells) if cell]
        lines.append("  ".join(cells).rstrip())
    return lines
