"""A run's own workflow: what `maestro.yaml` says, as anchors, above the steps of `steps.yaml`."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

from maestroctl import api
from maestroctl.api import Json

from .model import BUILD, DISCOVERY, MAX_TASKS, QUALITY, REVIEWER, Squad
from .spelling import inline

NAME = "squad"
_HEAD = """\
# Made from maestro.yaml, which `x-squad` sums up. Each run has its own copy, so later edits leave it alone.
name: squad
title: The squad
description: Study an objective, plan it, build it, and hold the work to a quality gate. Nothing is committed.
state: local

x-squad:
"""


def text(squad: Squad) -> str:
    judges = _judges(squad)
    testers = [each for each in judges if each["id"] in squad.agents and squad.agents[each["id"]].writes]
    by_kind = {"testers": testers, "reviewers": judges[len(testers) :]}
    steps = Path(__file__).with_name("steps.yaml").read_text("utf-8")
    return "".join([_HEAD, *_anchors(settings(squad)), "x-judges:\n", *_anchors(by_kind), "\n", steps])


def _anchors(values: dict[str, Json]) -> Iterator[str]:
    for key, value in values.items():
        is_table = value and isinstance(value, list) and isinstance(value[0], dict)
        written = "".join(f"\n    - {inline(item)}" for item in value) if is_table else f" {inline(value)}"
        yield f"  {key}: &{key}{written}\n".replace("${", "$${")  # nobody's text is a template


def settings_in(workflow: str) -> Json:
    return api.load_yaml(workflow.replace("$${", "${"))["x-squad"]


def settings(squad: Squad) -> dict[str, Json]:
    phases, gate = squad.phases, squad.phases["quality_gate"]
    return {
        "project": ": ".join(filter(None, [squad.name, squad.description.strip()])) or "this repository",
        "tools": squad.tools,
        "discoverers": _members(squad, DISCOVERY),
        "discoverers-at-once": MAX_TASKS if phases["discovery"]["parallel"] else 1,
        "approval": phases["synthesis"]["approval"],
        "builders": _members(squad, BUILD),
        "builders-at-once": MAX_TASKS if phases["build"]["parallel"] else 1,
        "tasks": [_filled(**task._asdict()) for task in squad.tasks],
        "commands": _commands(gate["commands"]),
        "command-lines": gate["commands"],
        "timeout": gate["timeout"],
        "judges": _judges(squad),
        "on-failure": "triage" if gate["on_failure"] == "fix_and_retry" and gate["max_retries"] else "stuck",
        "retries": max(gate["max_retries"], 1),
        "laps": max(gate["max_retries"] + 2, 10),
    }


def _filled(**values: Json) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value}


def _members(squad: Squad, phase: str) -> list[dict[str, Json]]:
    members = ((name, member) for name, member in squad.agents.items() if member.phase == phase)
    return [_filled(id=name, role=member.role, focus=member.focus) for name, member in members]


def _judges(squad: Squad) -> list[dict[str, Json]]:
    """List the quality agents, the review last, so that it sees the others' tests. No squad goes without one."""
    members = _members(squad, QUALITY)
    testers = [member for member in members if squad.agents[member["id"]].writes]
    reviewers = [member for member in members if member not in testers]
    return [
        *testers,
        *(reviewers or [{"id": api.unused_name(REVIEWER, lambda id: id in squad.agents), "role": REVIEWER}]),
    ]


def _commands(commands: list[str]) -> list[dict[str, Json]]:
    by_id: dict[str, str] = {}
    for command in commands:
        by_id[api.unused_name(api.name_from(command) or "command", lambda id: id in by_id)] = command
    return [{"id": id_, "command": command} for id_, command in by_id.items()]
