"""`commands` and `worktree check`."""

from __future__ import annotations

import os

from maestroctl.errors import Setup
from maestroctl.features.worktrees import checking
from maestroctl.features.worktrees.checkout import checkout_at
from maestroctl.features.worktrees.choosing import DETECTED, KEEP_THE_DETECTED, Chosen, choose, command_text
from maestroctl.features.worktrees.commands import FOUNDATIONS
from maestroctl.features.worktrees.committing import Worktree
from maestroctl.features.worktrees.preparing import origin_of, repository_at, timeout_of
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.project.repositories import Repository, repositories
from maestroctl.system.project.settings import setting
from maestroctl.verbs.context import Context
from maestroctl.verbs.worktrees import Commands, WorktreeCheck


def commands(context: Context, verb: Commands) -> dict[str, Json]:
    project = context.project
    if verb.here and (verb.prove or verb.base):
        raise verb.misuse("--here goes with neither --prove nor --base")
    worktree, repo = _place(project, verb)
    base = verb.base or (origin_of(worktree.checkout) if worktree else None)
    commit = None if verb.here else _commit(project, repo, base)
    chosen = _for_the_checkout(project, repo, verb.names) if verb.here else choose(project, repo, commit)
    found = checking.selected(repo, chosen, verb.names) if verb.names else chosen.commands
    reply: dict[str, Json] = {"ok": True, "repo": repo.name, **chosen._asdict(), "commands": found}
    if not verb.prove:
        return reply
    if commit is None:
        raise Setup("no_commit", f"a worktree needs a commit, and {repo.name} has none", "Commit its code to git.")
    foundations = [name for name in FOUNDATIONS if verb.names and name in chosen.commands]
    tried = checking.selected(repo, chosen, [*foundations, *verb.names])
    from maestroctl.features.worktrees.proving import Proof  # each check of a run is spared this, and its readers

    proof = Proof(project, repo, tried, _timeout(project, repo)).on(commit)
    if proof["problems"] and chosen.source == DETECTED:
        proof["summary"] += f" {context.spell_out(KEEP_THE_DETECTED)}"
    return {**reply, "ok": not proof["problems"], "commands": tried, **proof}


def check(context: Context, verb: WorktreeCheck) -> dict[str, Json]:
    project = context.project
    worktree, repo = _place(project, verb)
    if verb.commands is not None:
        source, found = "given", _given(verb)
    else:
        origin = origin_of(worktree.checkout) if worktree else None
        chosen = choose(project, repo, origin) if origin else _for_the_checkout(project, repo, verb.names)
        source, found = chosen.source, checking.selected(repo, chosen, verb.names)
    timeout = verb.timeout or _timeout(project, repo)
    if worktree:
        return {
            "ok": True,
            "source": source,
            **checking.in_worktree(worktree, found, timeout, verb.reports, verb.again),
        }
    return {
        "ok": True,
        "source": source,
        **checking.in_checkout(project, repo, found, timeout, verb.reports, verb.again),
    }


def _timeout(project: Project, repo: Repository) -> float:
    return timeout_of(setting(project, "repos", repo.name), repo.name)


def _for_the_checkout(project: Project, repo: Repository, names: list[str]) -> Chosen:
    """A detected `setup` is left out, since it would replace what the person has installed."""
    chosen = choose(project, repo, None)
    found = dict(chosen.commands)
    if chosen.source == DETECTED and not setting(project, "repos", repo.name, "commands", "setup"):
        found.pop("setup", None)
    if "setup" in found and (not names or "setup" in names):
        return chosen
    from maestroctl.features.stacks import python

    return chosen._replace(commands={k: python.in_checkout(text, project.path(repo.path)) for k, text in found.items()})


def _commit(project: Project, repo: Repository, named: str | None) -> str | None:
    """None for a folder that has no commit yet."""
    folder = project.path(repo.path)
    commit = git.commit_of(folder, named or "HEAD")
    if named and not commit:
        raise Setup("no_commit", f"{repo.name} has no commit {git.shown(named)}", "Check --base.")
    return commit


def _place(project: Project, verb: Commands | WorktreeCheck) -> tuple[Worktree | None, Repository]:
    """The worktree that the caller is in, if any, and the repository that is meant."""
    known, here = repositories(project, verb.repo), os.getcwd()
    if checkout_at(project, here):
        worktree = Worktree(project, here)
        if verb.repo and worktree.repo != known[0].path:
            raise verb.misuse(f"this worktree is of {worktree.repo}, not of {known[0].path}")
        return worktree, repository_at(project, worktree.repo)
    around = [repo for repo in known if len(known) == 1 or f"{project.relative(here)}/".startswith(repo.path + "/")]
    if not around:
        raise verb.misuse(f"say with --repo which repository is meant: {', '.join(repo.name for repo in known)}")
    return None, around[0]


def _given(verb: WorktreeCheck) -> Json:
    try:
        given = jsontext.decode(verb.commands or "")
    except ValueError as error:
        raise verb.misuse(f"--commands is not JSON: {error}") from None
    if verb.names or not (given and isinstance(given, dict)):
        raise verb.misuse('give either names, or --commands with an object such as {"test": "make test"}')
    return {name: command_text(text) if isinstance(text, bool) else text for name, text in given.items()}
