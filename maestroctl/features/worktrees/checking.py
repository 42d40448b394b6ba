"""Run a repository's commands, and in a worktree make sure that what they passed on is exactly one commit."""

from __future__ import annotations

import os
import re
from typing import Iterable, Mapping

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import CheckFailed, Setup, did_you_mean
from maestroctl.features.worktrees import litter, setups
from maestroctl.features.worktrees.checkout import wait_to_work
from maestroctl.features.worktrees.choosing import DETECTED, KEEP_THE_DETECTED, Chosen
from maestroctl.features.worktrees.commands import FOUNDATIONS, Batch, Command
from maestroctl.features.worktrees.committing import Worktree
from maestroctl.features.worktrees.passes import Passes, of_this_step
from maestroctl.features.worktrees.preparing import repository_at
from maestroctl.record import Json
from maestroctl.syntax.values import as_text
from maestroctl.system import git
from maestroctl.system.project import Project, variables
from maestroctl.system.project.repositories import Repository, repositories

USUAL = ("setup", "build", "lint", "typecheck", "test")  # those that run unasked
END_TO_END = "e2e"  # the one that may use other repositories
ORDER = (*USUAL, END_TO_END)
_SEARCH_PATHS = {"PYTHONPATH", "MYPYPATH", "NODE_PATH"}


def selected(repo: Repository, chosen: Chosen, names: list[str]) -> dict[str, str]:
    """Those of a repository's commands that have these names, or else the usual ones. Raises Setup if there is none."""
    key, given = f"repos.{repo.name}.commands", chosen.commands
    undetected = ", and none was detected" if chosen.source == DETECTED else ""
    for name in names:
        if name not in given:
            message = f"{CONFIG_FILE} has no `{key}.{name}`{undetected}{did_you_mean(name, given)}"
            raise Setup("no_commands", message, _how_to_add(repo, chosen, name))
    for name in () if names else given.keys() - USUAL:
        if advice := did_you_mean(name, set(USUAL) - given.keys()):
            raise Setup("bad_config", f"`{key}.{name}` would never be run{advice}", f"Mend {CONFIG_FILE}.")
    found = {name: given[name] for name in names or USUAL if name in given}
    if not names and not found.keys() - {"setup"}:
        message = f"{CONFIG_FILE} has nothing to check with under `{key}`{undetected}"
        raise Setup("no_commands", message, _how_to_add(repo, chosen, "test"))
    return found


def _how_to_add(repo: Repository, chosen: Chosen, name: str) -> str:
    how = f"Add it there, as in `repos: {{{repo.name}: {{commands: {{{name}: make {name}}}}}}}`."
    return f"{how} {KEEP_THE_DETECTED}" if chosen.source == DETECTED and chosen.commands else how


def in_checkout(
    project: Project,
    repo: Repository,
    commands: Mapping[str, Command],
    timeout: float,
    reports: str | None,
    again: bool,
) -> Json:
    """Run them in the user's own checkout, where nothing is undone. Raises CheckFailed."""
    busy = f"commands are still running in {repo.name}"
    with wait_to_work(project, f".commands.{repo.name}.lock", busy) as held:
        folder, logs = project.path(repo.path), logs_for(project, "checks", repo.name)
        env = variables_for(project, repo, {})
        batch = Batch(commands, folder, logs, timeout, env, held, _with_tests(commands))
        is_own_step = os.environ.get(variables.ROOT) == project.root  # and not that of a project whose tests run this
        batch.passes, batch.again = of_this_step(folder, {}) if is_own_step else None, again
        _run_each(batch, None)
        batch.keep_passes()
        batch.keep_reports(reports)
        _refuse_if_failed(batch, f"in {repo.name}", [])
    return {"commit": None, "commands": commands, "beside": {}, **_outcome(project, batch)}


def in_worktree(
    worktree: Worktree, commands: Mapping[str, Command], timeout: float, reports: str | None, again: bool
) -> Json:
    """Run them on the worktree's commit, and undo what they leave. Raises CheckFailed."""
    project = worktree.project
    with worktree.checkout.turn() as held:
        commit, logs = worktree.tip(), logs_for(project, "commands", worktree.branch)
        folders = {**{path: each.folder for path, each in worktree.siblings().items()}, worktree.repo: worktree.folder}
        passes = Passes(project, worktree.checkout.slug, worktree.folder, {}, folders)
        _refuse_other_code(worktree, commit, passes)
        beside = _beside(worktree) if END_TO_END in commands else {}
        env = variables_for(project, repository_at(project, worktree.repo), folders)
        batch = Batch(commands, worktree.folder, logs, timeout, env, held, _with_tests(commands))
        batch.passes, batch.again = passes, again
        try:
            _run_each(batch, worktree)
        finally:
            is_untouched = passes.trees.is_committed(worktree.top)
            changed = [] if is_untouched else worktree.undo_edits(os.path.join(logs, "changes.patch"))
            worktree.remove_litter()
        batch.keep_reports(reports)
        faults = []
        if changed:
            faults.append(f"the commands change tracked files, such as {changed[0]} (undone; see changes.patch)")
        if (worktree.tip() if is_untouched else worktree.head()) != commit:
            faults.append("the branch moved while the commands ran")
        if not faults:
            batch.keep_passes(is_untouched=is_untouched)
        _refuse_if_failed(batch, f"on commit {commit[:12]}", faults)
    now = _beside(worktree) if beside else {}
    steady = {repo: at if at == now.get(repo) else "" for repo, at in beside.items()}
    return {"commit": commit, "commands": commands, "beside": steady, **_outcome(project, batch)}


