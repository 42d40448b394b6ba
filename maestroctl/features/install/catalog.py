"""What there is to install: the engine's own workflows, skills, roles and references, and those of each pack."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from maestroctl.errors import Setup
from maestroctl.features.install import content
from maestroctl.features.packs import manifest
from maestroctl.record import Json
from maestroctl.syntax import front_matter
from maestroctl.syntax.values import as_boolean, as_text
from maestroctl.system.project import Project, assets, packs

CORE = ""  # the pack, and the stack, of whatever names none
LEAD_SKILL = "maestro"
_NAME = re.compile("[a-z0-9]+([-_][a-z0-9]+)*")  # it becomes a path, and a word in each host's files
_TAGS = re.compile(r"(?m)^x-(internal|pack): (\S+)")
_TO_OTHER_DOCS = re.compile(rb"(?<=\]\()(?:\.\./)+(?:(?:packs/)?[\w-]+/)?docs/")


class Workflow(NamedTuple):
    """A workflow, or its tests."""

    file: str
    pack: str
    data: bytes


class Skill(NamedTuple):
    name: str
    pack: str
    stack: str
    explicit: bool  # only a person may invoke it
    files: dict[str, bytes]


class Role(NamedTuple):
    name: str
    pack: str
    stack: str
    description: str
    writes: bool
    prompt: str


class Catalog:
    def __init__(self, home: Path | None = None, project: Project | None = None) -> None:
        """`home` holds an engine's assets: this engine's, if left out. A `project` adds the packs that it wrote.

        Their workflows are left out: those run from where they are, and a copy would hide each later edit.
        The engine that an upgrade finds in a project may be from before packs had folders. Its files name their packs.
        """
        self.home = home or Path(assets.shipped())
        self.own = packs.own(project) if project else {}
        self.folders = {name: Path(each) for name, each in {**packs.under(f"{self.home}/packs"), **self.own}.items()}
        self.workflows: list[Workflow] = []
        self.skills: list[Skill] = []
        self.roles: list[Role] = []
        self.schemas: dict[str, bytes] = {}
        self.docs: dict[str, bytes] = {}
        for pack, folder in {CORE: self.home, **self.folders}.items():
            if pack not in self.own:
                self.workflows += _workflows(content.tree(folder / "workflows"), pack)
            try:
                for file in sorted(folder.glob("skills/*/SKILL.md")):
                    self.skills.append(read_skill(file.parent.name, pack, content.tree(file.parent)))
                for file in sorted(folder.glob("roles/[!.]*.md" if pack else "skills/roles/[!.]*.md")):
                    self.roles.append(read_role(file.stem, pack, file.read_bytes()))
            except ValueError as error:
                raise Setup("bad_pack", f"{file}: {error}", "Mend that file.") from None
            self.schemas.update(_published(content.tree(folder / "schemas")))
            self.docs.update(_in_one_folder(content.tree(folder / "docs")))
        stacked: list[Skill | Role] = [*self.skills, *self.roles]
        named = [*self.folders, *(each.pack for each in stacked), *(each.pack for each in self.workflows)]
        self.packs = sorted(set(named) - {CORE})
        self.stacks = sorted({each.stack for each in stacked} - {CORE})

    @property
    def default_packs(self) -> list[str]:
        """The packs that are installed unasked."""
        folders = self.folders.items()
        return [name for name, folder in folders if name in self.own or manifest.load(str(folder), name).default]


def _published(schemas: dict[str, bytes]) -> dict[str, bytes]:
    """The schemas that are for editors. The others serve their pack's workflows."""
    return {name: data for name, data in schemas.items() if name.endswith(".schema.json")}


def _in_one_folder(docs: dict[str, bytes]) -> dict[str, bytes]:
    """Pages whose links to other pages name no folder, since a project has all of them side by side."""
    return {name: _TO_OTHER_DOCS.sub(b"", data) for name, data in docs.items()}


def _workflows(files: dict[str, bytes], pack: str) -> list[Workflow]:
    """The workflows and their tests, less those that only the engine starts."""
    found = []
    for file, data in files.items():
        tags = dict(_TAGS.findall(files.get(file.replace(".test.", "."), data).decode(errors="replace")))
        if "internal" not in tags:
            found.append(Workflow(file, pack or tags.get("pack", CORE), data))
    return found


def read_skill(name: str, pack: str, files: dict[str, bytes]) -> Skill:
    """The skill whose folder has these files. Raises ValueError."""
    tags = _read(name, files.get("SKILL.md", b""))[0].get("metadata", {})
    if not isinstance(tags, dict):
        raise ValueError("`metadata` must be a mapping")
    pack, stack = pack or tags.get("pack", CORE), as_text(tags.get("stack"))
    return Skill(name, pack, stack, bool(as_boolean(tags.get("explicit"))), files)


def read_role(name: str, pack: str, data: bytes) -> Role:
    """The role in a file. Raises ValueError."""
    keys, body = _read(name, data)
    if (writes := as_boolean(keys.get("writes", True))) is None:
        raise ValueError("`writes` must be true or false")
    if not isinstance(stack := keys.get("stack", CORE), str):
        raise ValueError("`stack` must be text")
    return Role(name, pack or keys.get("pack", CORE), stack, keys["description"].strip(), writes, f"{body}\n")


def _read(name: str, data: bytes) -> tuple[dict[str, Json], str]:
    """A skill's or a role's front matter and text, if its keys are as a host needs them."""
    keys, body = front_matter.read(data)
    if not _NAME.fullmatch(name):
        raise ValueError("its name must be lower-case letters and digits, with `-` between words")
    if keys.get("name") != name or not isinstance(keys.get("description"), str):
        raise ValueError(f"its front matter needs `name: {name}` and a `description`")
    return keys, body
