"""Names from people's words: a slug for a run that was given none, or an id."""

from __future__ import annotations

import re
import unicodedata
from itertools import count
from typing import Callable

from maestroctl.verbs.words.vocabulary import FILLERS, VAGUE

MOST_WORDS, MAX_LENGTH = 5, 40


def name_from(text: str, most: int = MAX_LENGTH) -> str:
    """As many of the first words as fit, in lower case and joined by `-`. Empty if none is in Latin letters."""
    return _joined(_words_of(text), min(most, MAX_LENGTH))


def from_words(text: str) -> str:
    """The same, of the first few words that say something. An address counts as its last part.

    A call's arguments and what is in double quotes are mostly samples, so they count only where there is little else.
    """
    text = re.sub(r"https?://\S*/", "", text[:1000])
    prose, whole = _telling(re.sub(r'(?<=\w)\([^()]*\)|"[^"]*"', " ", text)), _telling(text)
    return _joined((prose if len(prose) > 1 else whole)[:MOST_WORDS])


def _telling(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_words_of(text)) if word not in FILLERS and word not in VAGUE]


def unused_name(name: str, is_taken: Callable[[str], bool]) -> str:
    """The name, or else the first of `NAME-2`, `NAME-3` and so on that is free."""
    numbered = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(each for each in numbered if not is_taken(each))


def _words_of(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", re.sub("['\u2019]", "", text).casefold())
    return re.findall("[a-z0-9]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))


def _joined(words: list[str], most: int = MAX_LENGTH) -> str:
    name = "-".join(words)
    return name if len(name) <= most else name[: most + 1].rpartition("-")[0] or name[:most]
