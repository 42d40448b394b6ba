"""The documents that describe a codebase: its maps, its architecture and its domains."""

from __future__ import annotations

import os
import re
from glob import escape, glob
from typing import Iterator

from maestroctl import api
from maestroctl.api import Json, markdown
from sdlc import project
from sdlc.project import PUBLISHED, repositories
from sdlc.repos import id_of, text_setting

ARCHITECTURE = "docs/architecture.md"
DOMAINS = "docs/domains"
MAX_DOMAINS, MAX_NAMED = 12, 60
_FILE = re.compile(r"`((?:[\w.-]+/)+(?:[\w.-]*\.[a-z]{1,6})?)(?::\d+)?`")


def maps_to_write() -> list[dict[str, Json]]:
    """List the absent and stale maps. The pipeline's own pages say nothing that a map needs, so make none stale."""
    archives = glob(f"{escape(_in_full(text_setting('archive', 'folder')))}/*/{PUBLISHED}")
    own = (_in_full(ARCHITECTURE), f"{_in_full(DOMAINS)}/", *(f"{os.path.dirname(file)}/" for file in archives))
    due = []
    for plan in api.call("map", "plan")["repos"]:
        changed = [file for file in plan["changed"] if not _in_full(plan["path"], file).startswith(own)]
        if plan["rescan"] == "full":
            read = f"Survey all of it, since {plan['reason']}"
        elif len(changed) > MAX_NAMED:
            read = f"Read only the {len(changed)} files that `git status` and `git diff {plan['recorded']}` list there"
        else:
            read = f"Read only what has changed: {', '.join(changed)}"
        if plan["rescan"] == "full" or changed:
            due.append({"id": id_of(plan["name"]), **{key: plan[key] for key in ("name", "path", "map")}, "read": read})
    return due


def _in_full(*parts: str) -> str:
    return os.path.normpath(project.path(*parts))


def listing() -> str:
    """List the repositories, for a prompt."""
    return "".join(f"\n  - {each.name}: in {each.path}/, map {each.map}" for each in repositories())


def invented_paths(file: str, text: str) -> Iterator[str]:
    """Report paths that do not exist. One must start in a real folder, so `application/json` is let be."""
    homes = [api.root(), *(project.path(each.path) for each in repositories())]
    for line in [line for line in markdown.lines(text) if not line.is_code]:
        for path in _FILE.findall(line.text):
            first = path.partition("/")[0]
            is_local = first.strip(".") and any(os.path.isdir(os.path.join(home, first)) for home in homes)
            is_due = "..." in path or path.startswith(f"{DOMAINS}/")
            if is_local and not is_due and not any(os.path.exists(os.path.join(home, path)) for home in homes):
                yield f"{file}:{line.number}: there is no `{path}`"


def domains(text: str) -> list[dict[str, str]]:
    section = markdown.section(text, "Domains")
    found = []
    for item in markdown.items(section.body if section else []):
        name, _, what = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown.unadorned(item.text)).partition(":")
        found.append({"id": name.strip(), "what": what.strip(), "file": f"{DOMAINS}/{name.strip()}.md"})
    return found


def domain_faults(text: str) -> Iterator[str]:
    found = domains(text)
    names = [domain["id"] for domain in found]
    if not 0 < len(found) <= MAX_DOMAINS or len(set(names)) < len(names):
        yield f"{ARCHITECTURE}: `## Domains` must list 1 to {MAX_DOMAINS} different domains, as `- name: scope`"
    for domain in found:
        if id_of(domain["id"]) != domain["id"] or not domain["what"]:
            yield f"{ARCHITECTURE}: write `{domain['id'][:60]}` in the form `- order-history: what it covers`"
