"""The entries of a list that the orchestrator gave. All their faults go back to it at once."""

from __future__ import annotations

from typing import Collection, Iterator

from maestroctl.errors import CheckFailed, did_you_mean
from maestroctl.packs.plans import entry
from maestroctl.record import Json
from maestroctl.syntax.values import clip

MAX_FAULTS = 12  # a prompt holds only the end of a check's output


def refusal(what: str, faults: list[str]) -> CheckFailed:
    return CheckFailed(f"{what} cannot be used", faults[:MAX_FAULTS])


class Entry(entry.Entry):
    def check(self, what: str, word: str, known: Collection[str]) -> None:
        if word and word not in known:
            advice = did_you_mean(word, known) or f"; there are: {clip(', '.join(known), 200)}"
            self.fault(f"there is no {what} `{clip(word, 60)}`{advice}")


def entries(noun: str, listed: list[Json], keys: Collection[str], faults: list[str]) -> Iterator[Entry]:
    """A key that is near a real one is a fault, since a lost `depends_on` would not show."""
    for number, values in enumerate(listed, 1):
        if not isinstance(values, dict):
            faults.append(f"{noun} {number} must be an object with {', '.join(keys)}")
            continue
        each = Entry(f"{noun} {number}", values, faults)
        for key in values:
            if key not in keys and (advice := did_you_mean(key, [real for real in keys if real not in values])):
                each.fault(f"`{clip(key, 60)}` is no key{advice}")
        yield each
