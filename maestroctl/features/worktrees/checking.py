"""Run a repository's commands, and in a worktree make sure that what they passed on is exactly one commit."""

from __future__ import annotations

import os
import re
from typing import Mapping

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import CheckFailed, Setup, did_you_mean
from maestroctl.features.worktrees import litter, setups
from maestroctl.features.worktrees.checkout import wait_to_work
from maestroctl.features.worktrees.commands import Batch, Command
from maestroctl.features.worktrees.committing import Worktree
from maestroctl.record import Json
from maestroctl.syntax.values import as_text
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.project.repositories import Repository, repositories
from maestroctl.system.project.store import RunStore
from maestroctl.system.trees import TreeStore

USUAL = ("setup", "build", "lint", "typecheck", "test")  # those that run unasked
FOUNDATIONS = ("setup", "build")  # after one of these fails, the others would only fail too
END_TO_END = "e2e"  # the one that may use other repositories
ORDER = (*USUAL, END_TO_END)


def selected(repo: Repository, given: Mapping[str, str], names: list[str]) -> dict[str, str]:
    """Those of a repository's commands that have these names, or else the usual ones. Raises Setup if there is none."""
    key = f"repos.{repo.name}.commands"
    for name in names:
        if name not in given:
            message = f"{CONFIG_FILE} has no `{key}.{name}`, and none was detected{did_you_mean(name, given)}"
            raise Setup("no_commands", message, _how_to_add(repo, name))
    for name in () if names else given.keys() - USUAL:
        if advice := did_you_mean(name, set(USUAL) - given.keys()):
            raise Setup("bad_config", f"`{key}.{name}` would never be run{advice}", f"Mend {CONFIG_FILE}.")
    found = {name: given[name] for name in names or USUAL if name in given}
    if not names and not found.keys() - {"setup"}:
        message = f"{CONFIG_FILE} has nothing to check with under `{key}`, and nothing was detected"
        raise Setup("no_commands", message, _how_to_add(repo, "test"))
    return found


def _how_to_add(repo: Repository, name: str) -> str:
    return f"Add it there, as in `repos: {{{repo.name}: {{commands: {{{name}: make {name}}}}}}}`."


def in_checkout(
    project: Project, repo: Repository, commands: Mapping[str, Command], timeout: float, reports: str | None
) -> Json:
    """Run them in the user's own checkout, where nothing is undone. Raises CheckFailed."""
    busy = f"commands are still running in {repo.name}"
    with wait_to_work(project, f".commands.{repo.name}.lock", busy) as held:
        folder, logs = project.path(repo.path), _logs(project, "checks", repo.name)
        batch = Batch(commands, folder, logs, timeout, _folders(project, {}), held, _with_tests(commands))
        _run_each(batch, None)
        batch.keep_reports(reports)
        _refuse_if_failed(batch, f"in {repo.name}", [])
    return {"commit": None, "commands": commands, "beside": {}, "tests": batch.tested}


def in_worktree(worktree: Worktree, commands: Mapping[str, Command], timeout: float, reports: str | None) -> Json:
    """Run them on the worktree's commit, and undo what they leave. Raises CheckFailed."""
    project = worktree.project
    with worktree.checkout.turn() as held:
        commit, logs = worktree.clean_head(), _logs(project, "commands", worktree.branch)
        _refuse_hidden_work(worktree, commit)
        beside = _beside(worktree) if END_TO_END in commands else {}
        folders = {**{path: each.folder for path, each in worktree.siblings().items()}, worktree.repo: worktree.folder}
        batch = Batch(commands, worktree.folder, logs, timeout, _folders(project, folders), held, _with_tests(commands))
        try:
            _run_each(batch, worktree)
        finally:
            changed = worktree.tidy(os.path.join(logs, "changes.patch"))
        batch.keep_reports(reports)
        faults = []
        if changed:
            faults.append(f"the commands change tracked files, such as {changed[0]} (undone; see changes.patch)")
        if worktree.head() != commit:
            faults.append("the branch moved while the commands ran")
        _refuse_if_failed(batch, f"on commit {commit[:12]}", faults)
    now = _beside(worktree) if beside else {}
    steady = {repo: at if at == now.get(repo) else "" for repo, at in beside.items()}
    return {"commit": commit, "commands": commands, "beside": steady, "tests": batch.tested}


def _refuse_hidden_work(worktree: Worktree, commit: str) -> None:
    """Refuse what `git status` does not show, and the commands would see: an edit that is marked, or newly ignored."""
    state = RunStore(worktree.project, worktree.checkout.slug).load()
    trees, folder = TreeStore(worktree.project, state.id or state.slug), worktree.top
    committed, present = trees.of_commit(folder, commit), trees.take(folder)
    if committed and committed.tree != present.tree:
        hidden = [git.shown(change.path) for change in trees.changes(folder, committed.tree, present.tree)]
        hint = "Look at `git ls-files -v` and .git/info/exclude."
        raise CheckFailed("only a commit can be checked. These differ from it, and are hidden from git", hidden, hint)


def _with_tests(commands: Mapping[str, Command]) -> list[str]:
    return [name for name in commands if name.startswith("test") or name == END_TO_END]


def _logs(project: Project, *parts: str) -> str:
    return os.path.dirname(project.local_for_writing("logs", *parts, "changes.patch"))


def _run_each(batch: Batch, worktree: Worktree | None) -> None:
    """Run those of known names in their order, whatever order they came in, and then the others."""
    batch.remove_logs(ORDER)
    for name in sorted(batch.commands, key=lambda name: ORDER.index(name) if name in ORDER else len(ORDER)):
        passed = _set_up(batch, worktree) if worktree and name == "setup" else batch.run(name)
        if not passed and name in FOUNDATIONS:
            return


def _set_up(batch: Batch, worktree: Worktree) -> bool:
    """Run `setup`, unless it has passed on this commit, and keep what it makes from being taken for litter."""
    text = as_text(batch.commands["setup"])
    if setups.is_current(worktree.checkout, text):
        return True
    setups.note_start(worktree.checkout)
    if passed := batch.run("setup"):
        setups.note_pass(worktree.checkout, text)
    return passed


def _folders(project: Project, worktrees: dict[str, str]) -> dict[str, str]:
    """The variables that say where each repository is: in its worktree if it has one, else in its checkout."""
    return {
        "MAESTRO_REPO_" + re.sub("[^A-Z0-9]", "_", repo.name.upper()): worktrees.get(repo.path, project.path(repo.path))
        for repo in repositories(project)
    }


def _beside(worktree: Worktree) -> dict[str, str]:
    """The commit of each other repository's worktree. It is empty where work is under way."""
    return {
        repo: "" if litter.uncommitted(each) else git.commit_of(each.folder, "HEAD") or ""
        for repo, each in worktree.siblings().items()
    }


def _refuse_if_failed(batch: Batch, where: str, faults: list[str]) -> None:
    failed = [result for result in batch.results() if result["failure"]]
    if verdicts := [*(f"`{result['name']}` {result['failure']}" for result in failed), *faults]:
        lines = [line for result in failed for line in (f"--- the end of {result['name']}.log", *result["tail"])]
        raise CheckFailed(f"{where}, {'; '.join(verdicts)}", lines, f"The whole logs are in {batch.logs}/.")
