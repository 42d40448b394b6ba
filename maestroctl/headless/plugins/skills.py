"""Skills that may be added to a prompt unasked."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.headless.plugins.discovery import PluginFiles, text_under
from maestroctl.record import Json
from maestroctl.syntax import file_text, front_matter, yaml
from maestroctl.syntax.values import as_text, dig, is_true
from maestroctl.system.project import SKILL_HOMES

MAX_TEXT = 8000  # characters of each
_FILE = "SKILL.md"
_OPENING = "# Skills\n\nThese were chosen by the words of the request. Follow each as far as it applies."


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
