"""Keys in the environment, and how they are kept out of what is recorded."""

from __future__ import annotations

import os
import re
from typing import Collection

from maestroctl.syntax.values import clip

MODEL_KEY = "LLM_API_KEY"  # of the runtime `chat`
MAX_QUOTED = 400
_SHORTEST_KEY = 8  # a local model's may be `none`, which is no secret
_SECRET_NAME = re.compile(r"PASSW(OR)?D|SECRET|API_?KEY|(^|_)(KEY|TOKEN|CREDENTIALS?)$", re.IGNORECASE)
# Found in innocent text, which would be falsified: anything short, or one word, as in POSTGRES_PASSWORD=postgres.
_COMMONPLACE = re.compile(r".{0,7}|[a-z]{8,15}", re.DOTALL)


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def holds_model_key(name: str) -> bool:
    """It is often a copy of another variable."""
    key = os.environ.get(MODEL_KEY, "").strip()
    return name == MODEL_KEY or (len(key) >= _SHORTEST_KEY and key in os.environ.get(name, ""))


def environment_for_tools() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not (is_secret(name) or holds_model_key(name))}


def environment_without(names: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in names}


def hidden(text: str) -> str:
    """With `[NAME]` in place of the value of each variable that is named like a secret."""
    values = {value.strip(): name for name, value in os.environ.copy().items() if is_secret(name)}
    for value in sorted(values, key=len, reverse=True):
        if not _COMMONPLACE.fullmatch(value):
            text = text.replace(value, f"[{values[value]}]")
    return text


def recordable(text: str) -> str:
    """Hidden, and fit to be written as UTF-8."""
    return hidden(text).encode(errors="replace").decode()


def quoted(words: str) -> str:
    """For one line of a message. They are hidden first, since a key that was cut in two could not be."""
    return clip(" ".join(hidden(words).split()), MAX_QUOTED)
