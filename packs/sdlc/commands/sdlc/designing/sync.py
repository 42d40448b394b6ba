"""Pin each repository's commit. Nothing but a fast-forward ever changes one, and only when it is asked for."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from maestroctl.api import Json, git
from sdlc import project
from sdlc.feature import WORKSPACE, Feature, Unready
from sdlc.project import MAP, Repository
from sdlc.repos import base_of, head_of, text_setting
from sdlc.values import commits

AT_ONCE = 16
_NO_DIALOGS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}  # a fetch is not worth a question


def sync(feature: Feature, timeout: float, *, update: bool) -> dict[str, Json]:
    """Pin each repository. An update goes to what the person was shown, so it fetches nothing."""
    checkouts = [Checkout(repository) for repository in feature.all_repositories()]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(lambda each: each.fast_forward() if update else each.fetch(timeout), checkouts))
    rows = [checkout.pin() for checkout in checkouts]
    feature.write_json(WORKSPACE, {"repos": rows})
    return {
        "repos": rows,
        "behind": any(row["behind"] for row in rows),
        "summary": "\n".join(map(summary_of, rows)),
    }


def summary_of(row: dict[str, Json]) -> str:
    return "; ".join([f"- {row['name']}: {row['base']} at {row['commit'][:12]}", *row.get("notes", [])])


class Checkout:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.folder = project.path(repository.path)
        self.notes: list[str] = []
        head_of(repository)
        named = base_of(repository)
        self.base = named or self._default_branch()
        self.local = f"refs/heads/{self.base}" if named else "HEAD"
        self.remote, self.remote_branch = self._upstream(text_setting("delivery", "remote"))
        self.tracking = f"refs/remotes/{self.remote}/{self.remote_branch}"

    def _default_branch(self) -> str:
        if remote_head := git.ask(self.folder, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
            return remote_head.decode().rstrip("\n")[len("refs/remotes/origin/") :]
        found = next((name for name in ("main", "master") if git.commit_of(self.folder, f"refs/heads/{name}")), None)
        if found is None:
            hint = "Check out the branch to build on, or set `delivery.base` in maestro.config.yaml."
            raise Unready(f"`{self.repository.name}` is on no branch", hint)
        return found

    def _upstream(self, configured: str) -> tuple[str | None, str]:
        known = git.remotes(self.folder)
        own, merge = (git.setting(self.folder, f"branch.{self.base}.{key}") for key in ("remote", "merge"))
        remote = next((name for name in (configured, own, "origin") if name in known), None)
        return remote, merge[len("refs/heads/") :] if merge and remote == own else self.base

    def _distance(self) -> tuple[int, int]:
        """Count the commits that it is ahead of the remote, and behind. None of either, if one side does not exist."""
        if not (git.commit_of(self.folder, self.local) and git.commit_of(self.folder, self.tracking)):
            return 0, 0
        span = f"{self.local}...{self.tracking}"
        ahead, behind = git.line(self.folder, "rev-list", "--left-right", "--count", span, "--").split()
        return int(ahead), int(behind)

    def fetch(self, timeout: float) -> None:
        if self.remote is None:
            return
        refspec = f"+refs/heads/{self.remote_branch}:{self.tracking}"
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", self.remote, refspec)
        try:
            git.run_long(self.folder, *fetch, timeout=timeout, env=_NO_DIALOGS)
        except git.GitFailed as failure:  # its words stay out of this committed file, since a URL can hold a token
            if "couldn't find remote ref" in failure.said:
                self.notes.append(f"{self.remote} has no branch {self.remote_branch}")
            else:
                how = f"timed out after {timeout:g} s" if "timed out after" in failure.said else "failed"
                self.notes.append(f"it may be behind, since `git fetch {self.remote}` {how}")

    def fast_forward(self) -> None:
        ahead, behind = self._distance()
        if ahead or not behind:
            return
        try:
            if self._is_checked_out():
                git.merge(self.folder, "--ff-only", "--no-overwrite-ignore", self.tracking)
            else:
                git.run(self.folder, "fetch", "--quiet", ".", f"{self.tracking}:{self.local}")
        except git.GitFailed as refusal:
            self.notes.append(f"git would not update it ({refusal.said})")

    def _is_checked_out(self) -> bool:
        return self.local == "HEAD" or git.current_branch(self.folder) == self.base

    def pin(self) -> dict[str, Json]:
        commit = git.commit_of(self.folder, self.local) or git.commit_of(self.folder, self.tracking)
        if commit is None:
            hint = "Fetch it, or mend `base` in maestro.config.yaml."
            raise Unready(f"`{self.repository.name}` has no branch `{self.base}`", hint)
        ahead, behind = self._distance()
        upstream = f"{self.remote}/{self.remote_branch}"
        changed = git.changed_since(self.folder, "HEAD")
        dirty = [file for file in changed if file != MAP and not file.startswith(".maestro/")]
        notes = {
            f"{commits(behind)} behind {upstream}": behind and not ahead,
            f"diverged from {upstream} ({ahead} ahead, {behind} behind), so only you can merge it": behind and ahead,
            f"{commits(ahead)} ahead of {upstream}": ahead and not behind,
            f"uncommitted changes, as in {dirty[0] if dirty else ''}, stay yours and are not built on": dirty,
            "another commit is checked out": commit != git.commit_of(self.folder, "HEAD"),
        }
        return {
            **self.repository._asdict(),
            "commit": commit,
            "base": self.base,
            "ahead": ahead,
            "behind": behind,
            "notes": [*(note for note, applies in notes.items() if applies), *self.notes],
        }
