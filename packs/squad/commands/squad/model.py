"""A squad, once `maestro.yaml` has been read. schemas/squad.schema.json declares that file's keys."""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.api import Json

FILE = "maestro.yaml"
MAX_TASKS = 50
PHASES = DISCOVERY, BUILD, QUALITY = "discovery", "build", "quality"
REVIEWER = "code-reviewer"
ROLES = {
    "architect": DISCOVERY,
    "researcher": DISCOVERY,
    "ux-designer": DISCOVERY,
    "backend-engineer": BUILD,
    "frontend-engineer": BUILD,
    "devops-sre": BUILD,
    "qa-engineer": QUALITY,
    REVIEWER: QUALITY,
}
RUNTIME_OF = {"claude-code": "claude", "codex": "codex", "opencode": "opencode"}  # each is also its program's name
TOOL_ALIASES = {"claude": "claude-code"}


class Member(NamedTuple):
    role: str
    phase: str
    focus: str
    writes: bool


class Task(NamedTuple):
    """A piece of the build, for the plan to start from."""

    id: str
    owner: str
    what: str
    depends_on: list[str]


class Squad(NamedTuple):
    name: str
    description: str
    tools: list[str]
    agents: dict[str, Member]
    tasks: list[Task]
    phases: Json  # the file's `workflow`, with its defaults

    @property
    def commands(self) -> list[str]:
        return list(self.phases["quality_gate"]["commands"])
