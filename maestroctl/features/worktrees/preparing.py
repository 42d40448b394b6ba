"""Give a new worktree what git does not: its submodules and the files to `copy`. Its `setup` is then due."""

from __future__ import annotations

import os
import shutil
import time
from typing import Iterator, NamedTuple

from maestroctl.core.run.state import Worktree
from maestroctl.features.worktrees import submodules
from maestroctl.features.worktrees.checkout import DUE, Checkout
from maestroctl.features.worktrees.choosing import choose, command_text
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import dig, is_number
from maestroctl.system import git
from maestroctl.system.git_runner import ask
from maestroctl.system.lock import Lock
from maestroctl.system.project import LOCAL, Project
from maestroctl.system.project.repositories import Repository, repositories
from maestroctl.system.project.settings import bad_setting, setting
from maestroctl.wording import listed

DEFAULT_TIMEOUT = 900


class Recipe(NamedTuple):
    copy: list[str]
    setup: str
    timeout: float


def recipe_of(checkout: Checkout, row: Worktree) -> Recipe:
    """What the workflow says, else what the config says of the repository, else what is detected."""
    project = checkout.project
    repo = repository_at(project, row.repo)
    if (setup := row.setup) is None:
        setup = choose(project, repo, origin_of(checkout), may_lack_some=True).commands.get("setup", "")
    copy = copy_of(project, repo) if row.copy_files is None else row.copy_files
    return Recipe(copy, command_text(setup), timeout_of(setting(project, "repos", repo.name), repo.name))


def repository_at(project: Project, path: str) -> Repository:
    """A workflow may have a worktree of one that the project does not list."""
    unlisted = Repository(os.path.basename(os.path.abspath(project.path(path))), path)
    return next((each for each in repositories(project) if each.path == path), unlisted)


def origin_of(checkout: Checkout) -> str:
    """The commit whose manifests give its commands. It has none of the run's work, so no worker can change them."""
    return str(checkout.stamp.get("origin", "HEAD"))


def copy_of(project: Project, repo: Repository) -> list[str]:
    copy = setting(project, "repos", repo.name, "copy") or []
    patterns = [copy] if isinstance(copy, str) else copy
    if not (isinstance(patterns, list) and all(isinstance(each, str) and each for each in patterns)):
        raise bad_setting(f"repos.{repo.name}.copy", "a list of paths")
    return patterns


def timeout_of(config: Json, name: str | None) -> float:
    """The seconds that each command of a repository may take, by its part of the config."""
    timeout: float = dig(config, ["timeout_s"]) or DEFAULT_TIMEOUT
    if not (is_number(timeout) and timeout > 0):
        raise bad_setting(f"repos.{name}.timeout_s", "a number of seconds")
    return timeout


def prepare(checkout: Checkout, row: Worktree, held: Lock) -> None:
    """Fill in its submodules and copy its files, leaving what is there already. Raises Unusable."""
    project, repo = checkout.project, checkout.project.path(row.repo)
    outer = Checkout(project, checkout.slug, row.within) if row.within else None
    checkout.note(origin=origin_of(outer) if outer else row.base, prepared=time.time_ns())
    recipe, sources = recipe_of(checkout, row), [git.top_level(repo), *([outer.folder] if outer else [])]
    if empty := list(submodules.fill(checkout.folder, sources, f"{checkout.folder}.scratch", held)):
        project.notify(f"These submodules are empty in the worktrees, as in your checkout: {listed(empty)}.")
    if names := to_copy(repo, checkout.folder, recipe.copy, checkout.stamp["branch"]):
        checkout.note(copied=sorted({*checkout.stamp.get("copied", ()), *map(git.shown, names)}))
        copy_files(repo, checkout.folder, names)
    checkout.note(setup_is=DUE if recipe.setup else None)


def to_copy(repo: str, worktree: str, patterns: list[str], revision: str) -> list[str]:
    """The files that match, and that the worktree lacks. Raises Unusable if git would not ignore one there."""
    if not patterns:
        return []
    names = [name for name in _matching(repo, patterns) if not os.path.lexists(f"{worktree}/{name}")]
    listing = b"".join(os.fsencode(f"./{name}\0") for name in names)
    ignored = set((ask(worktree, "check-ignore", "--stdin", "-z", stdin=listing) or b"").split(b"\0"))
    if exposed := [git.shown(name) for name in names if os.fsencode(f"./{name}") not in ignored]:
        raise Unusable(
            f"`copy` takes only files that git ignores, so that none is committed. It does not ignore "
            f"{listed(exposed)} on {revision}. Add a rule to .git/info/exclude, and retry"
        )
    return names


def copy_files(repo: str, worktree: str, names: list[str]) -> None:
    top = git.top_level(repo)
    for name in names:
        _copy_file(top, name, worktree, f"{worktree}.copy")


def _matching(repo: str, patterns: list[str]) -> Iterator[str]:
    """The untracked files that match, from the top level. Git lists a nested repository as a folder."""
    specs = [*(f":(glob){pattern}" for pattern in patterns), f":(exclude){LOCAL}"]
    names = git.paths(repo, "ls-files", "--others", "--full-name", "-z", "--", *specs)
    return (name for name in names if not name.endswith("/"))


def _copy_file(top: str, name: str, worktree: str, scratch: str) -> None:
    """A link stays one. If it leads out of the repository, it still leads to the same place."""
    source, target = f"{top}/{name}", f"{worktree}/{name}"
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if os.path.islink(source):
        real = os.path.realpath(source)
        os.symlink(os.readlink(source) if real.startswith(f"{top}/") else real, target)
    else:
        os.close(os.open(scratch, os.O_CREAT | os.O_WRONLY, 0o600))  # nobody else may read it meanwhile
        shutil.copy2(source, scratch)
        os.rename(scratch, target)


def refuse_copies_in_git(checkout: Checkout, since: str) -> None:
    """Raises Unusable if a copied file has been committed or staged since, or is no longer ignored."""
    if copied := set(checkout.stamp.get("copied", ())):
        folder = checkout.folder
        seen = [*git.edited_in(folder, f"{since}..HEAD"), *git.differing(folder, "HEAD"), *git.untracked(folder)]
        if leaked := sorted(copied.intersection(seen)):
            raise Unusable(
                f"{listed(leaked)} came into {checkout.shown} by `copy`, and must stay out of git. Have it ignored, "
                f"and take it out of the index and of every commit since {since[:12]}"
            )
