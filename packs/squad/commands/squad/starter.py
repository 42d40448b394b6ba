"""The `maestro.yaml` that a project starts with."""

from __future__ import annotations

import os
import shlex
from typing import Iterator

from maestroctl import api
from maestroctl.api import Json

from .model import ROLES
from .reading import cannot_fail
from .spelling import as_text, inline

_KINDS = ("setup", "build", "lint", "typecheck", "test")
_TEXT = """\
# yaml-language-server: $schema=.maestro/schemas/squad.schema.json
# The team for `squad run`. The squad's page in .maestro/docs/ explains each key.
name: {name}
tools: {tools}

agents:  # Each one costs a conversation, so delete those that this project has no use for.
{agents}

workflow:
  discovery: {{parallel: true}}
  synthesis: {{approval: true}}
  build:
    parallel: false  # With true it is quicker, but one builder's edit to another's files may go unseen.
    tasks:  # Where the plan starts from. It leaves out what an objective does not need.
      - {{agent: backend-engineer, depends_on: []}}
      - {{agent: frontend-engineer, depends_on: [backend-engineer]}}
      - {{agent: devops-sre, depends_on: [backend-engineer, frontend-engineer]}}
  quality_gate:
    commands:{commands}
    on_failure: fix_and_retry
    max_retries: 3
"""


def text(tools: list[str], commands: list[str]) -> str:
    return _TEXT.format(
        name=inline(os.path.basename(api.root()).encode(errors="replace").decode()),
        tools=inline(tools),
        agents="\n".join(f"  {role}: {inline({'role': role, 'phase': phase})}" for role, phase in ROLES.items()),
        commands="".join(f"\n      - {inline(command)}" for command in commands) or " []  # such as [make test]",
    )


def commands() -> Iterator[str]:
    """Yield the config's commands, and where it is silent, those that `detect-stack` proposes."""
    for repo in api.call("detect-stack")["repos"]:
        configured: Json = api.setting("repos", repo["name"], "commands")
        known = {**repo["commands"], **(configured if isinstance(configured, dict) else {})}
        texts = {kind: as_text(known[kind]).strip() for kind in _KINDS if known.get(kind)}
        useful = {kind: command for kind, command in texts.items() if not cannot_fail(command)}
        if useful.keys() - {"setup"}:
            for command in useful.values():
                yield command if repo["path"] == "." else f"(cd {shlex.quote(repo['path'])} && {command})"
