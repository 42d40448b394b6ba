"""Spell values as text, for a workflow, a prompt or a report."""

from __future__ import annotations

import json
import re
from typing import Iterable

from maestroctl.api import Json

_PLAIN = re.compile(r"(?!(true|false|null|yes|no|on|off|y|n)$)[a-z][\w ./=-]*(?<! )", re.ASCII | re.IGNORECASE)
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def inline(value: Json) -> str:
    """Write YAML on one line, which a person can read and which reads back as the same value."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return _NOT_IN_YAML.sub(lambda char: f"\\u{ord(char[0]):04x}", json.dumps(value, ensure_ascii=False))


def as_text(value: Json) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def result_of(failures: int) -> str:
    return {0: "passed", 1: "1 failure"}.get(failures, f"{failures:,} failures")
