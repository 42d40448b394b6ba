"""What a person can do with approved branches, in this project."""

from __future__ import annotations

import os
import re
import shlex
from itertools import islice
from typing import Iterator

from maestroctl import api
from maestroctl.api import Json, git

_MERGES_WITHOUT_A_CHECKOUT = (2, 39)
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


def after_merging(made: list[Json]) -> list[str]:
    """What holds once several branches are merged into one."""
    if len({(each["repo"], each["base"]) for each in made}) == len(made):
        return []
    return ["  Run your tests after the merges. `verify --commit` accepts each branch, and not the merged code."]


def conflicts(made: list[Json]) -> Iterator[str]:
    """A line for each branch that will not merge after those before it. `made` has the outputs of each `change`."""
    for repo, base in dict.fromkeys((each["repo"], each["base"]) for each in made):
        folder = os.path.join(api.root(), repo)
        if git.version(folder) < _MERGES_WITHOUT_A_CHECKOUT:
            yield "Whether they conflict is not known. That takes git 2.39."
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
        is_clean, tree, _ = _merge(folder, tip, commit)
        if is_clean:
            tip = git.line(folder, "commit-tree", "--no-gpg-sign", "-p", tip, "-p", commit, "-m", "Try a merge", tree)
            merged.append((each, files))
            continue
        near = ((other, _merge(folder, other["commit"], commit)) for other, theirs in merged if files & theirs)
        found = [*islice(((other, files) for other, (is_clean, _, files) in near if not is_clean), _MOST_NAMED)]
        shared = api.listed(sorted({git.shown(path) for _, paths in found for path in paths}), _MOST_NAMED)
        others = ", ".join(other["branch"] for other, _ in found)
        why = f"{others} (in {shared})" if found else f"{base} as it is by then"
        yield f"{each['branch']} conflicts with {why}."


def _merge(folder: str, one: str, other: str) -> tuple[bool, str, list[str]]:
    """Whether their merge is clean, its tree, and the files that conflict."""
    flags = ("--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories")
    said = git.run(folder, "merge-tree", *flags, stdin=f"{one} {other}\n".encode())
    status, tree, *files = filter(None, os.fsdecode(said).split("\0"))
    return status == "1", tree, files


def for_findings(report: str, subject: Json, repository: str) -> str:
    """How to have a review's findings mended. A pull request may be a stranger's, whose code a change would run."""
    if subject["is_pull"]:
        return ""
    settings = {"base": subject["branch"] or subject["commit"], "repo": repository}
    given = "".join(f" {name}={shlex.quote(value)}" for name, value in settings.items() if value)
    words = f"`/maestro change:{given} Mend the review's findings, as one change. They are in {report}`"
    if subject["commit"]:
        return f"To have them mended: {words}"
    return (
        f"To have them mended where they are, ask your agent to mend the findings in {report}, and review again. "
        f"Or commit this work first, since a change starts from a commit, and then: {words}"
    )
