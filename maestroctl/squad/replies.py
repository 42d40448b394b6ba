"""The entries of a list that the orchestrator gave. All their faults go back to it at once."""

from __future__ import annotations

from typing import Collection, Iterator

from maestroctl.errors import Wanting, did_you_mean
from maestroctl.record import Json
from maestroctl.syntax.values import clip

MAX_FAULTS = 12  # a prompt holds only the end of a check's output


def refusal(what: str, faults: list[str]) -> Wanting:
    return Wanting(f"{what} cannot be used", faults[:MAX_FAULTS])


class Entry:
    def __init__(self, name: str, values: dict[str, Json], faults: list[str]) -> None:
        self.name, self.values, self.faults = name, values, faults

    def fault(self, text: str) -> None:
        self.faults.append(f"{self.name}: {text}")

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if not (isinstance(value, str) and value.strip()):
            self.fault(f"`{key}` must be text, and not empty")
            return ""
        return value.strip()

    def texts(self, key: str) -> list[str]:
        value = self.values.get(key) or []
        listed = [value] if isinstance(value, str) else value
        if not (isinstance(listed, list) and all(isinstance(item, str) for item in listed)):
            self.fault(f"`{key}` must be a list of texts")
            return []
        return list(dict.fromkeys(item.strip() for item in listed))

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
        entry = Entry(f"{noun} {number}", values, faults)
        for key in values:
            if key not in keys and (advice := did_you_mean(key, [real for real in keys if real not in values])):
                entry.fault(f"`{clip(key, 60)}` is no key{advice}")
        yield entry
