"""The working tree as git names it, and a commit of exactly that. Nothing here changes a file of the project."""

from __future__ import annotations

import os
import posixpath
import shutil
from functools import partial

from maestroctl import api
from maestroctl.api import CheckFailed, git

_RUNS_HOOKS = (2, 36)  # the first git with `git hook run`


class Checkout:
    def __init__(self, root: str, slug: str) -> None:
        """Open the root's repository. Raises CheckFailed unless it can be committed to."""
        self.root = root
        self.index = api.local_path("logs", slug, "staged", "index")  # has the latest candidate
        if git.commit_of(self.root, "HEAD") is None:
            raise CheckFailed("the project is not in a git repository that has a commit", hint="Make a first commit.")
        if folder := git.read_only_folder(self.root):
            raise CheckFailed(f"{folder} is read-only", hint=git.sandbox_cure(self.root))
        self.top = git.top_level(self.root)

    def _git(self, *arguments: str, stdin: str = "", **env: str) -> str:
        said = git.run(self.root, *arguments, stdin=stdin.encode(errors="surrogateescape"), env=env)
        return os.fsdecode(said).rstrip("\n")

    def _own_file(self, name: str) -> str:
        return os.path.join(self.root, self._git("rev-parse", "--git-path", name))

    def head(self) -> str:
        return self._git("rev-parse", "HEAD")

    def tree_of(self, commit: str) -> str:
        return self._git("rev-parse", f"{commit}^{{tree}}")

    def candidate(self) -> str:
        """The tree of all that is there, be it staged or not. The person's index is left as it is."""
        for stale in filter(os.path.exists, (self.index, f"{self.index}.lock")):
            os.unlink(stale)
        if os.path.exists(own := self._own_file("index")):
            shutil.copy2(own, self.index)  # with its time, by which git knows which files to read again
        self._git("add", "--all", "--", ":/", GIT_INDEX_FILE=self.index)
        return self._git("write-tree", GIT_INDEX_FILE=self.index)

    def changed(self, old: str, new: str) -> list[str]:
        """List the files that differ, from the root, with both names of a moved one."""
        return self._files("diff-tree", "-r", old, new)

    def uncommitted(self) -> list[str]:
        """List the files that differ from HEAD, also where only the person's index has the change."""
        staged = self._files("diff-index", "--cached", "HEAD")
        return sorted({*self.changed("HEAD", self.candidate()), *staged})

    def edited_since(self, base: str) -> list[str]:
        """List the files that this branch's own commits changed, without what a pull or a rebase has brought."""
        branch = git.current_branch(self.root) or "HEAD"
        new = ("--no-merges", "--cherry-pick", "--right-only", f"{base}...HEAD")
        only_here = git.log(self.root, "%H", *new, "--not", "--remotes", f"--exclude={branch}", "--branches")
        made_here = git.log(self.root, "%H", "--walk-reflogs", "--grep-reflog=^commit", branch)  # even if pushed since
        own = {*only_here, *made_here}.intersection(git.log(self.root, "%H", *new))
        edited = {file for commit in own for file in self._files("diff-tree", "-r", "--no-commit-id", "--root", commit)}
        return [file for file in self.changed(base, "HEAD") if file in edited]

    def unseen(self, targets: list[str]) -> list[str]:
        """The files among these whose changes never reach a candidate. A folder may well hold ignored ones."""
        named = [target for target in targets if os.path.isfile(os.path.join(self.root, target))]
        listed = partial(self._git, "ls-files", "-z", GIT_LITERAL_PATHSPECS="1")
        ignored = listed("--others", "--ignored", "--exclude-standard", "--", *named) if named else ""
        tagged = listed("-v", "--", *targets).split("\0")
        passed_over = (row[2:] for row in tagged if row[:1] in ("h", "s", "S"))
        files = filter(None, (*ignored.split("\0"), *passed_over))
        return [git.shown(file) for file in files if os.path.lexists(os.path.join(self.root, file))]

    def _files(self, command: str, *arguments: str) -> list[str]:
        names = self._git(command, "--name-only", "--no-renames", "-z", *arguments, "--").split("\0")
        return [git.shown(posixpath.relpath(posixpath.join(self.top, name), self.root)) for name in names if name]

    def successor(self, commit: str, trailers: str) -> str | None:
        """The commit, or what a rebase or an amendment has made of it: both keep its trailers and its author's time."""
        if git.is_ancestor(self.root, commit):
            return commit
        if git.commit_of(self.root, commit) is None:
            return None
        written = git.log(self.root, "%at", "-1", commit)
        rows = (row.split(" ", 2) for row in git.log(self.root, "%H %at %B", f"{commit}..HEAD"))
        return next((new for new, time, message in rows if [time] == written and trailers in message), None)

    def write_diff(self, old: str, new: str, file: str) -> None:
        self._git("diff-tree", "-r", "--patch-with-stat", "--find-renames", f"--output={file}", old, new)

    def hook(self, name: str) -> list[str] | None:
        """The command that runs a hook. Only git itself knows those that its config defines."""
        if git.version(self.root) >= _RUNS_HOOKS:
            return ["git", "hook", "run", "--ignore-missing", name, "--"]
        file = self._own_file(f"hooks/{name}")
        return [file] if os.path.isfile(file) and os.access(file, os.X_OK) else None

    def refuse_if_unready(self) -> None:
        if not git.knows_committer(self.root):
            raise CheckFailed("git does not know who commits", hint="Set user.name and user.email with `git config`.")
        if mark := git.unfinished_operation(self.root):
            raise CheckFailed(f"git is in the middle of something ({mark})", hint="Finish it first.")

    def is_commit_of(self, tree: str, parent: str, trailer: str) -> bool:
        """Whether HEAD is the commit that `commit` would make, as after a kill just before it was recorded."""
        head = git.log(self.root, "%T %P%n%B", "-1")[0]
        return head.startswith(f"{tree} {parent}\n") and trailer in head

    def commit(self, tree: str, parent: str, message: str) -> None:
        """Commit exactly this tree. `git commit` would take whatever the index holds after its hooks."""
        signs = self._git("config", "--type=bool", "--default=false", "commit.gpgsign") == "true"
        commit = self._git("commit-tree", *(["-S"] if signs else []), "-p", parent, tree, stdin=message)
        self._stage(parent, tree)
        self._git("update-ref", "-m", "commit: " + message.partition("\n")[0], "HEAD", commit, parent)

    def _stage(self, old: str, new: str) -> None:
        """Stage only the files that differ, so that whatever else the person has staged stays."""
        fields = self._git("diff-tree", "-r", "--no-renames", "-z", old, new).split("\0")
        rows = ((details.split(), name) for details, name in zip(fields[::2], fields[1::2]))
        entries = "".join(f"{mode} {blob}\t{name}\0" for (_, mode, _, blob, _), name in rows)
        self._git("update-index", "-z", "--index-info", stdin=entries)  # its paths are from the top level
