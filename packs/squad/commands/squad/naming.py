"""Ids and slugs, from people's words."""

from __future__ import annotations

import re
import unicodedata
from itertools import count
from typing import Container

MAX_LENGTH = 40


def of(text: str, fallback: str) -> str:
    """As many of the first words as fit."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    name = "-".join(re.findall("[a-z0-9]+", bare.replace("'", "")))
    if len(name) > MAX_LENGTH:
        name = name[: MAX_LENGTH + 1].rpartition("-")[0] or name[:MAX_LENGTH]
    return name or fallback


def unused(name: str, taken: Container[str]) -> str:
    return name if name not in taken else next(f"{name}-{n}" for n in count(2) if f"{name}-{n}" not in taken)
