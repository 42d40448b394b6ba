"""What a choice of hosts, packs and stacks comes to: files, and entries in settings files."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from maestroctl.features.install import attributes, bundle, ci, content, hosts, launchers, manual, package
from maestroctl.features.install.catalog import CORE, Catalog, Role, Skill
from maestroctl.features.install.manifest import MANIFEST, Entry, Manifest
from maestroctl.system.project import WORKFLOWS, Project
from maestroctl.system.project.assets import ENGINE

LAUNCHER, WRAPPER, REFERENCE, WORKFLOW, SKILL, ROLE = "launcher", "wrapper", "reference", "workflow", "skill", "role"
CI = "ci"
# Workflows, skills and roles are not among them: users edit those, and a reviewer must see it.
_GENERATED = (
    *map(attributes.generated, (f"{ENGINE}/**", ".maestro/docs/**", ".maestro/schemas/**", ".maestro/ui/**", MANIFEST)),
    attributes.generated(package.ARCHIVE, "binary"),
)


class Item(NamedTuple):
    """What is either ours or the user's as a whole: one file, or a skill's folder."""

    path: str
    kind: str
    files: dict[str, bytes]  # the first says whose it is
    pack: str = CORE
    stack: str = CORE
    settings: tuple[Entry, ...] = ()


class Stock(NamedTuple):
    items: list[Item]
    wiring: list[Entry]


def of(project: Project, catalog: Catalog, choice: Manifest) -> Stock:
    chosen = hosts.named(project, choice.hosts)
    items = [*_common(catalog, choice.packs), *skill_items(catalog.skills, chosen), *role_items(catalog.roles, chosen)]
    items += [_file(path, CI, data) for path, data in ci.files(project, choice.hosts).items()] if choice.ci else []
    wiring = list(_GENERATED)
    wiring += [entry for host in chosen if choice.hooks for entry in host.hooks()]
    wiring += [entry for host in chosen for entry in host.subagent_limits()]
    wiring += [host.server() for host in chosen if choice.mcp]
    wanted = (i for i in items if i.pack in (CORE, *choice.packs) and i.stack in (CORE, *choice.stacks))
    return Stock(list({item.path: item for item in wanted}.values()), wiring)  # of two with one name, the later pack's


def everything(project: Project, catalog: Catalog) -> list[Item]:
    choice = Manifest(hosts=list(hosts.HOSTS), packs=catalog.packs, stacks=catalog.stacks, ci=ci.GITHUB)
    return of(project, catalog, choice).items


def _file(path: str, kind: str, data: bytes, pack: str = CORE, stack: str = CORE) -> Item:
    return Item(path, kind, {path: data}, pack, stack)


def _script(path: str, kind: str, data: bytes) -> Item:
    return Item(path, kind, {path: data}, settings=(attributes.keep_lf(path),))


def _common(catalog: Catalog, packs: list[str]) -> Iterator[Item]:
    yield from (_file(path, LAUNCHER, data) for path, data in launchers.BESIDE_THE_ARCHIVE.items())
    yield _script(launchers.INSTALLER, LAUNCHER, content.plain((catalog.home / "install.sh").read_bytes()))
    yield _script(launchers.WRAPPER, WRAPPER, launchers.WRAPPER_TEXT)
    yield _file(".maestro/ui/builder.html", REFERENCE, bundle.assemble().html.encode())
    for name, data in catalog.schemas.items():
        yield _file(f".maestro/schemas/{name}", REFERENCE, data)
    for name, data in manual.files(catalog.docs, packs).items():
        yield _file(f".maestro/docs/{name}", REFERENCE, data)
    yield from (_file(f"{WORKFLOWS}/{each.file}", WORKFLOW, each.data, each.pack) for each in catalog.workflows)


def skill_items(skills: list[Skill], chosen: list[hosts.Host]) -> Iterator[Item]:
    for home in dict.fromkeys(host.skills for host in chosen):
        readers = [host for host in chosen if host.skills == home]
        for skill in skills:
            files = {name: data for host in readers for name, data in host.skill_files(skill).items()}
            placed = {f"{home}/{skill.name}/{name}": files[name] for name in ("SKILL.md", *files)}
            settings = tuple(entry for host in readers for entry in host.skill_settings(skill))
            yield Item(f"{home}/{skill.name}", SKILL, placed, skill.pack, skill.stack, settings)


def role_items(roles: list[Role], chosen: list[hosts.Host]) -> Iterator[Item]:
    """Each host's role files. One of a built-in role's name is left out: it would replace that in all work."""
    for host in chosen:
        for role in (role for role in roles if role.name not in host.built_in_roles):
            path = f"{host.roles}/{role.name}{host.role_suffix}"
            yield _file(path, ROLE, host.role_text(role).encode(), role.pack, role.stack)
