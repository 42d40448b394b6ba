"""The diff that a review is about."""

from __future__ import annotations

import tempfile
from typing import NamedTuple

from maestroctl.errors import Setup
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.trees import TreeStore


class Difference(NamedTuple):
    tree: str  # the code after the change, as `binds: tree` names it
    patch: str


def difference(project: Project, folder: str, base: str | None, commit: str | None = None) -> Difference:
    """From `base` to a commit, or else to the working files, new ones included. It writes nothing in the repository.

    With no base, every file is new.
    """
    top = git.top_level(project.path(folder))
    with tempfile.TemporaryDirectory() as scratch:
        store = TreeStore(project, "-", scratch)

        def tree_of(revision: str) -> str:
            if code := store.of_commit(top, revision):
                return code.tree
            raise Setup("no_commit", f"the repository has no commit {revision}", "Check its name, or fetch it.")

        new = tree_of(commit) if commit else store.take(top).tree
        old = tree_of(base) if base else git.line(top, "hash-object", "-t", "tree", "--stdin")
        return Difference(new, store.patch(top, old, new))
