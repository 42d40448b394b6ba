"""Agents: a system prompt with a name."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.headless.driver import roles
from maestroctl.headless.driver.contract import Role
from maestroctl.headless.plugins.discovery import SHIPPED, PluginFiles, text_under
from maestroctl.record import Json
from maestroctl.syntax import front_matter
from maestroctl.syntax.values import as_boolean

OWN = ".maestro/agents"
_FLAGS = ("writes", "readonly")
_KEYS = ("name", "description", "model", *_FLAGS)


class Agent(NamedTuple):
    name: str
    description: str
    model: str | None
    role: Role
    source: str  # its file, from the root, or SHIPPED


def load(plugin_files: PluginFiles) -> dict[str, Agent]:
    """The first of a name wins. Only the project's own files replace a shipped agent without a word."""
    of_plugins = [plugin / "agents" for plugin in plugin_files.plugins]
    folders = [plugin_files.root / OWN, plugin_files.root / "agents", *of_plugins, plugin_files.shipped]
    found: dict[str, Agent] = {}
    for agent in (agent for folder in folders for agent in _in_folder(plugin_files, folder)):
        first = found.setdefault(agent.name, agent)
        if first is not agent and agent.source != SHIPPED:
            cause = f"the agent `{agent.name}` is left out, since {first.source} has it"
            plugin_files.problems.append(f"{agent.source}: {cause}")
        elif first is not agent and first.source.startswith("plugins/"):
            plugin_files.problems.append(f"{first.source}: it takes the place of the shipped agent `{agent.name}`")
    return dict(sorted(found.items()))


def _in_folder(plugin_files: PluginFiles, folder: Path) -> Iterator[Agent]:
    """A folder in which no file has a name or a description belongs to something else."""
    read = {}
    for file in plugin_files.markdown(folder):
        with plugin_files.reading(file):
            read[file] = front_matter.read(file.read_bytes())
    written = {str(key).lower() for keys, _ in read.values() for key in keys}
    if folder == plugin_files.root / OWN or written.intersection(_KEYS):
        for file, (keys, prompt) in read.items():
            with plugin_files.reading(file):
                yield _agent(keys, prompt, file.stem, plugin_files.source(file))


def _agent(keys: dict[str, Json], prompt: str, stem: str, source: str) -> Agent:
    _check(keys)
    name = (text_under(keys, "name") or stem).replace(" ", "-")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError("`name` may hold only letters, digits, `_`, `.` and `-`")
    if not prompt:
        raise ValueError("it has no system prompt after its front matter")
    model = text_under(keys, "model")
    role = Role(name, prompt, roles.may_write(keys))
    return Agent(name, text_under(keys, "description"), None if model in ("", "inherit") else model, role, source)


def _check(keys: dict[str, Json]) -> None:
    """Hosts have keys of their own, so only a slip in ours is refused. It could leave a reader free to write."""
    for key, value in keys.items():
        if key not in _KEYS and (meant := re.sub("[ _-]", "", str(key).lower())) in _KEYS:
            raise ValueError(f"`{key}` must be spelt `{meant}`")
        if key in _FLAGS and as_boolean(value) is None:
            raise ValueError(f"`{key}` must be true or false")
    if not keys.keys() & {"name", "description"}:
        raise ValueError("it must begin with front matter between `---` lines, with `name` and `description`")
