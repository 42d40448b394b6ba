"""Push one commit, and see that a pull request shows it. Nothing is forced, and nobody's text is replaced."""

from __future__ import annotations

import json
import os
import re
import subprocess
from functools import cached_property
from urllib.parse import SplitResult, urlsplit

from maestroctl.api import CheckFailed, Json, git
from sdlc import remotes

MAX_BODY = 60_000  # GitHub takes 65,536 characters
_GITHUB = "github.com"
_GITHUB_ON_PORT_443 = "ssh.github.com"


def repository_at(url: str) -> str:
    """`HOST/OWNER/NAME` for a remote's URL, and any other text as it is. `gh --repo` would take an alias for a host."""
    like_scp = re.fullmatch(r"([^/:]+):(?!//)(.*)", url)
    try:
        parts = urlsplit(f"ssh://{like_scp[1]}/{like_scp[2]}" if like_scp else url)
        path = re.fullmatch(r"/*([^/]+/[^/]+?)(?:\.git)?/*", parts.path)
        if not path or not parts.hostname:
            return url
        host = _behind_alias(parts) if "ssh" in parts.scheme else parts.hostname
    except ValueError:  # a port that is no number, or a bracket left open
        return url
    return f"{_GITHUB if host == _GITHUB_ON_PORT_443 else host}/{path[1]}"


def _behind_alias(url: SplitResult) -> str:
    """Find the host in ssh's config. A tunnel to github.com is not where its API is, so that name stays."""
    written = url.hostname or ""
    if written == _GITHUB:
        return written
    port = ["-p", str(url.port)] if url.port else []
    destination = re.sub(r":\d*$", "", url.netloc)  # with its user and its case, which the config may match
    try:
        said = subprocess.run(["ssh", "-G", *port, "--", destination], stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:  # git can be given another program for it
        return written
    found = re.search(r"^hostname (\S+)", said.stdout.decode(errors="replace"), re.MULTILINE)
    return found[1].lower() if found else written


class PullRequest:
    def __init__(self, folder: str, remote: str, branch: str, base: str) -> None:
        holder = git.worktree_on(folder, branch)
        self.folder = holder if holder and os.path.isdir(holder) else folder  # a push's hooks should see this code
        self.remote = remote
        self.branch = branch
        self.base = base

    def publish(self, commit: str, title: str, body: str) -> str:
        """Push the commit, open or update its pull request, and return that one's URL."""
        if len(body) > MAX_BODY:
            body = body[:MAX_BODY].rpartition("\n")[0] + "\n\nThe rest is in the review pack.\n"
        known = self._known()
        open_ = next((each for each in known if each["state"] == "OPEN"), None)
        ended = {each["state"]: str(each["url"]) for each in known if each["headRefOid"] == commit}
        if "MERGED" in ended:
            return ended["MERGED"]
        if "CLOSED" in ended and not open_:
            raise CheckFailed(f"{ended['CLOSED']} has this very commit, and was closed", hint="Reopen it, and retry.")
        self._push(commit)
        if open_ is None:
            said = self._gh("create", *self._ends(), f"--title={title}", "--body-file=-", stdin=body)
            return said.strip().rpartition("\n")[2]
        if open_["headRefOid"] != commit:
            self._gh("comment", open_["url"], "--body-file=-", stdin=body)
        return str(open_["url"])

    def _push(self, commit: str) -> None:
        try:
            refspec = f"{commit}:refs/heads/{self.branch}"
            git.run_long(self.folder, "push", "--no-follow-tags", "--", self.remote, refspec)
        except git.GitFailed as failure:
            raise self._failure("git push", [failure.said]) from None

    def _failure(self, what: str, lines: list[str]) -> CheckFailed:
        return CheckFailed(f"`{what}` failed for {self.branch}", lines, "Mend that and retry; nothing is done twice.")

    def _ends(self) -> list[str]:
        """Name the repository and both branches. Left to itself, `gh` prefers a remote called upstream."""
        return [f"--repo={self._repository}", f"--head={self.branch}", f"--base={self.base}"]

    @cached_property
    def _repository(self) -> str:
        return repository_at(remotes.url_of(self.folder, self.remote) or self.remote)

    def _known(self) -> list[dict[str, Json]]:
        said = self._gh("list", *self._ends(), "--state=all", "--json=url,state,headRefOid,isCrossRepository")
        return [each for each in json.loads(said) if not each["isCrossRepository"]]

    def _gh(self, *arguments: str, stdin: str = "") -> str:
        argv = ["gh", "pr", *arguments]
        env = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1", "CLICOLOR_FORCE": "0"}
        done = subprocess.run(argv, cwd=self.folder, env=env, input=stdin.encode(), capture_output=True)
        if done.returncode:
            lines = (done.stdout + done.stderr).decode(errors="replace").splitlines()[-15:]
            raise self._failure(" ".join(argv[:3]), lines)
        return done.stdout.decode(errors="replace")
