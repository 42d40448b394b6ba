"""Which skills a prompt calls for.

A skill needs two points. Its name is worth two, and so is each keyword and each proper name in its description. Any
other word of these is worth one, and less where it is likely to match by chance: when many skills have it, or the
prompt is long.
"""

from __future__ import annotations

import re
from collections import Counter

from maestroctl.features.knowledge import terms
from maestroctl.headless.plugins.skills import Skill

MAX_SKILLS = 3
_ENOUGH = 2
_SHORT_PROMPT = 30  # distinct words
# Capitalised, and not for starting a sentence. `Jetpack Compose` and `Next.js` are one name each.
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+(?:\.\w+| [A-Z]\w+)*")
_ANY_REQUEST = """
agent app ask best build change check code command create design explain file find good guide help look practice
problem project question read request run see service set show skill step task tell test thing time tip tool update user
work write
"""


def best(skills: list[Skill], prompt: str) -> list[Skill]:
    prompt = prompt[: terms.MAX_STORY]
    asked = _words(prompt).union(*_proper_names(prompt))
    described = [_words(f"{skill.name} {skill.description}") for skill in skills]
    sharing = Counter(word for words in described for word in words)
    damping = min(1, _SHORT_PROMPT / max(len(asked), 1)) ** 0.5
    scored = []
    for skill, words in zip(skills, described):
        phrases = _phrases(skill, sharing)
        named = {frozenset(phrase) for phrase in phrases if phrase and phrase <= asked}
        others = (words.union(*phrases) & asked).difference(*named)
        chance = sum(min(1, 2 / max(sharing[word], 1)) for word in sorted(others))
        scored.append((_ENOUGH * len(named) + damping * chance, skill))
    scored.sort(key=lambda pair: (-pair[0], pair[1].name))
    return [skill for score, skill in scored[:MAX_SKILLS] if score >= _ENOUGH]


def _phrases(skill: Skill, sharing: Counter[str]) -> list[set[str]]:
    """A proper name that many skills mention, such as `API`, tells none of them apart."""
    proper = _proper_names(skill.description)
    name = _words(skill.name) | (_all_words(skill.name) & set().union(*proper))
    telling = (phrase for phrase in proper if any(sharing[word] <= MAX_SKILLS for word in phrase))
    return [name, *map(_words, skill.keywords), *telling]


def _proper_names(text: str) -> list[set[str]]:
    """`Go` is a name, though `go` says nothing."""
    return [_all_words(name) for name in dict.fromkeys(_PROPER_NAME.findall(text))]


def _all_words(text: str) -> set[str]:
    return set(map(_stem, re.findall(r"\w+", text.lower()))) - _GENERIC


def _words(text: str) -> set[str]:
    return set(map(_stem, terms.counted(text))) - _GENERIC


def _stem(word: str) -> str:
    """Enough to join `query` and `queries`, or `debug` and `debugging`."""
    word = re.sub(r"(?<=\w\w)(?:ies|ied)$", "y", word)
    word = re.sub(r"(?<=\w\w[^s])s$", "", word)
    word = re.sub(r"(?<=\w{3})(?:ing|ed|e)$", "", word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", word)


_GENERIC = frozenset(map(_stem, _ANY_REQUEST.split()))
