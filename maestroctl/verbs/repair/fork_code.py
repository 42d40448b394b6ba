"""Give a fork its own worktrees, with the code as it was when the step began."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from maestroctl.core.run.events import Answer, Event, Forked
from maestroctl.core.run.locations import find_location, location_at
from maestroctl.core.run.state import WORKTREES, State, Worktree
from maestroctl.core.run.transitions.fork import mover
from maestroctl.core.workflow.model import Agent, Flow, Work
from maestroctl.errors import Setup
from maestroctl.features.worktrees import branches, worktrees
from maestroctl.features.worktrees.checkout import Checkout
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, git, git_runner
from maestroctl.system.project import Project
from maestroctl.system.trees import TreeStore, UnknownTree


def refuse_if_in_the_way(project: Project, source: State, fork: State) -> None:
    """Raise Setup unless each of the fork's branches is free to be made, from a commit that is here."""
    assert fork.origin
    for _, row in source.worktrees.items():
        repo, branch = project.path(row.repo), fork.origin.branches[row.branch]
        if os.path.isdir(repo) and branches.tip_of(repo, branch):
            message = f"the fork would work on the branch {branch}, which is there already"
            raise Setup("slug_taken", message, "Delete that branch, or give another name as --as.")
    for _, row in fork.worktrees.items():
        if not (os.path.isdir(project.path(row.repo)) and git.commit_of(project.path(row.repo), row.commit)):
            message = f"this clone lacks commit {row.commit[:12]}, where the fork's branch {row.branch} is to start"
            raise Setup("no_worktree", message, f"Push the branches of `{source.slug}` where it ran, and fetch them.")


def copy(
    project: Project, flow: Flow, source: State, then: State, fork: State, event: Forked, since: list[Event]
) -> tuple[list[str], bool]:
    """`since` begins with the event that began the step.

    Returns what the fork's person should know, and whether the checkout may hold the source's work since then.
    """
    trees, move, caveats = TreeStore(project, fork.id), mover(event), []
    with suppress(FileNotFoundError):  # the trees that the shared results stand for
        shutil.copytree(TreeStore(project, source.id or source.slug).home, trees.home)
    entered = {*then.attempts, *(each.step for one in since for each in one.trace if each.did == "enter")}
    work = [step for step in (find_location(flow, path) for path in entered) if step and isinstance(step.node, Work)]
    edited = {name for step in work if isinstance(step.node, Agent) for name in step.worktrees(source)}
    for old, row in then.worktrees.items():
        if row.retired or not row.commit:
            continue
        name = os.path.basename(event.paths[f"{WORKTREES}/{source.slug}/{old}"])
        _make(Checkout(project, fork.slug, name), fork.worktrees[name])
        original, tree = Checkout(project, source.slug, old), since[0].code.get(row.path, "").partition(" ")[0]
        is_untouched = (
            original.is_present and old not in edited and git.commit_of(original.folder, "HEAD") == row.commit
        )
        if not tree and is_untouched:
            tree = trees.take(row.path).tree
        if not (tree and _make_as(trees, move(row.path), tree)) and (tree or _had_work(flow, then, old)):
            start = f"{fork.worktrees[name].branch} starts at commit {row.commit[:12]}"
            caveats.append(f"{start}. If earlier steps had left work uncommitted, it is not there")
    worked = {*source.attempts, *(each.step for each in since[1:] if isinstance(each, Answer))}
    outside = [step for step in work if step.path in worked and not step.worktrees(source)]
    is_a_try = any(isinstance(step.node, Agent) or step.path == event.origin.step for step in outside)
    return caveats, is_a_try or bool(outside and not _builds_in_worktrees(flow, source))


def _builds_in_worktrees(flow: Flow, source: State) -> bool:
    """Whether the run's code is all in worktrees. Its scripts in the checkout then leave no first try there."""
    steps = filter(None, (find_location(flow, path) for path in source.steps))
    writers = (step for step in steps if isinstance(step.node, Agent) and step.node.writes)
    return bool(source.worktrees) and all(step.worktrees(source) for step in writers)


def _had_work(flow: Flow, then: State, name: str) -> bool:
    """Whether any step had left a result in the worktree."""
    paths = [path for path, step in then.steps.items() if step.ended_at or step.previous]
    paths += [path for path, attempt in then.attempts.items() if attempt.check is not None]
    return any(name in location_at(flow, path).worktrees(then) for path in paths)


def _make(checkout: Checkout, row: Worktree) -> None:
    try:
        worktrees.restore(checkout, row, [])
    except Unusable as fault:
        raise Setup(
            "no_worktree", f"the worktree {checkout.shown} cannot be made: {fault}", "Then fork again."
        ) from None


def _make_as(trees: TreeStore, folder: str, tree: str) -> bool:
    """Make the working files as in a tree. False if this clone lacks it."""
    try:
        if (now := trees.take(folder).tree) == tree:
            return True
        trees.put_back(folder, tree, [change.path for change in trees.changes(folder, tree, now)])
    except UnknownTree:
        return False
    return trees.take(folder).tree == tree


def remove(project: Project, slug: str) -> None:
    """Remove the worktrees and the branches of a fork that never became a run. Nobody has worked there."""
    home = project.path(WORKTREES, slug)
    for name in files.names_in(home, ".json"):
        checkout = Checkout(project, slug, name[: -len(".json")])
        if stamp := checkout.stamp:
            repo = project.path(stamp["repo"])
            shutil.rmtree(checkout.folder, ignore_errors=True)
            branches.forget(repo, checkout.folder)
            if branches.tip_of(repo, stamp["branch"]) == stamp["commit"]:
                git_runner.run(repo, "branch", "-D", stamp["branch"])
    shutil.rmtree(home, ignore_errors=True)
