"""What a repository has Claude Code run: hooks, MCP servers, helpers and plugins.

Claude Code asks before it loads these, but not under `-p`. So a run asks in its place.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.features.install.hosts import ClaudeCode
from maestroctl.headless.plugins import launches
from maestroctl.headless.plugins.discovery import read_json
from maestroctl.record import Json
from maestroctl.syntax.values import dig
from maestroctl.system.project import Project, assets, trust

_SOURCES = {".mcp.json": "project", ".claude/settings.json": "project", ".claude/settings.local.json": "local"}
_RUNS = re.compile(r"hooks|mcpServers|env|enabledPlugins|.*(Helper|Refresh|Export|Wrapper)")
_THE_ROOT = re.compile(r'("?)\$\{?CLAUDE_PROJECT_DIR(?::-[^}]*)?\}?\1')


class Limits(NamedTuple):
    """How to start Claude Code without what is not trusted."""

    left_out: list[str]  # the files
    sources: str | None  # for --setting-sources
    denied: list[str]  # the rules of the files that it then does not read, which must still hold
    sandboxed: bool  # whether one of those turns its sandbox on


def code(project: Project, folder: str) -> list[trust.Code]:
    """One for each file that runs anything, for a worker in `folder`."""
    found = (list(_launches(project, folder, file)) for file in _SOURCES)
    return [launches.code_of(project, each, folder) for each in found if each]


def limits(project: Project, folder: str) -> Limits:
    left_out = trust.Answers(project).untrusted(code(project, folder))
    dropped = {_SOURCES[file] for file in left_out}
    unread = [_read(Path(folder, file)) for file, source in _SOURCES.items() if source in dropped]
    lists = [dig(settings, ["permissions", kind]) for settings in unread for kind in ("deny", "ask")]
    denied = [rule for rules in lists if isinstance(rules, list) for rule in rules if isinstance(rule, str)]
    sources = ",".join(source for source in ("user", "project", "local") if source not in dropped)
    sandboxed = any(dig(settings, ["sandbox", "enabled"]) is True for settings in unread)
    return Limits(left_out, sources if dropped else None, denied, sandboxed)


def _read(path: Path) -> Json:
    """Read a settings file. None if it is no JSON to us."""
    try:
        return read_json(path) if path.is_file() else {}
    except (OSError, ValueError):
        return None


def _launches(project: Project, folder: str, file: str) -> Iterator[launches.Launch]:
    settings = _read(Path(folder, file))
    if not isinstance(settings, dict):
        yield launches.unreadable(file, folder)
        return
    for keys, value in launches.entries(settings, filter(_RUNS.fullmatch, settings)):
        if not _is_this_engines(project, keys, value):
            written = json.dumps(value, ensure_ascii=False)
            words = [_THE_ROOT.sub(".", word) for word in launches.words_of_a_setting(value, folder)]
            shown = f"Claude Code's `{'.'.join(keys)}`: {written}"
            yield launches.Launch(file, None, shown, written, words, {}, folder)


def _is_this_engines(project: Project, keys: list[str], value: Json) -> bool:
    """Whether `install` wrote it, for the very engine that the person has started."""
    host = ClaudeCode(project)
    ours = [(entry.keys, entry.value) for entry in (*host.subagent_limits(), *host.hooks(), host.server())]
    return assets.own_project() == project.root and (keys, value) in ours
