"""Replies that take a line or two."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.record import Json
from maestroctl.wording import counted

_WORKFLOWS = {"files": "workflow"}


def validate(report: Json, checked: dict[str, str] = _WORKFLOWS) -> str:
    nouns = {**checked, "errors": "error", "warnings": "warning"}
    counts = [counted(report[key], noun) for key, noun in nouns.items()]
    return f"{verdict(report['ok'])}: {', '.join(counts)}"


def verdict(ok: bool) -> str:
    return paint("ok", "green") if ok else paint("failed", "red")


def repair(reply: Json) -> str:
    kept = [f"What it replaced is in {reply['kept']}."] if reply["kept"] else []
    return "\n".join(map(printable, [reply["message"], *kept, f"Next: {reply['next']}"]))


def message(reply: Json) -> str:
    return printable(reply["message"])


def lines(reply: Json) -> str:
    return "\n".join(reply["lines"])


def clean(reply: Json) -> str:
    removed = [f"{'would remove' if reply['dry_run'] else 'removed'} {path}" for path in reply["removed"]]
    kept = [f"kept {row['path']} ({row['branch']}): {row['reason']}" for row in reply["kept"]]
    return "\n".join(map(printable, [*removed, *kept])) or "There are no worktrees."


def prune(reply: Json) -> str:
    removed = [f"{'would remove' if reply['dry_run'] else 'removed'} {slug}" for slug in reply["removed"]]
    kept = [f"kept {row['slug']}: {row['reason']}" for row in reply["kept"]]
    return "\n".join(map(printable, [*removed, *kept])) or "No finished run is old enough. See --older-than."
