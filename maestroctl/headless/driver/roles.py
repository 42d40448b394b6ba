"""A role, read from the project's own file for any host, or else as it was shipped."""

from __future__ import annotations

import re
from pathlib import Path

from maestroctl.errors import Setup
from maestroctl.features.install.hosts import HOSTS
from maestroctl.headless.driver.contract import Role
from maestroctl.headless.verbs import Roles
from maestroctl.record import Json
from maestroctl.syntax import file_text, front_matter, toml, yaml
from maestroctl.syntax.values import as_boolean, as_text, dig
from maestroctl.system.project import Project, assets, packs
from maestroctl.verbs.context import Context

_HOMES = [(home, host.role_suffix) for host in HOSTS.values() for home in (host.roles, *host.other_roles)]
_WRITING = {"edit", "write", "multiedit", "notebookedit"}


def _sources(project: Project) -> list[str]:
    """The folders of roles that `install` lays down from."""
    return [assets.shipped("skills", "roles"), *(f"{folder}/roles" for folder in packs.every(project).values())]


def names(project: Project) -> list[str]:
    homes = [*((project.path(home), suffix) for home, suffix in _HOMES), *((home, ".md") for home in _sources(project))]
    return sorted({file.stem for home, suffix in homes for file in Path(home).glob(f"*{suffix}")})


def find(project: Project, name: str) -> Role:
    """The first file gives the prompt. The role may write only if none of the project's files forbids it."""
    own = dict.fromkeys(Path(project.path(home, name + suffix)) for home, suffix in _HOMES)
    shipped = [Path(home, f"{name}.md") for home in _sources(project)]
    files = [file for file in own if file.is_file()] or [file for file in shipped if file.is_file()][:1]
    found = [_read(file) for file in files if "/" not in name]
    return Role(name, found[0][1] if found else "", all(may_write(keys) for keys, _ in found))


def listing(context: Context, verb: Roles) -> dict[str, Json]:
    """The handler of `roles`. A role that cannot be read has an `error`, and hides no other."""
    rows: list[dict[str, Json]] = []
    for name in names(context.project):
        try:
            rows.append({"name": name, "writes": find(context.project, name).writes, "error": None})
        except Setup as problem:
            rows.append({"name": name, "writes": None, "error": problem.message})
    return {"roles": rows}


def _read(file: Path) -> tuple[dict[str, Json], str]:
    try:
        if file.suffix == ".md":
            return front_matter.read(file.read_bytes())
        keys = toml.load(yaml.normalize(file_text(file.read_bytes())))
        return keys, toml.string(keys.get("developer_instructions")).strip()
    except ValueError as error:
        raise Setup("bad_role", f"the role {file} cannot be read: {error}", "Mend it.") from None


def may_write(keys: dict[str, Json]) -> bool:
    """Each host has its own way to say no."""
    tools = keys.get("tools")
    refusals = (
        as_boolean(keys.get("writes")) is False,
        as_boolean(keys.get("readonly")),
        toml.string(keys.get("sandbox_mode")) == "read-only",
        dig(keys, ["permission", "edit"]) == "deny",
        _WRITING & _names(keys.get("disallowedTools")),
        False in map(tools.get, _WRITING)
        if isinstance(tools, dict)
        else tools and not _names(tools) & {"*", *_WRITING},
    )
    return not any(refusals)


def _names(tools: Json) -> set[str]:
    return set(re.findall(r"[\w*]+", as_text(tools or "").lower()))
