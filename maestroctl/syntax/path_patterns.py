"""Patterns of paths, as in a `.gitignore` file: `*`, `?`, `**` and a leading `!`. The last one that matches decides.

A pattern with no `/` but at its end matches at any depth, and one that matches a folder matches all inside it. A
bracket is itself, since people have folders such as `[id]`.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Callable, Iterable

_TOKEN = re.compile(r"\\.|(?<![^/])\*\*/|\*+|.", re.DOTALL)


def escaped(path: str) -> str:
    """A pattern's text for exactly these characters."""
    return re.sub(r"[\\*?]", r"\\\g<0>", path)


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    rules = [(not text.startswith("!"), _compiled(text[text.startswith("!") :])) for text in patterns][::-1]
    return lambda path: next((verdict for verdict, rule in rules if rule.match(path)), False)


@lru_cache(maxsize=None)
def _compiled(pattern: str) -> re.Pattern[str]:
    body = re.sub(r"^(\.?/)+", "", pattern).rstrip("/")
    if body in ("", "."):
        return re.compile("")
    depth = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    end = "/" if pattern.endswith("/") else r"(?:/|\Z)"
    return re.compile(depth + _TOKEN.sub(_translated, body) + end, re.DOTALL)


def _translated(match: re.Match[str]) -> str:
    token = match[0]
    if token == "**/":
        return "(?:.*/)?"
    if token.startswith("*"):
        return "[^/]*"  # a `**` at the end too, since a folder's contents go with it
    return "[^/]" if token == "?" else re.escape(token[-1])
