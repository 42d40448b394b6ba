"""What the built-in agent can call."""

from __future__ import annotations

from typing import Callable, NamedTuple

from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json

READ, MUTATE, DANGEROUS = RISKS = "read", "mutate", "dangerous"


class ToolError(Exception):
    """The model is given the text as the call's result, and may try something else."""


class Need(NamedTuple):
    """The approval that one call waits for."""

    allow: str  # the word of `--allow` that gives it
    action: str  # completes "wants to ..."
    details: str = ""
    is_brief: bool = False  # whether the details, cut short, are worth a place in one line


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Json]  # a JSON Schema
    risk: str
    run: Callable[[Job, dict[str, Json]], str]  # raises ToolError
    need: Callable[[Job, dict[str, Json]], Need | None] | None = None  # without it, the risk alone decides
