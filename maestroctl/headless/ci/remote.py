"""A project's branches on the remote: one for each run, and one beside it for as long as the run is locked."""

from __future__ import annotations

import os
import tempfile
from contextlib import contextmanager
from typing import Iterable, Iterator, Mapping

from maestroctl.core.run.state import is_slug
from maestroctl.errors import Setup
from maestroctl.features.install import ci
from maestroctl.syntax.values import show
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.context import Context

REMOTE = "origin"
_FETCHED = f"refs/remotes/{REMOTE}/"


class Remote:
    """What it says is as of the last fetch."""

    def __init__(self, project: Project) -> None:
        self.top = git.top_level(project.root)
        self.folder = ci.folder_of(project)

    def fetch(self) -> None:
        git.run_long(self.top, "fetch", "--quiet", "--prune", "--no-tags", REMOTE, f"+refs/heads/*:{_FETCHED}*")

    def tip(self, branch: str) -> str | None:
        return git.commit_of(self.top, _FETCHED + branch)

    def prefix(self, kind: str) -> str:
        return f"{ci.name_of(kind, self.folder)}/"

    def slugs(self) -> list[str]:
        home = _FETCHED + self.prefix("run")
        return list(filter(is_slug, (ref[len(home) :] for ref in git.refs(self.top, home))))

    def default_branch(self) -> str:
        words = git.line(self.top, "ls-remote", "--symref", REMOTE, "HEAD").split()
        return words[1][len("refs/heads/") :] if words[:1] == ["ref:"] else ""

    def push(self, tips: Mapping[str, str], expected: Mapping[str, str] = {}) -> None:
        """Move all these branches or none. An empty commit stands for no such branch.

        A branch with an `expected` commit must be there. Any other may only move forward.
        """
        leases = (f"--force-with-lease=refs/heads/{branch}:{commit}" for branch, commit in expected.items())
        moves = (f"{commit}:refs/heads/{branch}" for branch, commit in tips.items())
        git.run_long(self.top, "push", "--quiet", "--atomic", "--no-verify", *leases, REMOTE, *moves)

    def note(self, message: str, parents: Iterable[str] = ()) -> str:
        """A new commit that has a message and no files."""
        return commit_tree(self.top, git.line(self.top, "mktree"), message, parents)

    @contextmanager
    def checked_out(self, context: Context, commit: str) -> Iterator[Context]:
        """The project at a commit, in a scratch worktree. This engine reads it, and none of its code is run."""
        with tempfile.TemporaryDirectory() as scratch:
            top = os.path.join(os.path.realpath(scratch), "checkout")
            git.run_long(self.top, "worktree", "add", "--quiet", "--detach", top, commit)
            try:
                yield Context(Project(os.path.normpath(f"{top}/{self.folder}")), context.program, context.tell)
            finally:
                git.run(self.top, "worktree", "remove", "--force", top)


class RunBranch:
    """One run's branch, and its lock."""

    def __init__(self, project: Project, slug: str, remote: Remote | None = None) -> None:
        self.store, self.remote, self.slug = RunStore(project, slug), remote or Remote(project), slug
        self.name, self.lock_name = (self.remote.prefix(kind) + slug for kind in ("run", "lock"))
        if not git.is_branch_name(self.remote.top, self.name):
            raise Setup("bad_slug", f"{show(slug)} cannot end the name of a branch", "Use another slug.")

    def tip(self) -> str | None:
        return self.remote.tip(self.name)

    def lock(self) -> str | None:
        return self.remote.tip(self.lock_name)

    def holder(self) -> str:
        return git.line(self.remote.top, "log", "-1", "--format=%s, since %cI", _FETCHED + self.lock_name, "--")

    def try_to_lock(self, holder: str) -> str | None:
        """The new lock, or None if another has it. Either way, all is then fetched."""
        # Git accepts a push of the commit that is there already, so no two tries may make the same one.
        lock = self.remote.note(f"Locked by {holder}\n\n{os.urandom(16).hex()}")
        try:
            self.remote.push({self.lock_name: lock}, expected={self.lock_name: ""})
        except git.GitFailed:
            self.remote.fetch()
            if self.lock() is None:
                raise
        else:
            self.remote.fetch()
        return lock if self.lock() == lock else None

    def unlock(self, lock: str, tips: Mapping[str, str] = {}) -> None:
        """Delete the lock, in one push with these branches."""
        self.remote.push({**tips, self.lock_name: ""}, expected={self.lock_name: lock})

    def need_lock(self, lock: str) -> None:
        if self.lock() != lock:
            hint = "Nothing was done. Start the whole CI workflow again, and not only this job."
            raise Setup("not_locked", f"this job does not have the lock of `{self.slug}`", hint)

    def how_to_unlock(self) -> str:
        return f"`git push {REMOTE} --delete {self.lock_name}`"


def commit_tree(folder: str, tree: str, message: str, parents: Iterable[str]) -> str:
    """A new commit, which no hook can refuse."""
    flags = (word for parent in dict.fromkeys(parents) for word in ("-p", parent))
    return git.run(folder, "commit-tree", "--no-gpg-sign", *flags, tree, stdin=os.fsencode(message)).decode().strip()
