"""A run's git worktrees on this machine. Each function raises Unusable, with the cure, if git cannot do its part.

Beside each worktree lies a stamp: what it is of, and the last commit that this clone gave the ledger for it. While
the ledger has that commit, git need not be asked whether the worktree is up to date.
"""

from __future__ import annotations

import json
import os

from maestroctl.errors import Setup
from maestroctl.record import Json
from maestroctl.run.state import WORKTREES, Worktree
from maestroctl.syntax.template import Unusable
from maestroctl.system import files, git, git_runner, lock, stamps
from maestroctl.system.project import Project
from maestroctl.system.store import RunStore


class Checkout:
    """One worktree's folder."""

    def __init__(self, project: Project, slug: str, name: str) -> None:
        self.project = project
        self.slug = slug
        self.name = name
        self.shown = f"{WORKTREES}/{slug}/{name}"
        self.folder = project.path(self.shown)

    @property
    def exists(self) -> bool:
        return os.path.isfile(f"{self.folder}/.git") and bool(self.stamp)

    @property
    def stamp(self) -> dict[str, Json]:
        stamp = stamps.read_object(f"{self.folder}.json")
        return stamp if {"repo", "branch", "commit", "root"} <= stamp.keys() else {}

    def is_as_recorded(self, row: Worktree) -> bool:
        return self.exists and (self.stamp["commit"], self.stamp["root"]) == (row.commit, self.project.root)

    def note_head(self, row: Worktree) -> str:
        head = git.commit_of(self.folder, "HEAD") if os.path.isfile(f"{self.folder}/.git") else None
        if head is None:
            raise Unusable(f"{self.shown} is no longer a worktree")
        self._leave_stamp(row, head)
        return head

    def _leave_stamp(self, row: Worktree, commit: str) -> None:
        stamp = {"repo": row.repo, "branch": row.branch, "within": row.within, "commit": commit}
        files.write_whole(f"{self.folder}.json", json.dumps({**stamp, "root": self.project.root}).encode())

    def ensure(self, row: Worktree, also: list[str]) -> str:
        """Make it, or rebuild it. Returns its base, its commit, and where the repository's folder is inside it."""
        repo = self.project.path(row.repo)
        folder = _folder_within_its_repository(repo, row)
        base = row.base if row.commit else self._base(repo, row)
        if not self.is_as_recorded(row):
            self.restore(row, base)
        elif git.current_branch(self.folder) is None:
            self._take_back(repo, row)
        for commit in [commit for commit in also if not git.is_ancestor(self.folder, commit)]:
            self._take_in(commit)
        return f"{base} {self.note_head(row)} {folder}"

    def _base(self, repo: str, row: Worktree) -> str:
        base = git.commit_of(repo, row.base)
        if base is None:
            raise Unusable(f"{_named(row)} has no commit `{row.base}` to start the branch {row.branch} from")
        if not git.is_branch_name(repo, row.branch):
            raise Unusable(f"`{row.branch}` cannot be the name of a git branch")
        return base

    def restore(self, row: Worktree, base: str) -> None:
        """Afterwards it exists, and has the commit that the ledger knows of."""
        repo = self.project.path(row.repo)
        held = lock.Lock.take(self.project.local_for_writing("locks", ".worktrees.lock"), lock.patience())
        if held is None:
            raise Unusable("another process is still making a worktree")
        with held:
            if self.exists:
                self._repair(repo)
                self._take_back(repo, row)
            else:
                self._add(repo, row, base)
            if row.commit and not git.is_ancestor(self.folder, row.commit):
                self._catch_up(repo, row)
            self._leave_stamp(row, row.commit or base)

    def _add(self, repo: str, row: Worktree, base: str) -> None:
        refuse_if_read_only(repo)
        self.project.local_for_writing("worktrees", self.slug, self.name)
        if os.path.isfile(f"{self.folder}/.git") and not git.is_being_made(self.folder):
            return  # only its stamp was lost
        if os.path.lexists(self.folder):
            succeeds(repo, "worktree", "unlock", self.folder)
            os.rename(self.folder, f"{self.folder}.replaced-{os.getpid()}")
        succeeds(repo, "worktree", "remove", self.folder)  # git may remember a folder that is gone
        if git.commit_of(repo, f"refs/heads/{row.branch}"):
            self._free(repo, row.branch)
            _do(repo, f"check out {row.branch}", "worktree", "add", self.folder, row.branch)
        else:
            start = _start_of(repo, row) if row.commit else base
            adding = ("worktree", "add", "--no-track", "-b", row.branch, self.folder, start)
            _do(repo, f"make the branch {row.branch}", *adding)

    def _free(self, repo: str, branch: str) -> None:
        """Git lets one worktree have a branch. A finished run's gives it up; anyone else's is not ours to touch."""
        folder = git.worktree_on(repo, branch)
        is_gone = folder and not os.path.lexists(folder) and folder.startswith(self.project.path(WORKTREES, ""))
        if folder is None or (is_gone and succeeds(repo, "worktree", "remove", folder)):
            return
        holder = checkout_at(self.project, folder)
        if holder is None:
            raise Unusable(f"{branch} is checked out in {folder}. Switch that to another branch")
        if holder.slug != self.slug and not _is_over(self.project, holder.slug):  # else `init --force` replaced it
            raise Unusable(f"the run `{holder.slug}` is still working on {branch}. Finish or abort that run first")
        if not holder.let_go():
            raise Unusable(f"{holder.shown} has uncommitted work on {branch}. Commit or remove it")

    def let_go(self) -> bool:
        """Leave the branch free to be checked out elsewhere, unless there is uncommitted work on it."""
        return not git.uncommitted(self.folder) and succeeds(self.folder, "checkout", "--detach")

    def _take_back(self, repo: str, row: Worktree) -> None:
        is_let_go = git.current_branch(self.folder) is None and not git.uncommitted(self.folder)
        if is_let_go and git.is_ancestor(self.folder, "HEAD", f"refs/heads/{row.branch}"):
            self._free(repo, row.branch)
            _do(self.folder, f"check out {row.branch}", "checkout", row.branch, "--")

    def _repair(self, repo: str) -> None:
        """Git links a worktree by absolute paths. In a copy of the project they still lead to the original."""
        if self.stamp["root"] != self.project.root:
            link = (files.read_bytes(f"{self.folder}/.git") or b"").decode().strip()
            own = os.path.join(git.common_folder(repo) or "", "worktrees", os.path.basename(link))
            if os.path.isdir(own):
                files.write_whole(f"{self.folder}/.git", f"gitdir: {own}\n".encode())
                files.write_whole(f"{own}/gitdir", f"{self.folder}/.git\n".encode())

    def _catch_up(self, repo: str, row: Worktree) -> None:
        start = _start_of(repo, row)
        if not succeeds(self.folder, "merge", "--ff-only", start):
            raise Unusable(
                f"the run has gone on elsewhere to commit {row.commit[:12]} of {row.branch}, and {self.shown} has "
                f"other work. Commit that, and run `git merge {row.commit[:12]}` there"
            )

    def _take_in(self, commit: str) -> None:
        try:
            _do(self.folder, "merge in the work that this item depends on", "merge", "--ff", "--no-edit", commit)
        except Unusable as fault:
            succeeds(self.folder, "merge", "--abort")
            raise Unusable(f"{fault}. Run `git merge {commit[:12]}` in {self.shown}, settle it and retry") from None


