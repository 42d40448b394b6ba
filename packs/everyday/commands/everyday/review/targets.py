"""What a person's words ask to have reviewed."""

from __future__ import annotations

import os
import re
from typing import Mapping, NamedTuple

from maestroctl import api
from maestroctl.api import Json, git

_PULL = re.compile(r"(?:[\w.-]+/[\w.-]+)?#[0-9]+|[0-9]+|https?://\S+")
_MAIN_LINES = ("main", "master", "trunk")


class Target(NamedTuple):
    folder: str  # the top of the repository
    name: str  # as in "a review of ..."
    base: str | None  # none before a first commit
    commit: str | None  # none for the working tree
    pull: Mapping[str, Json] = {}
    is_by_default: bool = False  # nothing was named, so a working tree with no changes gives way to its branch
    branch: str = ""


def folder_of(repository: str) -> str:
    known = dict(api.repositories())
    if repository not in known and (repository or len(known) > 1):
        raise api.CheckFailed(f"say with the input `repository` which to review: {api.listed(list(known), 20)}")
    folder = os.path.join(api.root(), known[repository or next(iter(known))])
    if not git.is_repository(folder):
        raise api.CheckFailed(f"{folder} is in no git repository, so it has no change to review")
    return git.top_level(folder)


def resolve(folder: str, name: str) -> Target:
    """A few plain words stand for what is at hand, unless git knows something by that name."""
    name = name.strip()
    if name and (found := _named(folder, name)):
        return found
    if name.lower() in ("", ".", "tree"):
        return Target(folder, "the working tree", git.commit_of(folder, "HEAD"), None, is_by_default=not name)
    if name.lower() == "branch":
        return current_branch(folder)
    if name.lower() == "commit":
        return _commit(folder, _commit_of(folder, "HEAD"))
    if name.lower() in ("pr", "pull request"):
        return _pull(folder, branch=git.current_branch(folder) or "HEAD")
    raise _unknown(folder, name)


def current_branch(folder: str) -> Target:
    return _branch(folder, git.current_branch(folder) or "HEAD", _commit_of(folder, "HEAD"))


def _named(folder: str, word: str) -> Target | None:
    """A number is a pull request's, unless a branch has that name or it is long enough to be a commit's."""
    if git.is_branch_name(folder, word) and word != "HEAD":
        for prefix in ("heads", "remotes", *(f"remotes/{remote}" for remote in git.remotes(folder))):
            if tip := git.commit_of(folder, f"refs/{prefix}/{word}"):
                return _branch(folder, word, tip)
    if _PULL.fullmatch(word):
        commit = git.commit_of(folder, word) if word.isdigit() and len(word) >= 7 else None
        return _commit(folder, commit) if commit else _pull(folder, word)
    if ends := re.fullmatch(r"(\S*?)\.{2,3}(\S*)", word):
        start, end = (_commit_of(folder, each or "HEAD") for each in ends.groups())
        return Target(folder, f"the range {word}", _fork(folder, start, end), end)
    commit = git.commit_of(folder, word)
    return _commit(folder, commit) if commit else None


def _pull(folder: str, *number: str, branch: str | None = None) -> Target:
    pull = api.call("forge", "pull", *number, branch=branch, fetch=True, path=folder)
    return Target(folder, f"pull request #{pull['number']}", pull["merge_base"], pull["commit"], pull)


def _commit(folder: str, commit: str) -> Target:
    parent = git.commit_of(folder, f"{commit}^")
    if parent is None and git.is_shallow(folder):
        raise api.CheckFailed(
            f"this clone is shallow, and lacks what came before {commit[:12]}. Run `git fetch --unshallow`"
        )
    return Target(folder, f"the commit {commit[:12]}", parent, commit)


def _branch(folder: str, name: str, tip: str) -> Target:
    """Against the main line that it left last. A main line itself is compared with what has been pushed of it."""
    remotes = git.remotes(folder)
    own = next((name[len(remote) + 1 :] for remote in remotes if name.startswith(f"{remote}/")), name)
    heads = git.line(folder, "for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()
    mains = [*heads, *_MAIN_LINES]
    lines = [own] if own in mains else [line for line in (*mains, "develop") if line != own]
    bases = [f"{remote}{line}" for line in lines for remote in ("", *(f"{each}/" for each in remotes))]
    found = {base: commit for base in bases if base != name and (commit := git.commit_of(folder, base))}
    if not found and own in mains:
        return Target(folder, f"the branch {name}, which is the main line,", tip, tip)
    if not found:
        raise api.CheckFailed(f"there is no main branch to compare {name} with. Name a range, such as BASE..{name}")
    nearest = min(found, key=lambda base: int(git.line(folder, "rev-list", "--count", f"{found[base]}..{tip}", "--")))
    return Target(folder, f"the branch {name} against {nearest}", _fork(folder, found[nearest], tip), tip, branch=name)


def _fork(folder: str, base: str, tip: str) -> str:
    if found := git.ask(folder, "merge-base", base, tip):
        return found.decode().strip()
    cure = ", in this shallow clone. Run `git fetch --unshallow`" if git.is_shallow(folder) else ""
    raise api.CheckFailed(f"{base[:12]} and {tip[:12]} have no commit in common{cure}")


def _commit_of(folder: str, revision: str) -> str:
    if commit := git.commit_of(folder, revision):
        return commit
    raise _unknown(folder, revision)


def _unknown(folder: str, name: str) -> api.CheckFailed:
    branches = [ref.split("/", 2)[2] for ref in git.refs(folder, "refs/heads", "refs/remotes")]
    return api.CheckFailed(
        f"the repository has no `{api.clip(name, 200)}`{api.did_you_mean(name, branches) or '.'} "
        "Name a branch, a commit, a range such as main..topic, or a pull request's number or address"
    )
