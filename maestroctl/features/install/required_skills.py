"""The skills and roles that workflows name, and whether each host would find them."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterator

from maestroctl.core.workflow.graph import all_nodes
from maestroctl.core.workflow.model import BUILT_IN_DEFAULTS, CONFIG_FILE, Agent, Flow
from maestroctl.errors import did_you_mean
from maestroctl.features.install import survey
from maestroctl.features.install.catalog import CORE, Catalog, Role, Skill
from maestroctl.features.install.checks import OK, PROBLEM, WARNING, Finding
from maestroctl.features.install.desired_files import ROLE, SKILL
from maestroctl.features.install.hosts import Host
from maestroctl.record import Json
from maestroctl.syntax.template import parse, references, render_text
from maestroctl.syntax.values import dig
from maestroctl.wording import listed

_DECLARED_NAME = re.compile(r"""^name *[:=] *["']?([^\s"']+)""", re.MULTILINE)


def check(
    flows: list[Flow], hosts: list[Host], catalog: Catalog | None, stacks: list[str], repos: Json
) -> Iterator[Finding]:
    """Look for each skill and role that is named. `stacks` are those installed; `repos` is from the config."""
    users: dict[tuple[str, str], dict[str, None]] = {}
    for flow in flows:
        for kind, template, file in _named(flow):
            if name := _filled(template, flow):
                users.setdefault((kind, name), {})[file] = None
    if catalog and any("${" in name for _, name in users):
        for kind, name in _of_stacks(repos, catalog):
            users.setdefault((kind, name), {})[CONFIG_FILE] = None
    # One is chosen only as the run goes; the other belongs to a host's plugin.
    unknowable = sorted(name for _, name in users if "${" in name or ":" in name)
    known = {(host, kind): _Known(host, kind) for host in hosts for kind in (SKILL, ROLE)}
    findings = [
        finding
        for (kind, name), files in sorted(users.items())
        if name not in unknowable
        for finding in _look_for(name, [known[host, kind] for host in hosts], listed(list(files)), catalog, stacks)
    ]
    unchecked = f" Not checked: {listed(unknowable)}." if unknowable else ""
    if hosts:
        yield from findings or [Finding(OK, f"The skills and roles that workflows name are installed.{unchecked}")]


def _filled(template: str, flow: Flow) -> str:
    """The name, where the config alone decides it. Else the template."""
    if any(reference.names[0] != "config" for reference in references(parse(template))):
        return template
    return render_text(template, lambda keys: dig(flow.config, keys[1:]))


def _of_stacks(repos: Json, catalog: Catalog) -> Iterator[tuple[str, str]]:
    """What a template comes to when it follows a repository's stack."""
    stacks = survey.configured_stacks(repos)
    yield from ((SKILL, skill.name) for skill in catalog.skills if skill.stack in stacks)
    yield from ((ROLE, role.name) for role in catalog.roles if role.stack in stacks)


def _named(flow: Flow) -> Iterator[tuple[str, str, str]]:
    files = {id(workflow): file for file, workflow in flow.workflows.items()}
    for scope, node in all_nodes(flow):
        file = files[id(scope.workflow)]
        if skill := getattr(node, "skill", None):
            yield SKILL, skill, file
        if discussion := getattr(node, "discuss", None):
            yield ROLE, discussion.agent, file
        if isinstance(node, Agent) and node.execution != "lead":
            nearest_first = (node, scope.workflow.defaults, flow.workflow.defaults, flow.defaults, BUILT_IN_DEFAULTS)
            yield ROLE, next(each.agent for each in nearest_first if each.agent), file


class _Known:
    """The skills, or the roles, that one host has."""

    def __init__(self, host: Host, kind: str) -> None:
        self.host, self.kind = host, kind
        homes = (host.skills, *host.other_skills) if kind == SKILL else (host.roles, *host.other_roles)
        built_in = host.built_in_roles if kind == ROLE else ()
        self.shared = {*built_in, *(name for home in homes for name in self._names(host.project.path(home)))}
        folder = "skills" if kind == SKILL else "agents"
        self.personal = {name for home in host.personal for name in self._names(f"~/{home}/{folder}")}

    def _names(self, home: str) -> Iterator[str]:
        folder = Path(os.path.expanduser(home))
        if self.kind == SKILL:
            yield from (file.parent.name for pattern in self.host.skill_patterns for file in folder.glob(pattern))
            return
        for file in filter(Path.is_file, folder.rglob(f"*{self.host.role_suffix}")):
            declared = _DECLARED_NAME.search(file.read_text("utf-8-sig", "replace"))
            yield declared[1] if declared else file.stem

    def place_of(self, name: str) -> str:
        host = self.host
        return f"{host.skills}/{name}/SKILL.md" if self.kind == SKILL else f"{host.roles}/{name}{host.role_suffix}"


def _look_for(
    name: str, known: list[_Known], users: str, catalog: Catalog | None, stacks: list[str]
) -> Iterator[Finding]:
    lacking = [each for each in known if name not in each.shared]
    if not lacking:
        return
    kind, places = lacking[0].kind, listed(list(dict.fromkeys(each.place_of(name) for each in lacking)))
    what = f"The {kind} `{name}`, which {users} names,"
    if missing := [each.host.name for each in lacking if name not in each.personal]:
        shipped: list[Skill | Role] = [*(catalog.skills if kind == SKILL else catalog.roles)] if catalog else []
        cures = [_install(each, stacks) for each in shipped if each.name == name]
        cures.append(f"Write {places}, or mend the name{did_you_mean(name, lacking[0].shared) or '.'}")
        yield Finding(PROBLEM, f"{what} is not installed for {', '.join(missing)}.", cures[0])
    else:
        yield Finding(WARNING, f"{what} is only in your home folder, so teammates lack it.", f"Copy it to {places}.")


def _install(source: Skill | Role, stacks: list[str]) -> str:
    """The cure for a shipped skill or role that is missing."""
    words = ["maestroctl", "install"]
    if source.pack:
        words += ["--pack", source.pack]
    if source.stack not in (CORE, *stacks):
        words += ["--stack", source.stack]
    return f"Run `{' '.join(words)}`."
