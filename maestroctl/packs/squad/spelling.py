"""Values as YAML on one line, which a person can read and which reads back as the same values."""

from __future__ import annotations

import re

from maestroctl.record import Json
from maestroctl.syntax import jsontext

_PLAIN = re.compile(r"(?!(true|false|null|yes|no|on|off|y|n)$)[a-z][\w ./=-]*(?<! )", re.ASCII | re.IGNORECASE)


def inline(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else jsontext.encode(value)
