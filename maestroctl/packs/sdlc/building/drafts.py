"""Maps of work that is not merged yet.

The checkout's map must describe the checkout, and the delivered commit must stay as it was approved. So a new
map waits in the feature's folder, and replaces the repository's only once the checkout has that very code.
"""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl.features.memory.maps import Map
from maestroctl.packs.sdlc.building import readiness
from maestroctl.packs.sdlc.feature import Feature, text_hash
from maestroctl.packs.sdlc.repos import Repo
from maestroctl.record import Json
from maestroctl.system import files, git, lock
from maestroctl.system.project import TRACKED_RUNS, Project
from maestroctl.system.project.repositories import Repository
from maestroctl.system.project.store import is_slug

WAITING = "retrospect/maps.json"
MAX_COMMITS = 1000  # of the checkout's, in which a squashed or rebased feature is looked for


def _draft_of(repo: str) -> str:
    return f"retrospect/maps/{repo}.md"


def begin(feature: Feature, repos: list[Repo]) -> Iterator[dict[str, Json]]:
    """A copy of each map that the feature's commits would bring up to date."""
    for repo in repos:
        map_, tip = Map(feature.project, Repository(repo.name, repo.path)), readiness.tip_of(feature, repo)
        recorded = map_.plan()["recorded"]
        if map_.exists and tip and recorded and recorded != tip and git.is_ancestor(map_.folder, recorded, tip):
            data = files.read_bytes(feature.project.path(map_.file)) or b""
            _note(feature, repo.name, None)
            files.write_durably(feature.path(_draft_of(repo.name)), data)
            where = {"id": repo.id, "name": repo.name, "path": repo.path, "draft": feature.file(_draft_of(repo.name))}
            yield {**where, "since": recorded, "commit": tip, "replaces": text_hash(data)}


def finish(feature: Feature, draft: dict[str, Json]) -> None:
    tree = git.log(feature.project.path(draft["path"]), "%T", "-1", draft["commit"])
    _note(feature, draft["name"], {"commit": draft["commit"], "tree": "".join(tree), "replaces": draft["replaces"]})


def _note(feature: Feature, repo: str, entry: dict[str, str] | None) -> None:
    """Each repository's check calls this, and they run side by side."""
    lock_file = feature.project.local_for_writing("locks", ".waiting-maps.lock")
    with lock.wait_for(lock_file, f"another process is still writing {feature.file(WAITING)}"):
        waiting = feature.read_json(WAITING) or {}
        if waiting.get(repo) != entry:
            feature.write_json(WAITING, {name: each for name, each in {**waiting, repo: entry}.items() if each})


def adopt(project: Project) -> Iterator[str]:
    """Each map that a draft has replaced."""
    home = project.path(TRACKED_RUNS)
    for name in sorted(filter(is_slug, os.listdir(home))) if os.path.isdir(home) else ():
        feature = Feature(project, name)
        waiting = feature.read_json(WAITING) or {}
        for repository in feature.all_repositories() if waiting else ():
            map_, entry = Map(project, repository), waiting.get(repository.name)
            if entry and _adopt(feature, map_, entry):
                yield map_.file


def _adopt(feature: Feature, map_: Map, entry: dict[str, str]) -> bool:
    """A map that has been edited or refreshed since the draft was begun stays."""
    path, repo = feature.project.path(map_.file), map_.repository.name
    if text_hash(files.read_bytes(path) or b"") != entry["replaces"]:
        return False
    commit, text = merged_as(map_.folder, entry["commit"], entry["tree"]), feature.read(_draft_of(repo))
    if not (commit and text):
        return False
    files.rewrite(path, text.encode())
    map_.record(commit)
    _note(feature, repo, None)
    return True


def merged_as(folder: str, commit: str, tree: str) -> str | None:
    """The commit in the checkout's history that has just this code."""
    if git.is_ancestor(folder, commit):
        return commit
    rows = (row.split() for row in git.log(folder, "%H %T", f"-{MAX_COMMITS}", "HEAD"))
    return next((other for other, its_tree in rows if its_tree == tree), None)


def is_merged(feature: Feature, repo: Repo) -> bool:
    tip, folder = readiness.tip_of(feature, repo), feature.project.path(repo.path)
    return tip is not None and merged_as(folder, tip, "".join(git.log(folder, "%T", "-1", tip))) is not None
