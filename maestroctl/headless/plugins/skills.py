"""Skills that may be added to a prompt unasked, and which of them a prompt calls for.

A skill needs two points. Its name is worth two, and so is each keyword and each proper name in its description. Any
other word of these is worth one, and less where it is likely to match by chance: when many skills have it, or the
prompt is long.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.features.knowledge import terms
from maestroctl.headless.plugins.discovery import PluginFiles, text_under
from maestroctl.record import Json
from maestroctl.syntax import file_text, front_matter, yaml
from maestroctl.syntax.values import as_text, dig, is_true
from maestroctl.system.project import SKILL_HOMES

MAX_TEXT = 8000  # characters of each
_FILE = "SKILL.md"
_OPENING = "# Skills\n\nThese were chosen by the words of the request. Follow each as far as it applies."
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


class Skill(NamedTuple):
    name: str
    description: str
    keywords: list[str]
    text: str
    source: str
    is_reserved: bool  # for a person or a step that names it


def load(plugin_files: PluginFiles) -> list[Skill]:
    """The first of a name wins. Each host has a copy of the project's skills, so only a plugin's can clash."""
    own = [plugin_files.root / home for home in (*SKILL_HOMES, "skills")]
    found: dict[str, Skill] = {}
    reserved = set()
    for folder in (*own, *(plugin / "skills" for plugin in plugin_files.plugins)):
        for skill in _in_folder(plugin_files, folder):
            first = found.setdefault(skill.name, skill)
            if folder not in own and first.text != skill.text:
                cause = f"the skill `{skill.name}` is left out, since {first.source} has it"
                plugin_files.problems.append(f"{skill.source}: {cause}")
            elif skill.is_reserved:
                reserved.add(skill.name)
    return [skill for name, skill in found.items() if name not in reserved]


def as_prompt(skills: list[Skill]) -> str:
    return "\n\n".join([_OPENING, *map(_section, skills)]) if skills else ""


def _section(skill: Skill) -> str:
    text = skill.text
    if len(text) > MAX_TEXT:
        text = text[:MAX_TEXT].rsplit("\n", 1)[0] + f"\n\n[The rest is in {skill.source}.]"
    return f"## Skill: {skill.name} ({skill.source})\n\n{text}"


def _in_folder(plugin_files: PluginFiles, folder: Path) -> Iterator[Skill]:
    nested = [path / _FILE for path in plugin_files.listed(folder) if os.path.lexists(path / _FILE)]
    for file in (*nested, *plugin_files.markdown(folder)):
        with plugin_files.reading(file):
            yield _skill(file, plugin_files.source(file))


def _skill(file: Path, source: str) -> Skill:
    keys, text = front_matter.read(file.read_bytes())
    if not text:
        raise ValueError("it has no text")
    name = text_under(keys, "name") or (file.parent.name if file.name == _FILE else file.stem)
    description = text_under(keys, "description") or text.partition("\n")[0]
    listed = keys.get("keywords") or dig(keys, ["metadata", "keywords"])
    keywords = list(map(as_text, listed)) if isinstance(listed, list) else as_text(listed).split(",")
    return Skill(name, description, keywords, text, source, _is_reserved(file, keys))


def _is_reserved(file: Path, keys: dict[str, Json]) -> bool:
    """Whether a skill is not to be picked unasked.

    It has our mark or a host's, or it is a pack's, and so written for that pack's steps.
    """
    marks = (["metadata", "explicit"], ["metadata", "pack"], ["disable-model-invocation"])
    return any(is_true(dig(keys, mark)) for mark in marks) or _codex_reserves(file.parent / "agents" / "openai.yaml")


def _codex_reserves(file: Path) -> bool:
    try:
        settings = yaml.load(file_text(file.read_bytes())) if file.is_file() else None
    except ValueError as error:
        raise ValueError(f"its agents/{file.name} cannot be read: {error}") from None
    return dig(settings, ["policy", "allow_implicit_invocation"]) is False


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
