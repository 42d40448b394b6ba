"""The settings that each host reads in a project, by file: the machine's, the person's and the project's own.

A file that is missing or cannot be read is left out, since the host itself says what is wrong with it.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterable

from maestroctl.record import Json
from maestroctl.syntax import file_text, jsonc, toml
from maestroctl.system.project import Project

_MANAGED_CLAUDE = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(default))


def claude_home() -> Path:
    return home("CLAUDE_CONFIG_DIR", "~/.claude")


def codex_home() -> Path:
    return home("CODEX_HOME", "~/.codex")


def of_claude(project: Project) -> dict[Path, Json]:
    managed = [Path(folder, "managed-settings.json") for folder in _MANAGED_CLAUDE]
    own = [Path(project.path(".claude", name)) for name in ("settings.json", "settings.local.json")]
    return _read([*managed, claude_home() / "settings.json", *own], jsonc.load)


def of_codex(project: Project) -> dict[Path, Json]:
    folders = (Path("/etc/codex"), codex_home(), Path(project.path(".codex")))
    return _read((file for folder in folders for file in sorted(folder.glob("*config.toml"))), toml.load)


def of_opencode(project: Project) -> dict[Path, Json]:
    personal = home("XDG_CONFIG_HOME", "~/.config") / "opencode"
    folders = [Path("/etc/opencode"), personal, home("OPENCODE_CONFIG_DIR", "~/.opencode")]
    folders += [
        place / name for place in (Path(project.root), *Path(project.root).parents) for name in ("", ".opencode")
    ]
    files = [folder / f"opencode.{ending}" for folder in folders for ending in ("json", "jsonc")]
    return _read([personal / "config.json", *files, Path(os.environ.get("OPENCODE_CONFIG", ""))], jsonc.load)


def _read(files: Iterable[Path], load: Callable[[str], Json]) -> dict[Path, Json]:
    found = {}
    for file in files:
        with suppress(OSError, ValueError):
            if isinstance(settings := load(file_text(file.read_bytes())), dict):
                found[file] = settings
    return found
