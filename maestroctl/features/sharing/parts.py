"""A pack's workflows, skills and roles, read from files that nobody has vouched for."""

from __future__ import annotations

import posixpath

from maestroctl.features.install.catalog import Role, Skill, read_role, read_skill
from maestroctl.system.project.library import is_workflow_name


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
                    own = {each[len(home) + 1 :]: data for each, data in files.items() if each.startswith(f"{home}/")}
                    self.skills.append(read_skill(posixpath.basename(home), pack, own))
                elif home == "roles" and file.endswith(".md") and file != "README.md":
                    self.roles.append(read_role(file[: -len(".md")], pack, files[path]))
            except ValueError as error:
                self.faults.append(f"{path}: {error}")