def checkout_at(project: Project, folder: str) -> Checkout | None:
    """The engine's worktree that holds this folder."""
    slug, name, *_ = [*project.relative(folder).partition(WORKTREES + "/")[2].split("/"), ""]
    checkout = Checkout(project, slug, name)
    return checkout if name and checkout.exists else None


def _is_over(project: Project, slug: str) -> bool:
    try:
        return RunStore(project, slug).load().is_over
    except Setup:  # its ledger is gone
        return True


def _named(row: Worktree) -> str:
    return "the project's repository" if row.repo == "." else f"the repository {row.repo}"


def _folder_within_its_repository(repo: str, row: Worktree) -> str:
    """The root may be a subfolder of a repository. Any other `repo` must be one of its own."""
    folder = git.prefix_of(repo) if os.path.isdir(repo) else None
    if folder is None or (folder and row.repo != "."):
        where = "the project" if row.repo == "." else row.repo
        raise Unusable(
            f"a worktree needs git, and {where} is no git repository. Clone it, or run `git init` and commit"
        )
    if git.commit_of(repo, "HEAD") is None:
        raise Unusable(f"a worktree needs a commit to start from, and {_named(row)} has no commit. Make a first one")
    return folder


def _start_of(repo: str, row: Worktree) -> str:
    """A fetched branch that has the ledger's commit, since it may have more; else that commit."""
    if git.commit_of(repo, row.commit) is None:
        raise Unusable(
            f"{_named(row)} lacks commit {row.commit[:12]} of {row.branch}, which was made in another clone. "
            f"Run `git push origin {row.branch}` there, and `git fetch` here"
        )
    fetched = git.refs_containing(repo, row.commit, f"refs/remotes/*/{row.branch}")
    return fetched[0] if fetched else row.commit


def refuse_if_read_only(repo: str) -> None:
    if folder := git.read_only_folder(repo):
        raise Unusable(f"{folder} is read-only, so git can make no worktree or commit. {git.sandbox_cure(repo)}")


def _do(folder: str, what: str, *arguments: str) -> None:
    if complaint := complaint_of(folder, *arguments):
        raise Unusable(f"git could not {what}: {complaint}")


def complaint_of(folder: str, *arguments: str) -> str | None:
    """Run a command that git may well refuse. None if it succeeds, else what git said."""
    try:
        git_runner.run_long(folder, *arguments)
    except git_runner.GitFailed as refusal:
        return refusal.said
    return None


def succeeds(folder: str, *arguments: str) -> bool:
    return complaint_of(folder, *arguments) is None
