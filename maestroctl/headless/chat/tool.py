"""What the built-in agent can call, and as much of a result as it is given."""

from __future__ import annotations

from typing import Callable, NamedTuple

from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json
from maestroctl.system import redaction

READ, MUTATE, DANGEROUS = RISKS = "read", "mutate", "dangerous"
LIMIT = 25_000
_END = 12_000  # of each end. Both and a few notes fit the limit, so that nothing is cut twice.
_HELD = 4 * _END  # more than is shown, so that a key is still whole when it is hidden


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


class Excerpt:
    """A tool's result, cut to size. It takes text of any length in bounded memory."""

    def __init__(self, text: str = "") -> None:
        self._parts: list[str] = []
        self._size = self._dropped = 0
        self.add(text)

    def add(self, text: str) -> None:
        self._parts.append(text)
        self._size += len(text)
        if self._size > 4 * _HELD:
            whole = "".join(self._parts)
            self._dropped += self._size - 2 * _HELD
            self._parts, self._size = [whole[:_HELD], whole[-_HELD:]], 2 * _HELD

    def __str__(self) -> str:
        text = redaction.recordable("".join(self._parts))
        if len(text) <= LIMIT and not self._dropped:
            return text
        left_out = self._dropped + len(text) - 2 * _END
        return f"{text[:_END]}\n[{left_out:,} characters are left out]\n{text[-_END:]}"
