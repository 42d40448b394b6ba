"""What a repository has OpenCode run: plugins, tools, MCP servers, formatters, language servers and providers.

OpenCode loads these unasked, in the process that holds the keys, and no switch of its own keeps them all out. So no
worker starts in a folder until they are trusted.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Iterator

from maestroctl.features.install.hosts import OpenCode
from maestroctl.headless.plugins import launches
from maestroctl.record import Json
from maestroctl.syntax import file_text, jsonc
from maestroctl.system.project import Project, assets, trust

_FILES = tuple(f"{folder}opencode.{ending}" for folder in ("", ".opencode/") for ending in ("json", "jsonc"))
_FOLDERS = tuple(f".opencode/{name}" for name in ("plugin", "plugins", "tool", "tools"))
_RUNS = ("plugin", "mcp", "formatter", "lsp", "provider")  # a provider names a package, and where the key is sent


def code(project: Project, folder: str) -> list[trust.Code]:
    """One for each file or folder that runs anything, for a worker in `folder`. OpenCode looks up to git's top."""
    upward = [Path(folder), *Path(folder).parents]
    top = next((depth for depth, place in enumerate(upward) if (place / ".git").exists()), 0)
    return [each for place in upward[: top + 1] for each in _in_folder(project, str(place))]


def _in_folder(project: Project, folder: str) -> list[trust.Code]:
    found = [[*_of_a_file(project, folder, file)] for file in _FILES]
    for name in _FOLDERS:
        if held := sorted(str(path.relative_to(folder)) for path in Path(folder, name).glob("*")):
            shown = f"OpenCode loads {', '.join(held)}"
            found.append([launches.Launch(name, Path(folder, name), shown, "", [".opencode/package.json"], {}, folder)])
    return [launches.code_of(project, each, folder) for each in found if each]


def _of_a_file(project: Project, folder: str, file: str) -> Iterator[launches.Launch]:
    path = Path(folder, file)
    try:
        settings = jsonc.load(file_text(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError):
        settings = None
    if not isinstance(settings, dict):
        yield launches.unreadable(file, folder)
        return
    for keys, value in launches.entries(settings, _RUNS):
        if not isinstance(value, bool) and not _is_this_engines(project, keys, value):
            written = json.dumps(value, ensure_ascii=False)
            words = launches.words_of_a_setting(value, folder)
            words += [str(path.parent / word) for word in words if word.startswith(".")]
            yield launches.Launch(file, None, f"OpenCode's `{'.'.join(keys)}`: {written}", written, words, {}, folder)


def _is_this_engines(project: Project, keys: list[str], value: Json) -> bool:
    """Whether `install` wrote it, for the very engine that the person has started."""
    server = OpenCode(project).server()
    return assets.own_project() == project.root and (keys, value) == (server.keys, server.value)
