"""One worktree's folder, and the stamp in which this machine keeps what it knows of it."""

from __future__ import annotations

import json
import os

from maestroctl.core.run.state import WORKTREES, Worktree
from maestroctl.record import Json
from maestroctl.system import files, lock
from maestroctl.system.lock import Lock
from maestroctl.system.project import Project, linked_git_folder, variables

ADDING, PREPARING = "adding", "preparing"  # what a stamp's `unfinished` can be
DUE, SERVED = "due", "served"  # and its `setup_is`, until the `setup` of this very folder has passed


class Checkout:
    """The stamp lies beside the folder, where a sandbox can write. A copy under `.git` outlasts `git clean`.

    It has the last commit that this clone gave the ledger. While the ledger has that commit, git need not be asked
    whether the worktree is up to date.
    """

    def __init__(self, project: Project, slug: str, name: str) -> None:
        self.project = project
        self.slug = slug
        self.name = name
        self.shown = f"{WORKTREES}/{slug}/{name}"
        self.folder = project.path(self.shown)

    @property
    def is_present(self) -> bool:
        """Whether git has checked it out, be it ready or not."""
        return os.path.isfile(f"{self.folder}/.git") and bool(self.stamp) and self.stamp.get("unfinished") != ADDING

    @property
    def is_ready(self) -> bool:
        return self._is_ready(self.stamp)

    def _is_ready(self, stamp: dict[str, Json]) -> bool:
        return bool(stamp) and not stamp.get("unfinished") and os.path.isfile(f"{self.folder}/.git")

    def is_as_recorded(self, row: Worktree) -> bool:
        stamp = self.stamp
        is_usable = self._is_ready(stamp) and not stamp.get("retired")
        return is_usable and (stamp["commit"], stamp["root"]) == (row.commit, self.project.root)

    @property
    def is_locked(self) -> bool:
        """By a person, or by git, which keeps a worktree locked until its checkout is whole."""
        own = self.git_folder
        return own is not None and os.path.exists(f"{own}/locked")

    @property
    def git_folder(self) -> str | None:
        """Where git keeps its index and HEAD."""
        own = linked_git_folder(self.folder)
        return own if own and os.path.isfile(f"{own}/HEAD") else None

    @property
    def stamp(self) -> dict[str, Json]:
        stamp = files.read_object(f"{self.folder}.json")
        if not stamp and (own := self.git_folder):
            stamp = files.read_object(f"{own}/maestroctl.json")
        return stamp if {"repo", "branch", "commit", "root"} <= stamp.keys() else {}

    def note(self, **facts: Json) -> None:
        """Add to the stamp."""
        old = self.stamp
        if (new := {**old, **facts}) != old or not os.path.exists(f"{self.folder}.json"):
            self.write_stamp(new)

    def write_stamp(self, stamp: dict[str, Json]) -> None:
        data = json.dumps(stamp).encode()
        files.write_whole(self.project.local_for_writing("worktrees", self.slug, f"{self.name}.json"), data)
        if (own := self.git_folder) and stamp["root"] == self.project.root and os.access(own, os.W_OK):
            files.write_whole(f"{own}/maestroctl.json", data)

    def relink(self) -> None:
        """Git links a worktree by absolute paths. In a copy of the project they still lead to the original."""
        if self.is_present and self.stamp["root"] != self.project.root:
            from maestroctl.system import git  # which a call that finds its worktree as recorded is spared

            link = (files.read_bytes(f"{self.folder}/.git") or b"").decode().strip()
            common = git.common_folder(self.project.path(self.stamp["repo"])) or ""
            if os.path.isdir(own := os.path.join(common, "worktrees", os.path.basename(link))):
                files.write_whole(f"{self.folder}/.git", f"gitdir: {own}\n".encode())
                files.write_whole(f"{own}/gitdir", f"{self.folder}/.git\n".encode())
            self.note(root=self.project.root)

    def lock(self) -> Lock:
        """Held while it is made ready, also by the commands that do so."""
        busy = f"another process is still making the worktree {self.shown} ready"
        return lock.wait_for_named(self.project, f".worktree.{self.slug}.{self.name}.lock", busy)

    def turn(self) -> Lock:
        """Held for a commit, a merge or a check in it. Whoever needs two takes the inner worktree's first."""
        busy = f"a commit, a merge or commands are still running in {self.shown}"
        return wait_to_work(self.project, f".commands.{self.slug}.{self.name}.lock", busy)


def wait_to_work(project: Project, name: str, busy: str) -> Lock:
    """Take a lock that a script beside this one may hold for long. In a script, only its own timeout ends the wait."""
    is_patient = os.environ.get(variables.STEP) and not os.environ.get(lock.PATIENCE)
    return (is_patient and lock.take_named(project, name, float("inf"))) or lock.wait_for_named(project, name, busy)


def checkout_at(project: Project, folder: str) -> Checkout | None:
    """The engine's worktree that holds this folder."""
    slug, name, *_ = [*project.relative(folder).partition(WORKTREES + "/")[2].split("/"), ""]
    checkout = Checkout(project, slug, name)
    return checkout if name and checkout.is_present else None


def checkouts_of(project: Project, slug: str) -> list[Checkout]:
    """Each folder that lies where a run's worktrees do."""
    home = project.path(WORKTREES, slug)
    return [Checkout(project, slug, name) for name in files.names_in(home) if os.path.isdir(f"{home}/{name}")]
