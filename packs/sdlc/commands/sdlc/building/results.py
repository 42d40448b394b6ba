"""Each test's result, as the engine read it on one commit.

They lie in the feature's folder, since the stage that needs them may run alone, or in another clone.
"""

from __future__ import annotations

import os
import shutil

from maestroctl import api
from maestroctl.api import Json, git
from sdlc import project
from sdlc.feature import Feature
from sdlc.repos import Repo


def folder(feature: Feature, repo: str, commit: str) -> str:
    return feature.path(f"results/{repo}/{commit[:12]}")


def report(feature: Feature, repo: str, commit: str, command: str) -> str:
    return f"{folder(feature, repo, commit)}/{command}.json"


def _start(repo: Repo, commit: str) -> str:
    """Find the commit that the feature began from. With no pin, the checkout may have moved on from it."""
    return git.line(project.path(repo.path), "merge-base", repo.commit, commit)


def forget_those_between(feature: Feature, repo: Repo, commit: str) -> None:
    kept = [folder(feature, repo.name, each) for each in (_start(repo, commit), commit)]
    for entry in list(os.scandir(os.path.dirname(kept[0]))):
        if entry.path not in kept and entry.is_dir():
            shutil.rmtree(entry.path)


def changes(feature: Feature, repo: Repo, commit: str, command: str) -> list[str]:
    """Say which tests are lost since the feature began, and which files of tests were edited."""
    commits = _start(repo, commit), commit
    before, now = (report(feature, repo.name, each, "test") for each in commits)
    return api.test_changes(repo.path, commits=commits, reports=(before, now), command=command)


def idle_tests(repo: Repo, passed: Json, timeout: float) -> list[str]:
    """Say so if the worktree's tests pass without the feature's code too."""
    slug, command, base = os.environ.get("MAESTRO_SLUG"), passed["commands"]["test"], _start(repo, passed["commit"])
    idle = api.idle_tests(slug, [command], planned=[], timeout=timeout, base=base, folder=os.getcwd()) if slug else []
    names = api.listed([f"`{file}`" for file in idle])
    return [f"The tests pass on the old code too, so these show nothing of the feature: {names}."] if idle else []
