"""A pack's workflows, skills and roles, read from files that nobody has vouched for."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from maestroctl.features.install.catalog import CORE, Role, Skill
from maestroctl.syntax import front_matter
from maestroctl.syntax.values import as_boolean, dig
from maestroctl.system.project.library import is_workflow_name

if TYPE_CHECKING:
    from maestroctl.record import Json

_NAME = re.compile("[a-z0-9]+([-_][a-z0-9]+)*")  # it becomes a path, and a word in each host's files


class Parts:
    """A skill or role that cannot be read is left out, and has a line in `faults`."""

    def __init__(self, pack: str, files: dict[str, bytes]) -> None:
        self.workflows: dict[str, str] = {}  # each one's file, by its bare name
        self.skills: list[Skill] = []
        self.roles: list[Role] = []
        self.faults: list[str] = []
        for path in files:
            home, file = posixpath.split(path)
            try:
                if home == "workflows" and is_workflow_name(file):
                    self.workflows[posixpath.splitext(file)[0]] = path
                elif posixpath.dirname(home) == "skills" and file == "SKILL.md":
                    self.skills.append(_skill(pack, home, files))
                elif home == "roles" and file.endswith(".md") and file != "README.md":
                    self.roles.append(_role(pack, file[: -len(".md")], files[path]))
            except ValueError as error:
                self.faults.append(f"{path}: {error}")


def _skill(pack: str, home: str, files: dict[str, bytes]) -> Skill:
    name, own = posixpath.basename(home), {p[len(home) + 1 :]: d for p, d in files.items() if p.startswith(f"{home}/")}
    keys, _ = _read(name, own["SKILL.md"])
    return Skill(name, pack, CORE, bool(as_boolean(dig(keys, ["metadata", "explicit"]))), own)


def _role(pack: str, name: str, data: bytes) -> Role:
    keys, body = _read(name, data)
    if (writes := as_boolean(keys.get("writes", True))) is None:
        raise ValueError("`writes` must be true or false")
    return Role(name, pack, CORE, keys["description"].strip(), writes, f"{body}\n")


def _read(name: str, data: bytes) -> tuple[dict[str, Json], str]:
    keys, body = front_matter.read(data)
    if not _NAME.fullmatch(name):
        raise ValueError("its name must be lower-case letters and digits, with `-` between words")
    if keys.get("name") != name:
        raise ValueError(f"its front matter must have `name: {name}`")
    if not isinstance(keys.get("description"), str):
        raise ValueError("its front matter must have a `description`")
    return keys, body
