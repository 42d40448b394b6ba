"""Maps of work that is not merged yet.

The checkout's map must describe the checkout, and the delivered commit must stay as it was approved. So a new
map waits in the feature's folder, and replaces the repository's only once the checkout has that very code.
"""

from __future__ import annotations

import os
from glob import escape, glob
from typing import Iterator

from maestroctl import api
from maestroctl.api import Json, git
from sdlc import project
from sdlc.building import readiness
from sdlc.feature import Feature
from sdlc.project import RUNS, Repository, read_bytes, text_hash
from sdlc.repos import Repo

WAITING = "retrospect/maps.json"
MAX_COMMITS = 1000  # of the checkout's, in which a squashed or rebased feature is looked for


def _draft_of(repo: str) -> str:
    return f"retrospect/maps/{repo}.md"


def begin(feature: Feature, repos: list[Repo]) -> Iterator[dict[str, Json]]:
    """Copy each map that the feature's commits would bring up to date."""
    plans = {plan["path"]: plan for plan in api.call("map", "plan")["repos"]}
    for repo in repos:
        plan, tip = plans[repo.path], readiness.tip_of(feature, repo)
        recorded = plan["recorded"] if plan["status"] != "absent" else None
        if tip and recorded and recorded != tip and git.is_ancestor(project.path(repo.path), recorded, tip):
            data = read_bytes(repo.map) or b""
            _note(feature, repo.name, None)
            api.write_file(feature.path(_draft_of(repo.name)), data)
            where = {"id": repo.id, "name": repo.name, "path": repo.path, "draft": feature.file(_draft_of(repo.name))}
            yield {**where, "since": recorded, "commit": tip, "replaces": text_hash(data)}


def finish(feature: Feature, draft: dict[str, Json]) -> None:
    tree = git.log(project.path(draft["path"]), "%T", "-1", draft["commit"])
    _note(feature, draft["name"], {"commit": draft["commit"], "tree": "".join(tree), "replaces": draft["replaces"]})


def _note(feature: Feature, repo: str, entry: dict[str, str] | None) -> None:
    """Record or drop a waiting map. The repositories' checks run side by side, so this takes a lock."""
    with api.locked(".waiting-maps.lock"):
        waiting = feature.read_json(WAITING) or {}
        if waiting.get(repo) != entry:
            feature.write_json(WAITING, {name: each for name, each in {**waiting, repo: entry}.items() if each})


def adopt() -> Iterator[str]:
    """Put each merged draft in place, and yield the maps that they replace."""
    for file in sorted(glob(f"{escape(project.path(RUNS))}/[a-z0-9]*/{WAITING}")):
        feature = Feature(os.path.basename(file[: -len(f"/{WAITING}")]))
        waiting = feature.read_json(WAITING) or {}
        for repository in feature.all_repositories() if waiting else ():
            entry = waiting.get(repository.name)
            if entry and _adopt(feature, repository, entry):
                yield repository.map


def _adopt(feature: Feature, repository: Repository, entry: dict[str, str]) -> bool:
    """Replace a map with its draft, unless it has been edited or refreshed since the draft was begun."""
    if text_hash(read_bytes(repository.map) or b"") != entry["replaces"]:
        return False
    commit = merged_as(project.path(repository.path), entry["commit"], entry["tree"])
    text = feature.read(_draft_of(repository.name))
    if not (commit and text):
        return False
    real = os.path.realpath(project.path(repository.map))  # a link stays a link
    mode = os.stat(real).st_mode
    api.write_file(real, text)
    os.chmod(real, mode)
    api.call("map", "record", repo=repository.path, commit=commit)
    _note(feature, repository.name, None)
    return True


def merged_as(folder: str, commit: str, tree: str) -> str | None:
    """Find the commit in the checkout's history that has just this code."""
    if git.is_ancestor(folder, commit):
        return commit
    rows = (row.split() for row in git.log(folder, "%H %T", f"-{MAX_COMMITS}", "HEAD"))
    return next((other for other, its_tree in rows if its_tree == tree), None)


def is_merged(feature: Feature, repo: Repo) -> bool:
    tip, folder = readiness.tip_of(feature, repo), project.path(repo.path)
    return tip is not None and merged_as(folder, tip, "".join(git.log(folder, "%T", "-1", tip))) is not None
