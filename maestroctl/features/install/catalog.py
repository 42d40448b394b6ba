"""What an engine ships. The packs and stacks that there are come from the sources themselves."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from maestroctl.features.install import content
from maestroctl.syntax import yaml
from maestroctl.system.project import assets

if TYPE_CHECKING:
    from maestroctl.record import Json

DEFAULT_PACKS: tuple[str, ...] = ("sdlc",)
CORE = ""  # the pack, and the stack, of whatever names none
LEAD_SKILL = "maestro"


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
    def __init__(self, home: Path | None = None) -> None:
        """`home` holds an engine's assets: this engine's, if left out."""
        self.home = home or Path(assets.shipped())
        self.workflows = _workflows(content.tree(self.home / "workflows"))
        self.skills = [_skill(file.parent) for file in sorted(self.home.glob("skills/*/SKILL.md"))]
        self.roles = [_role(data) for data in content.tree(self.home / "skills/roles").values()]
        tagged: list[Skill | Role] = [*self.skills, *self.roles]
        self.packs = sorted({*(each.pack for each in tagged), *(each.pack for each in self.workflows)} - {CORE})
        self.stacks = sorted({each.stack for each in tagged} - {CORE})


def front_matter(data: bytes) -> tuple[str, str]:
    """The YAML between the dashes, and the text after them."""
    head, _, body = data.decode()[len("---\n") :].partition("\n---\n")
    return head, body


def _workflows(files: dict[str, bytes]) -> list[Workflow]:
    """A test goes where its workflow goes. One that only the engine starts is not laid down."""
    own = {file: _loaded(data.decode()) for file, data in files.items()}
    tags = {file: {**own.get(file.replace(".test.", "."), {}), **own[file]} for file in files}
    return [
        Workflow(file, tags[file].get("x-pack") or CORE, data)
        for file, data in files.items()
        if not tags[file].get("x-internal")
    ]


def _skill(folder: Path) -> Skill:
    files = content.tree(folder)
    tags = _loaded(front_matter(files["SKILL.md"])[0]).get("metadata", {})
    return Skill(folder.name, tags.get("pack", CORE), tags.get("stack", CORE), tags.get("explicit") == "true", files)


def _role(data: bytes) -> Role:
    head, body = front_matter(data)
    keys = _loaded(head)
    pack, stack = keys.get("pack", CORE), keys.get("stack", CORE)
    return Role(keys["name"], pack, stack, keys["description"].strip(), keys["writes"], body.strip() + "\n")


def _loaded(text: str) -> Json:
    return yaml.load(text)
