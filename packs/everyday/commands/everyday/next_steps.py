"""What a person can do with approved branches, in this project."""

from __future__ import annotations

import os
import re
import shlex
from itertools import islice
from typing import Iterator

from maestroctl import api
from maestroctl.api import Json, git

_MERGES_WITHOUT_A_CHECKOUT = (2, 38)
_MOST_NAMED = 3


def merge_command(repo: str, base: str, branch: str) -> str:
    folder, tool = os.path.join(api.root(), repo), ["git", *(["-C", repo] if repo != "." else [])]
    is_branch = any(git.commit_of(folder, f"refs/{home}/{base}") for home in ("heads", "remotes/origin"))
    switch = [[*tool, "switch", base]] if is_branch and base != "HEAD" else []
    return " && ".join(map(shlex.join, [*switch, [*tool, "merge", branch]]))


def can_ship(repo: str) -> bool:
    """Whether a remote looks like GitHub's. Asking `gh` would take the network."""
    if repo != ".":
        return False
    remotes = git.ask(api.root(), "config", "--get-regexp", r"^remote\..*\.(url|gh-resolved)$") or b""
    hosts = "|".join(re.escape(host) for host in ("github", os.environ.get("GH_HOST")) if host)
    return bool(
        re.search(rf"\.gh-resolved |(://|[ @])[\w.-]*({hosts})[\w.-]*[:/]", os.fsdecode(remotes), re.IGNORECASE)
    )


def for_one(repo: str, base: str, branch: str) -> str:
    ship = f" Or open a pull request: /maestro ship {branch}" if can_ship(repo) else ""
    return f"Merge it: `{merge_command(repo, base, branch)}`.{ship}"


def conflicts(made: list[Json]) -> Iterator[str]:
    """A line for each branch that will not merge after those before it. `made` has the outputs of each `change`."""
    for repo, base in dict.fromkeys((each["repo"], each["base"]) for each in made):
        folder = os.path.join(api.root(), repo)
        if git.version(folder) < _MERGES_WITHOUT_A_CHECKOUT:
            yield "Whether they conflict is not known. That takes git 2.38."
            return
        own = [each for each in made if (each["repo"], each["base"]) == (repo, base)]
        yield from _conflicts(folder, base, [each for each in own if git.commit_of(folder, each["commit"])])


def _conflicts(folder: str, base: str, made: list[Json]) -> Iterator[str]:
    """They are merged in turn, so only a branch that fails is tried against single others."""
    merged: list[tuple[Json, set[str]]] = []
    tip = git.commit_of(folder, base)
    for each in made:
        commit = each["commit"]
        files, tip = set(git.differing(folder, f"{commit}^..{commit}")), tip or commit
        if tree := _merged(folder, tip, commit):
            tip = git.line(folder, "commit-tree", "--no-gpg-sign", "-p", tip, "-p", commit, "-m", "Try a merge", tree)
            merged.append((each, files))
            continue
        near = ((other, files & theirs) for other, theirs in merged if files & theirs)
        found = [*islice((row for row in near if not _merged(folder, row[0]["commit"], commit)), _MOST_NAMED)]
        shared = api.listed(sorted({git.shown(path) for _, paths in found for path in paths}), _MOST_NAMED)
        others = ", ".join(other["branch"] for other, _ in found)
        why = f"{others} (both change {shared})" if found else f"{base} as it is by then"
        yield f"{each['branch']} conflicts with {why}."


def _merged(folder: str, one: str, other: str) -> str | None:
    """The tree of their merge. None if they conflict."""
    tree = git.ask(folder, "merge-tree", "--write-tree", "--allow-unrelated-histories", one, other)
    return tree.decode().split()[0] if tree else None