def _outcome(project: Project, batch: Batch) -> dict[str, Json]:
    """A report's path is from the root. A step keeps it, and its ledger may be published."""
    tests = {
        name: {**row, "report": os.path.relpath(row["report"], project.root)} for name, row in batch.tested.items()
    }
    return {"reused": batch.reused, "tests": tests}


def _refuse_other_code(worktree: Worktree, commit: str, passes: Passes) -> None:
    """Refuse uncommitted work, and also what `git status` does not show: an edit that is marked, or newly ignored."""
    trees, folder, tree = passes.trees, worktree.top, passes.seen.tree
    is_the_commit = passes.was_committed and passes.seen.commit == commit == worktree.tip()
    if passes.has_strays or not is_the_commit:
        worktree.clean_head()
    if not is_the_commit and (committed := trees.of_commit(folder, commit)) and committed.tree != tree:
        hidden = [git.shown(change.path) for change in trees.changes(folder, committed.tree, tree)]
        hint = "Look at `git ls-files -v` and .git/info/exclude."
        raise CheckFailed("only a commit can be checked. These differ from it, and are hidden from git", hidden, hint)


def _with_tests(commands: Mapping[str, Command]) -> list[str]:
    return [name for name in commands if name.startswith("test") or name == END_TO_END]


def logs_for(project: Project, *parts: str) -> str:
    return os.path.dirname(project.local_for_writing("logs", *parts, "changes.patch"))


def in_order(names: Iterable[str]) -> list[str]:
    """Those of known names in their order, whatever order they came in, and then the others."""
    return sorted(names, key=lambda name: ORDER.index(name) if name in ORDER else len(ORDER))


def _run_each(batch: Batch, worktree: Worktree | None) -> None:
    batch.remove_logs(ORDER)
    for name in in_order(batch.commands):
        if name == "setup":
            passed = _set_up(batch, worktree) if worktree else batch.run(name)
        else:
            passed = _reuse(batch, name) or batch.run(name)
        if not passed and name in FOUNDATIONS:
            return


def _reuse(batch: Batch, name: str) -> bool:
    """What a build made may have been tidied away, so it runs again before any command that does."""
    if name == "build":
        later = batch.commands.keys() - FOUNDATIONS
        if not all(batch.earlier_pass(each, only_here=_may_make_files(batch, each)) for each in later):
            return False
    return batch.reuse(name, only_here=_may_make_files(batch, name))


def _may_make_files(batch: Batch, name: str) -> bool:
    """If so, its pass in one worktree is none in another."""
    return name not in (*batch.tests, "lint", "typecheck")


def _set_up(batch: Batch, worktree: Worktree) -> bool:
    """Run `setup`, unless its last pass holds, and keep what it makes from being taken for litter."""
    text = as_text(batch.commands["setup"])
    if not batch.again and setups.is_current(worktree.checkout, text):
        return True
    setups.note_start(worktree.checkout)
    if passed := batch.run("setup"):
        setups.note_pass(worktree.checkout, text)
    return passed


def variables_for(project: Project, repo: Repository, worktrees: Mapping[str, str]) -> dict[str, str]:
    """Those that say where each repository is: in its worktree if it has one, else in its checkout.

    In a worktree, also those that keep tools from taking the code of the person's checkout for the worktree's.
    """
    found = {
        "MAESTRO_REPO_" + re.sub("[^A-Z0-9]", "_", each.name.upper()): worktrees.get(each.path, project.path(each.path))
        for each in repositories(project)
    }
    source = os.path.realpath(project.path(repo.path))
    if (folder := worktrees.get(repo.path, source)) == source:
        return found

    def moved(path: str) -> str:
        inner = os.path.relpath(os.path.realpath(path), source) if os.path.isabs(path) else ".."
        is_ours = not inner.startswith(("..", ".maestro")) and os.path.exists(f"{folder}/{inner}")
        return os.path.normpath(f"{folder}/{inner}") if is_ours else path

    for name in os.environ.keys() & _SEARCH_PATHS:
        found[name] = os.pathsep.join(map(moved, os.environ[name].split(os.pathsep)))
    if os.path.exists(f"{source}/go.work") and not os.path.exists(f"{folder}/go.work"):
        found["GOWORK"] = "off"
    return found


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
