"""Fields that later classic releases added. What they mean is not known, so nothing may rest on one unseen."""

from __future__ import annotations

from maestroctl.core.run.events import Caveat
from maestroctl.core.run.ledger.narration import listed
from maestroctl.core.run.locations import find_location, is_within
from maestroctl.core.workflow.model import AUTOPILOT, PERSON, Flow, Gate, Interview
from maestroctl.errors import Refused, Usage, did_you_mean
from maestroctl.features.classic.ledger import Answer, Ledger, Unknown
from maestroctl.syntax.values import clip

SOMEONE = "unknown"  # who made a choice that may not have been a person's
_ROWS = ("steps", "frames")
_LISTS = ("gates", "notes")


def refuse_needed(flow: Flow, old: Ledger, fields: list[Unknown], dropped: list[str]) -> None:
    names = [unknown.name for unknown in fields]
    for name in dropped:
        if name not in names:
            message = f"the classic ledger has no unknown field `{clip(name, 200)}`{did_you_mean(name, names)}"
            raise Usage("usage", message, "--drop takes a name that upgrade-run has refused.")
    needs = {
        unknown.name: cursor
        for unknown in fields
        for cursor in old.run.cursors
        if unknown.name not in dropped and _is_about(flow, unknown, cursor)
    }
    if needs:
        each = "; ".join(f"`{cursor}` depends on `{clip(name, 200)}`" for name, cursor in needs.items())
        message = f"the classic ledger has fields that this engine does not know, and the active step {each}"
        hint = "Finish that step with the classic engine first, or go on without each field by adding --drop FIELD."
        raise Refused("unknown_field", clip(message, 2000), hint)


def _is_about(flow: Flow, unknown: Unknown, cursor: str) -> bool:
    """A field is about a step if it is in its row or a container's, or if it is the whole run's and names the step."""
    section, *rest = unknown.keys
    if section in _ROWS:
        return is_within(cursor, rest[0])
    if section in _LISTS:
        return False
    location = find_location(flow, cursor)
    is_an_interview = location is not None and isinstance(location.node, Interview)
    return cursor in unknown.words or (is_an_interview and "interview" in unknown.name)


def caveats(fields: list[Unknown]) -> list[Caveat]:
    """One for each kind of field, since a later release writes the same one into every row."""
    kinds: dict[tuple[str, str], list[str]] = {}
    for unknown in fields:
        kinds.setdefault((unknown.keys[0], unknown.keys[-1]), []).append(clip(unknown.name, 200))
    texts = (f"unknown here, and kept only in the backup: {listed(names)}" for names in kinds.values())
    return [Caveat(kind="unknown_field", text=text) for text in texts]


def choosers(flow: Flow, old: Ledger, fields: list[Unknown]) -> list[str]:
    """Who made each choice. In the known layout only people choose, but an unknown field may say otherwise."""
    marked = {unknown.keys[:2] for unknown in fields}
    may_have_a_mode = any(unknown.keys[0] not in (*_ROWS, *_LISTS) for unknown in fields)

    def chooser(index: int, answer: Answer) -> str:
        step, location = old.steps.get(answer.step), find_location(flow, answer.step)
        said = step.outputs.get("by") if step and step.outputs.get("choice") == answer.option else None
        auto = location.node.auto if location and isinstance(location.node, Gate) else None
        in_doubt = ("gates", str(index)) in marked or ("steps", answer.step) in marked
        if in_doubt or said not in (None, PERSON) or (may_have_a_mode and auto and auto.option == answer.option):
            return AUTOPILOT if said == AUTOPILOT else SOMEONE
        return PERSON

    return [chooser(index, answer) for index, answer in enumerate(old.gates or ())]
