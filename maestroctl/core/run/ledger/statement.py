"""The text that a person signs with their choice."""

from __future__ import annotations

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Chose, Event, Pinning
from maestroctl.core.run.state import State
from maestroctl.syntax import jsontext


def statement(state: State, choice: Chose) -> str:
    """What a choice's signature is of. The choice is in the state's history, or is about to be its next event.

    A replay checks the `subject`. The history is covered up to where the gate's visit began, and no further, so that
    votes from two clones can follow each other.
    """
    from hashlib import sha256  # `status` loads this module, and hashes nothing

    lines = up_to_the_visit(ledger.event_lines(state)[: (choice.seq or state.seq + 1) - 1], choice.step)
    history = "sha256:" + sha256("\n".join([*lines, ""]).encode()).hexdigest()
    said = {key: getattr(choice, key) for key in ("step", "option", "input", "who", "subject")}
    return jsontext.encode({"run": state.slug, **said, "history": history}, sort=True) + "\n"


def up_to_the_visit(lines: list[str], step: str) -> list[str]:
    """A history as far as the event that last entered the step, or pinned the workflow."""
    end = len(lines)
    while end > 1 and not _begins(ledger.event_of(lines[end - 1]), step):
        end -= 1
    return lines[:end]


def _begins(event: Event, step: str) -> bool:
    return isinstance(event, Pinning) or any(move.did == "enter" and move.step == step for move in event.trace)
