"""Which commands a repository has: the config's, or else those that its manifests give."""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.system.project import Project
from maestroctl.system.project.repositories import Repository
from maestroctl.system.project.settings import bad_setting, setting

CONFIG, DETECTED = "config", "detected"
KEEP_THE_DETECTED = (
    "Run `maestroctl detect-stack --write` first, since the config's commands replace all detected ones."
)


class Chosen(NamedTuple):
    source: str
    commands: dict[str, str]
    notes: list[str]  # what detection passed over


def choose(project: Project, repo: Repository, commit: str | None, *, may_lack_some: bool = False) -> Chosen:
    """The manifests are read as they are in `commit`, or with None as they lie in the person's checkout.

    A config with any command but `setup` is the whole list. What any other config has replaces what is detected.
    Raises Setup if a manifest cannot be read, since a check would then pass without the tests of that part.
    """
    key, given = f"repos.{repo.name}.commands", setting(project, "repos", repo.name, "commands") or {}
    if not isinstance(given, dict):
        raise bad_setting(key, "a mapping from names to shell commands")
    for name, value in given.items():
        if not isinstance(value, (str, bool, type(None))):
            raise bad_setting(f"{key}.{name}", "a shell command")
    commands = {name: command_text(value) for name, value in given.items()}
    if any(text for name, text in commands.items() if name != "setup"):
        return Chosen(CONFIG, {name: text for name, text in commands.items() if text}, [])
    from maestroctl.features.stacks.proposal import propose  # a project with a config is spared the readers

    found = propose(project.path(repo.path), commit)
    if found.unread and not may_lack_some:
        message = f"not all the commands of {repo.name} can be detected: {'; '.join(found.unread[:3])}"
        hint = f"Mend and commit that, or list the commands in {CONFIG_FILE}. `detect-stack --write` adds the others."
        raise Setup("unread_manifest", message, hint)
    return Chosen(DETECTED, {name: text for name, text in {**found.commands, **commands}.items() if text}, found.notes)


def command_text(value: Json) -> str:
    """YAML reads the commands `true` and `false` as booleans."""
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value).strip()
