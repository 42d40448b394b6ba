"""Commit in one of the engine's worktrees, and see that nothing lies beside its commit. Never in a user's checkout."""

from __future__ import annotations

import os
import posixpath
import re
from functools import cached_property
from itertools import accumulate

from maestroctl.errors import CheckFailed, Setup
from maestroctl.features.worktrees import litter
from maestroctl.features.worktrees.checkout import Checkout, checkout_at, checkouts_of
from maestroctl.system import caches, git, git_runner
from maestroctl.system.project import Project
from maestroctl.system.trees.repository import top_level

_OURS = re.compile(r"(^|/)\.maestro/(runs|local|memory)/")  # other tools have a `.maestro/` too
_OPEN_MERGE = "a merge is still open in the worktree. Conclude it"


class Worktree:
    """The worktree that holds a folder. Raises Setup if none does."""

    def __init__(self, project: Project, folder: str) -> None:
        checkout = checkout_at(project, folder)
        if checkout is None:
            hint = "Run it as a script or a check, in a step that has `isolate`."
            raise Setup("no_worktree", "this folder is in no worktree that the engine made", hint)
        self.checkout = checkout
        self.project = project
        self.top = self.checkout.folder
        self.branch: str = self.checkout.stamp["branch"]
        self.repo: str = self.checkout.stamp["repo"]

    @cached_property
    def folder(self) -> str:
        """The repository's own folder in it. That is below the top, if the project's root is below git's."""
        source = os.path.realpath(self.project.path(self.repo))
        return os.path.normpath(os.path.join(self.top, os.path.relpath(source, top_level(source))))

    def tip(self) -> str:
        """Its commit. Raises CheckFailed if it has left its branch, or git says that it is merging."""
        if git.current_branch(self.top) != self.branch:
            raise CheckFailed(f"the worktree has left its branch. Bring your commits back to {self.branch}")
        if git.commit_of(self.top, "MERGE_HEAD"):
            raise CheckFailed(_OPEN_MERGE)
        return git.commit_of(self.top, "HEAD") or ""

    def head(self) -> str:
        """As `tip`, and it also refuses a file that is in conflict."""
        tip = self.tip()
        if git.unmerged(self.top):
            raise CheckFailed(_OPEN_MERGE)
        return tip

    def status(self) -> dict[str, str]:
        """As `litter.status`. It refuses what `head` does."""
        self.tip()
        status = litter.status(self.checkout)
        if not git.IN_CONFLICT.isdisjoint(status.values()):
            raise CheckFailed(_OPEN_MERGE)
        return status

    def clean_head(self) -> str:
        if changed := self.status():
            raise CheckFailed("only a commit can be checked. Commit or remove these", [*changed])
        return self.tip()

    def commit(self, since: str, message: str, must_be_new: bool) -> str:
        """Commit what the agent has changed and left. A new file may be a secret or litter, so it is never added."""
        with self.checkout.turn():
            return self._commit(since, message, must_be_new)

    def _commit(self, since: str, message: str, must_be_new: bool) -> str:
        status = self.status()
        untracked = git.untracked(self.top) if git.UNTRACKED in status.values() else []
        touched = {*self._committed(since), *(path for path in status if status[path] != git.UNTRACKED), *untracked}
        if ours := sorted(filter(_OURS.search, touched)):
            hint = f"Those that you meant belong under {self.project.root}."
            raise CheckFailed("the worktree's copy of .maestro/ must stay as it was. Undo your changes to", ours, hint)
        if new := self._without_litter(untracked):
            raise CheckFailed("these new files are not committed. Commit each, or delete or ignore it", new)
        if status:
            try:
                git_runner.run_long(self.top, "commit", "--all", "-m", message)
            except git_runner.GitFailed as refusal:
                raise CheckFailed(f"your changes are not committed, and git refuses to: {refusal.said}") from None
        head = self.clean_head() if status else self.tip()
        if must_be_new and (head == since or not git.is_ancestor(self.top, since)):
            hint = "If nothing needs to change, say why with `git commit --allow-empty`."
            raise CheckFailed(f"{self.branch} has no new commit on top of {since[:12]}", hint=hint)
        return head

    def _without_litter(self, untracked: list[str]) -> list[str]:
        """Less caches, and what `setup` has made."""
        left = litter.LeftBySetup(self.checkout)

        def is_cached(file: str) -> bool:
            return any(caches.is_cache(f"{self.top}/{path}") for path in accumulate(file.split("/"), posixpath.join))

        return [file for file in untracked if not (is_cached(file) or left.has_made(file))]

    def _committed(self, since: str) -> set[str]:
        """The files of the commits since, less what a merge has brought in, and what has been put back."""
        if since == self.tip():
            return set()
        return set(git.differing(self.top, f"{since}...HEAD")) & set(git.edited_in(self.top, f"{since}..HEAD"))

    def undo_edits(self, patch: str) -> list[str]:
        """Undo what commands did to the tracked files of a clean worktree. Returns those files, and saves the patch."""
        changed = git.differing(self.top, "HEAD")
        if changed:
            git_runner.run(self.top, "diff-index", "--binary", f"--output={patch}", "HEAD", "--")
            git_runner.run(self.top, "reset", "--hard")
        return changed

    def remove_litter(self) -> None:
        """Remove the new files that commands have left in a clean worktree, unless git ignores them."""
        left = litter.LeftBySetup(self.checkout)
        kept = (re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in left.made if left.has_made(path))
        git_runner.run(self.top, "clean", "-d", "--force", *(f"--exclude=/{pattern}" for pattern in kept))

    def siblings(self) -> dict[str, Checkout]:
        """The run's worktrees of other repositories, by the repository's path. Not those of single tasks."""
        found = (each for each in checkouts_of(self.project, self.checkout.slug) if each.is_ready)
        outer = (each for each in found if not each.stamp.get("within") and not each.stamp.get("retired"))
        return {each.stamp["repo"]: each for each in outer if each.stamp["repo"] != self.repo}
