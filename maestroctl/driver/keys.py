"""Keys in the environment, and how they are kept out of what is recorded."""

from __future__ import annotations

import os
import re
from typing import Collection

_SECRET_NAME = re.compile(r"PASSW(OR)?D|SECRET|API_?KEY|(^|_)(KEY|TOKEN|CREDENTIALS?)$", re.IGNORECASE)
# Found in innocent text, which would be falsified: anything short, or one word, as in POSTGRES_PASSWORD=postgres.
_COMMONPLACE = re.compile(r".{0,7}|[a-z]{8,15}", re.DOTALL)


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def environment_without(names: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in names}


def hidden(text: str) -> str:
    """With `[NAME]` in place of the value of each variable that is named like a secret."""
    values = {value.strip(): name for name, value in os.environ.copy().items() if is_secret(name)}
    for value in sorted(values, key=len, reverse=True):
        if not _COMMONPLACE.fullmatch(value):
            text = text.replace(value, f"[{values[value]}]")
    return text
