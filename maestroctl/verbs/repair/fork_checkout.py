"""`fork --put-back`: save what has changed in the checkout since a step began as a patch, and then undo it."""

from __future__ import annotations

import hashlib
import os
from contextlib import contextmanager
from typing import Iterator

from maestroctl.core.run.events import Event, Forked
from maestroctl.core.run.state import State
from maestroctl.errors import Usage
from maestroctl.system import files, git
from maestroctl.system.project import Project, drivers
from maestroctl.system.trees import Change, TreeStore, UnknownTree
from maestroctl.system.trees.taking import SUBMODULE
from maestroctl.wording import listed

_BY_HAND = "Nothing was changed. Put the files back yourself, and fork with --on-top instead."


class Changes:
    """The checkout's files that differ from when the step began, less the workflow's and either run's own.

    Raises UnknownTree unless the code was taken as the step began, and in this clone.
    """

    def __init__(self, project: Project, source: State, event: Forked, beginning: Event) -> None:
        self.trees = TreeStore(project, event.id)
        self.then, _, self.commit = beginning.code.get(".", "").partition(" ")
        if not self.then:
            raise UnknownTree
        self.now = self.trees.take(".")
        spared = tuple(f"{path}/" for path in (".maestro", source.workflow, *event.paths, *event.paths.values()))
        found = self.trees.changes(".", self.then, self.now.tree)
        self.files = [change for change in found if not f"{change.path}/".startswith(spared)]
        self.paths = [change.path for change in self.files]


def left_in_place(project: Project, source: State, event: Forked, beginning: Event, on_top: bool) -> str:
    """What a fork's person should know of the checkout. Raises Usage if it may have later work that is not wanted."""
    warning = "both runs work in this checkout, whose files have not been put back"
    try:
        paths = Changes(project, source, event, beginning).paths
    except UnknownTree:
        if not on_top:
            message = (
                f"the checkout may have changed since `{event.origin.step}` began, and its code was not taken then"
            )
            hint = "Undo with git what you do not want, and give --on-top to begin with the files as they are."
            raise Usage("usage", message, hint) from None
        return f"{warning}. The code was not taken here as the step began, so it may have changed"
    if not paths:
        return "both runs work in this checkout, whose files are as when the step began"
    if not on_top:
        hint = "Give --put-back to save that as a patch and begin without it, or --on-top to begin with it."
        raise Usage("usage", f"the checkout has changed since `{event.origin.step}` began: {_named(paths)}", hint)
    return f"{warning}. Changed since the step began: {_named(paths)}"


def _named(paths: list[str]) -> str:
    return listed([git.shown(path) for path in paths], 12)


@contextmanager
def put_back(project: Project, source: State, event: Forked, beginning: Event) -> Iterator[list[str]]:
    """Gives what the fork's person should know. If the block fails, the files are made as they were found."""
    if drivers.is_driven(project, source.slug):
        raise _refusal(f"`{source.slug}` is still at work in this checkout", "Stop its `run`, and fork again.")
    try:
        changes = Changes(project, source, event, beginning)
    except UnknownTree:
        why = f"this clone did not take the code as `{event.origin.step}` began, which `binds` or `writes` does"
        raise _refusal(why, _BY_HAND) from None
    trees, paths = changes.trees, changes.paths
    if not paths:
        yield []
        return
    patch = _save(project, source.slug, changes)
    try:
        trees.put_back(".", changes.then, paths)
        notes = [
            f"put back as when the step began: {_named(paths)}. What they held is saved in {patch},"
            " which `git apply` brings back onto the files as they are now"
        ]
        if left := sorted({*paths} & {*Changes(project, source, event, beginning).paths}):
            notes.append(f"these could not be put back: {_named(left)}")
        if (changes.now.commit or "") != changes.commit:
            notes.append("the commits made since the step began are not undone")
        yield notes
    except BaseException:
        trees.put_back(".", changes.now.tree, paths)
        raise


def _save(project: Project, slug: str, changes: Changes) -> str:
    """Write the patch, and return its path. Its name comes from its content, so it replaces no other."""
    trees, two = changes.trees, (changes.then, changes.now.tree)
    outside_submodules = trees.lines_removed(".", *two)
    beyond = [each.path for each in changes.files if each.path not in outside_submodules or _is_unseen(project, each)]
    if beyond:
        raise _refusal(f"a patch cannot save a submodule's files or ignored ones: {_named(beyond)}", _BY_HAND)
    data = trees.whole_patch(".", *two, changes.paths)
    path = project.local_for_writing("patches", f"{slug}-{hashlib.sha256(data).hexdigest()[:8]}.patch")
    files.write_durably(path, data)
    return project.relative(path)


def _is_unseen(project: Project, change: Change) -> bool:
    """Whether the trees lack its content: it is a submodule, or only seems gone because it is now ignored."""
    is_submodule = any(side and side.startswith(SUBMODULE) for side in (change.old, change.new))
    return is_submodule or (change.new is None and os.path.isfile(project.path(change.path)))


def _refusal(why: str, hint: str) -> Usage:
    return Usage("usage", f"the files cannot be put back, since {why}", hint)
