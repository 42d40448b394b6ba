"""What a stage needs to know of each repository that a feature affects."""

from __future__ import annotations

import os
import re
import zlib
from typing import NamedTuple

from maestroctl.features.memory.maps import MAP
from maestroctl.packs.sdlc.feature import Feature, Unready, lld_of
from maestroctl.system import git
from maestroctl.system.project import Project, assets
from maestroctl.system.project.repositories import Repository
from maestroctl.system.project.settings import bad_setting, setting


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
    pin, stack = feature.pins().get(path), _stack(feature.project, name)
    is_known = os.path.isdir(assets.shipped("skills", f"stack-{stack}"))
    fits_git = re.fullmatch(r"\w+([.-]\w+)*", name) and not name.endswith(".lock")
    return Repo(
        id=id_of(name),
        name=name,
        path=path,
        commit=pin["commit"] if pin else head_of(feature.project, repository),
        base=pin["base"] if pin else base_of(feature.project, repository),
        branch=f"feature/{feature.name}-{name if fits_git else id_of(name)}",
        stack=stack,
        skill=f"stack-{stack}" if is_known else "",
        reviewer=f"reviewer-{stack}" if is_known else "reviewer",
        lld=feature.file(lld_of(name)),
        map=os.path.normpath(f"{path}/{MAP}"),
    )


def id_of(name: str) -> str:
    """A name that has to be changed gets a checksum, so that `Web.app` and `web-app` stay apart."""
    plain = re.sub("[^a-z0-9_]+", "-", name.lower()).strip("-_")[:40]
    if plain == name and name not in ("end", "abort", "ask"):
        return name
    return f"{plain or 'repo'}-{zlib.crc32(os.fsencode(name)):08x}"


def head_of(project: Project, repository: Repository) -> str:
    commit = git.commit_of(project.path(repository.path), "HEAD")
    if commit is None:
        raise Unready(f"`{repository.name}` is no git repository, or has no commit", "Make a first commit in it.")
    return commit


def base_of(project: Project, repository: Repository) -> str:
    """The branch that the feature starts from and is delivered to. Empty on a detached HEAD, if none is configured."""
    configured = text_setting(project, "repos", repository.name, "base") or text_setting(project, "delivery", "base")
    return configured or git.current_branch(project.path(repository.path)) or ""


def text_setting(project: Project, *keys: str) -> str:
    value = setting(project, *keys)
    if not (value is None or isinstance(value, str)):
        raise bad_setting(".".join(keys), "text")
    return value or ""


def _stack(project: Project, name: str) -> str:
    """Of several, the first."""
    value = setting(project, "repos", name, "stack") or [""]
    first = value[0] if isinstance(value, list) else value
    if not isinstance(first, str):
        raise bad_setting(f"repos.{name}.stack", "a name, or a list of names")
    return first
