"""`fork` and `rebase --all`."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.record import Json
from maestroctl.wording import first_few


def fork(reply: Json) -> str:
    trees = [f"Worktree: {row['path']} ({row['branch']})" for row in reply["worktrees"]]
    caveats = [f"Note: {text}" for text in reply["caveats"]]
    return "\n".join(map(printable, [reply["message"], *trees, *caveats, f"Next: {reply['next']}"]))


def rebase_all(report: Json) -> str:
    lines = []
    for row in report["runs"]:
        error = row.get("error")
        why = f"{error['message']}. {error['hint']}" if error else "; ".join(first_few(row["changes"], 3))
        lines.append(f"{paint(row['outcome'], 'red' if error else 'green')} {printable(row['slug'] + ': ' + why)}")
    return "\n".join(lines) or "No run is halted by an edit."
