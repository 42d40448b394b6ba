"""What a stage needs to know of each repository that a feature affects."""

from __future__ import annotations

import os
import re
import zlib
from typing import NamedTuple

from maestroctl import api
from maestroctl.api import git
from sdlc import project
from sdlc.feature import Feature, Unready, lld_of
from sdlc.project import Repository, bad_setting

# Those for which Maestro ships a skill and a reviewer.
STACKS = ("android", "angular", "db", "flutter", "go", "java", "kotlin", "node", "python", "react", "rust", "vue")


class Repo(NamedTuple):
    id: str  # fit to name a branch of a `for_each`
    name: str
    path: str  # like `lld` and `map`, from the root
    commit: str
    base: str
    branch: str
    stack: str
    skill: str
    reviewer: str
    lld: str
    map: str


def affected(feature: Feature) -> list[Repo]:
    return [describe(feature, repository) for repository in feature.repositories()]


def describe(feature: Feature, repository: Repository) -> Repo:
    name, path = repository
    pin, stack = feature.pins().get(path), _stack(name)
    is_known = stack in STACKS
    fits_git = re.fullmatch(r"\w+([.-]\w+)*", name) and not name.endswith(".lock")
    return Repo(
        id=id_of(name),
        name=name,
        path=path,
        commit=pin["commit"] if pin else head_of(repository),
        base=pin["base"] if pin else base_of(repository),
        branch=f"feature/{feature.name}-{name if fits_git else id_of(name)}",
        stack=stack,
        skill=f"stack-{stack}" if is_known else "",
        reviewer=f"reviewer-{stack}" if is_known else "reviewer",
        lld=feature.file(lld_of(name)),
        map=repository.map,
    )


def id_of(name: str) -> str:
    """Make a name fit for a branch's id. One that changes gets a checksum, so `Web.app` and `web-app` stay apart."""
    plain = re.sub("[^a-z0-9_]+", "-", name.lower()).strip("-_")[:40]
    if plain == name and name not in ("end", "abort", "ask"):
        return name
    return f"{plain or 'repo'}-{zlib.crc32(os.fsencode(name)):08x}"


def head_of(repository: Repository) -> str:
    commit = git.commit_of(project.path(repository.path), "HEAD")
    if commit is None:
        raise Unready(f"`{repository.name}` is no git repository, or has no commit", "Make a first commit in it.")
    return commit


def base_of(repository: Repository) -> str:
    """Find the branch to start from and deliver to. Empty on a detached HEAD, if none is configured."""
    configured = text_setting("repos", repository.name, "base") or text_setting("delivery", "base")
    return configured or git.current_branch(project.path(repository.path)) or ""


def text_setting(*keys: str) -> str:
    value = api.setting(*keys)
    if not (value is None or isinstance(value, str)):
        raise bad_setting(".".join(keys), "text")
    return value or ""


def _stack(name: str) -> str:
    """Read a repository's stack from the config: of several, the first."""
    value = api.setting("repos", name, "stack") or [""]
    first = value[0] if isinstance(value, list) else value
    if not isinstance(first, str):
        raise bad_setting(f"repos.{name}.stack", "a name, or a list of names")
    return first
