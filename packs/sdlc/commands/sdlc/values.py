"""Read values that people and agents wrote, and name them in messages."""

from __future__ import annotations

import json
from typing import Collection, Iterator

from maestroctl.api import Json, clip, did_you_mean


def dig(value: Json, keys: list[str]) -> Json:
    """Find what lies under these keys, or None. A list's keys are its positions."""
    for key in keys:
        if isinstance(value, list):
            value = {str(position): item for position, item in enumerate(value)}
        value = value.get(key) if isinstance(value, dict) else None
    return value


def commits(number: int) -> str:
    return "1 commit" if number == 1 else f"{number:,} commits"


def quoted(text: str, width: int = 80) -> str:
    return clip(json.dumps(text, ensure_ascii=False), width)


def unless_among(where: str, key: str, word: str, known: Collection[str]) -> Iterator[str]:
    """Yield a fault if an agent has given a name that the feature does not have."""
    if word not in known:
        advice = did_you_mean(word, known) or f"; it takes {', '.join(known)}"
        yield f"{where}: `{key}` cannot be {quoted(word)}{advice}"
