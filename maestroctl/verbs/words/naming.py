"""A slug for a run that was given none."""

from __future__ import annotations

import re
import unicodedata
from itertools import count
from typing import Callable

from maestroctl.verbs.words.vocabulary import FILLERS

MOST_WORDS, MAX_LENGTH = 5, 40


def from_words(text: str) -> str:
    """The first few words that say something, joined by `-`. Empty if none is in Latin letters."""
    plain = unicodedata.normalize("NFKD", re.sub(r"https?://\S*/|['\u2019]", "", text[:1000]).casefold())
    words = re.findall("[a-z0-9]+", "".join(letter for letter in plain if not unicodedata.combining(letter)))
    name = "-".join([word for word in words if word not in FILLERS][:MOST_WORDS])
    return name if len(name) <= MAX_LENGTH else name[: MAX_LENGTH + 1].rpartition("-")[0] or name[:MAX_LENGTH]


def unused(name: str, is_taken: Callable[[str], bool]) -> str:
    numbered = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(slug for slug in numbered if not is_taken(slug))
