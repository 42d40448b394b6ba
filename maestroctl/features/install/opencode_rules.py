"""The permission rules that keep OpenCode's subagents from a person's verbs. A test holds them to the verbs' table.

A plugin could tell subagents apart exactly, but with one in the project OpenCode fetches packages before it starts.
"""

from __future__ import annotations

from typing import Iterator

from maestroctl.features.packs import manifest
from maestroctl.system.project import Project, packs

_COMMANDS = (
    "gate-*record *",
    "interview-record*",
    "reset *--slug*",
    "cancel *--slug*",
    "rebase *--slug*",
    "rebase *--all*",
    "fork *--slug*",
    "repair *--slug*",
    "upgrade-run *--apply*",
    "complete *--accept*",
    "init *--mode*",
    "run *--slug*--mode *",
    "--slug*--force*",
    "--force*--slug*",
    *(f"forge {verb} *" for verb in ("open", "post")),
    *(f"pack {verb} *" for verb in ("add", "remove", "update")),
    *(f"task {verb} *" for verb in ("attach", "cancel", "resume", "send")),
)
_COMMON = (
    "answer",
    "begin",
    "do",
    "prune",
    "shell",
    "trust",
    "ui",
)  # too common as words to look for after any path with `maestro`
_ENGINES = ("*maestroctl*", "*/maestro")
_TOOLS = (
    "answer",
    "begin",
    "cancel",
    "fork",
    "gate-*",
    "init",
    "interview-record*",
    "rebase",
    "repair",
    "reset",
    "upgrade-run",
)


def for_a_subagent(server: str, project: Project) -> dict[str, str | dict[str, str]]:
    """The rules. They only deny, so every other command is judged by the user's own."""
    commands = [f"*maestro* {pattern}" for pattern in (*_COMMANDS, *_of_packs(project))]
    commands += [f"{engine} {verb} *" for verb in _COMMON for engine in _ENGINES]
    return {"bash": dict.fromkeys(commands, "deny"), **{f"{server}_{tool}": "deny" for tool in _TOOLS}}


def _of_packs(project: Project) -> Iterator[str]:
    """The patterns for the commands and flags that packs keep for a person."""
    for pack, folder in packs.every(project).items():
        for word, family in manifest.load(folder, pack).families().items():
            for name, command in family.commands.items():
                if command.person:
                    yield f"{word} {name} *"
                flags = ["force", *command.person_flags, *(["mode"] if command.resumes else [])]
                yield from (f"{word} {name} *--{f.replace('_', '-')}*" for f in flags if f in command.properties)
