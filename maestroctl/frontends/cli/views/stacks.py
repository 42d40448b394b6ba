"""What `detect-stack` found."""

from __future__ import annotations

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.frontends.cli.terminal import printable
from maestroctl.frontends.cli.views.layout import line, page, titled
from maestroctl.record import Json
from maestroctl.syntax.values import show


def detected(report: Json) -> str:
    if report["written"]:
        closing = f"Added what is marked + to {CONFIG_FILE}."
    elif any(repo["new"] for repo in report["repos"]):
        closing = f"With --write, what is marked + is added to {CONFIG_FILE}."
    else:
        closing = f"Nothing to add to {CONFIG_FILE}." if report["ok"] else ""
    return page([*map(_repository, report["repos"]), [closing] if closing else []])


def _repository(repo: Json) -> list[str]:
    proposed = {"stack": repo["stacks"][0]} if repo["stacks"] else {}
    proposed.update({f"commands.{kind}": command for kind, command in repo["commands"].items()})
    rows = []
    for key, value in proposed.items():
        rows.append(f"{'+' if key in repo['new'] else ' '} {key.rpartition('.')[2]:<9}  {printable(value)}")
        if key in repo["kept"]:
            rows.append(f"{'':13}{line('the config keeps ' + show(repo['kept'][key]), 400)}")
    rows += [line(f"Found no {kind} command. Set repos.{repo['name']}.commands.{kind}.", 400) for kind in repo["lacks"]]
    rows += [line(note, 400) for note in repo["notes"]]
    title = line(f"{repo['name']}: {', '.join(repo['stacks']) or 'no known stack'}", 400)
    return titled(title, rows) or [title]
