"""The `maestro.yaml` that a project starts with."""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl.features.stacks.part import table, within
from maestroctl.features.stacks.proposal import propose
from maestroctl.packs.squad.model import ROLES
from maestroctl.packs.squad.reading import cannot_fail
from maestroctl.packs.squad.spelling import inline
from maestroctl.syntax.values import as_text, dig
from maestroctl.system.project import Project
from maestroctl.system.project.repositories import repositories
from maestroctl.system.project.settings import setting

_KINDS = ("setup", "build", "lint", "typecheck", "test")
_TEXT = """\
# yaml-language-server: $schema=.maestro/schemas/squad.schema.json
# The team for `squad run`. .maestro/docs/squad.md explains each key.
name: {name}
tools: {tools}

agents:  # Each one costs a conversation, so delete those that this project has no use for.
{agents}

workflow:
  discovery: {{parallel: true}}
  synthesis: {{approval: true}}
  build:
    parallel: true
    tasks:  # Where the plan starts from. It leaves out what an objective does not need.
      - {{agent: backend-engineer, depends_on: []}}
      - {{agent: frontend-engineer, depends_on: [backend-engineer]}}
      - {{agent: devops-sre, depends_on: [backend-engineer, frontend-engineer]}}
  quality_gate:
    commands:{commands}
    on_failure: fix_and_retry
    max_retries: 3
"""


def text(project: Project, tools: list[str], commands: list[str]) -> str:
    return _TEXT.format(
        name=inline(os.path.basename(project.root).encode(errors="replace").decode()),
        tools=inline(tools),
        agents="\n".join(f"  {role}: {inline({'role': role, 'phase': phase})}" for role, phase in ROLES.items()),
        commands="".join(f"\n      - {inline(command)}" for command in commands) or " []  # such as [make test]",
    )


def commands(project: Project) -> Iterator[str]:
    """The config's, and where it is silent, those that `detect-stack` proposes."""
    configured = setting(project, "repos")
    for repo in repositories(project):
        known = {**propose(project.path(repo.path)).commands, **table(configured, repo.name, "commands")}
        texts = {kind: as_text(dig(known, [kind])).strip() for kind in _KINDS if known.get(kind)}
        useful = {kind: command for kind, command in texts.items() if not cannot_fail(command)}
        if useful.keys() - {"setup"}:
            yield from (within(repo.path, command) for command in useful.values())
