"""Readers of text: YAML, JSON, DOT, templates and conditions. Pure: no file, clock or process."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern


def regex(pattern: str) -> Pattern[str]:
    """For code that `next` and `complete` import and seldom run: importing `re` would cost each of them 3 ms."""
    import re

    return re.compile(pattern, re.MULTILINE)
