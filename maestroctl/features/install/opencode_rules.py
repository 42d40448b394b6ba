"""The permission rules that keep OpenCode's subagents from a person's verbs. A test holds them to the verbs' table.

A plugin could tell subagents apart exactly, but with one in the project OpenCode fetches packages before it starts.
"""

from __future__ import annotations

_COMMANDS = (
    "gate-*record *",
    "interview-record*",
    "reset *--slug*",
    "rebase *--slug*",
    "repair *--slug*",
    "upgrade-run *--apply*",
    "init *--mode*",
    "run *--slug*--mode *",
    "--slug*--force*",
    "--force*--slug*",
    "squad *--mode *",
    "squad *--reload*",
    "sdlc lld-reopen *",
    *(f"task {verb} *" for verb in ("attach", "cancel", "resume", "send")),
)
_COMMON = ("shell", "trust")  # too common as words to look for after any path with `maestro`
_ENGINES = ("*maestroctl*", "*/maestro")
_TOOLS = ("gate-*", "init", "interview-record*", "rebase", "repair", "reset", "upgrade-run")


def for_a_subagent(server: str) -> dict[str, str | dict[str, str]]:
    """They only deny, so every other command is judged by the user's own rules."""
    commands = [*(f"*maestro* {pattern}" for pattern in _COMMANDS), *(f"{e} {v} *" for v in _COMMON for e in _ENGINES)]
    return {"bash": dict.fromkeys(commands, "deny"), **{f"{server}_{tool}": "deny" for tool in _TOOLS}}
