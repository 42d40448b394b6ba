"""The hook before a tool in Claude Code: deny a subagent the engine's calls that are a person's to make."""

from __future__ import annotations

import os

from maestroctl.errors import Refused, Usage
from maestroctl.frontends.hooks import host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.record import Json
    from maestroctl.system.project import Project
    from maestroctl.verbs.registry import Verb


def main(root: str) -> None:
    host.answer(root, _decide)


def _decide(event: host.Event) -> Json:
    if not event.fields.get("agent_id"):
        return None
    from maestroctl.verbs import people

    try:
        for verb, given in _calls(event):
            people.refuse_if_theirs(event.project, verb, given)
    except Refused as refusal:
        return event.deny(f"Maestro: {refusal.message}. {refusal.hint}")
    return None


def _calls(event: host.Event) -> Iterator[tuple[type[Verb], dict[str, Json]]]:
    """The verbs that the tool would call in this project, each with the values of its flags."""
    from maestroctl.frontends.cli.flags import CommandLine
    from maestroctl.frontends.hooks import shell
    from maestroctl.verbs import registry

    tool, given = event.fields["tool_name"], event.fields["tool_input"]
    if tool.startswith(host.MCP_PREFIX):
        name = tool[len(host.MCP_PREFIX) :]
        yield from ((verb, given) for verb in registry.every().values() if verb.tool_name() == name)
        return
    for words, folder in shell.engine_calls(given["command"], event.fields.get("cwd") or event.project.root):
        line = CommandLine()
        try:
            line.read(words)
        except Usage:  # the engine will refuse it
            continue
        flags: dict[str, Json] = {name: values[-1][0] or True for name, values in line.given.items()}
        if line.verb and not line.wants and _is_about(event.project, folder, line.root, flags.get("slug")):
            yield line.verb, flags


def _is_about(project: Project, folder: str, root: str | None, slug: str | None) -> bool:
    """Whether a call is for this project. Where only the shell can tell the folder, the run's name decides."""
    from maestroctl.system.project.store import slugs

    place = os.path.join(folder, root or "")
    if not os.path.isdir(place):
        return slug in slugs(project)
    os.chdir(place)
    return project.find(root and place).root == project.root
