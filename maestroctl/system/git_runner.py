"""The one way to start git. It never prompts, and a failure raises: it is never read as an empty answer."""

from __future__ import annotations

import os
import re
import subprocess

from maestroctl.errors import Setup
from maestroctl.system import git_hook, git_layout
from maestroctl.system.lock import Lock
from maestroctl.system.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping

LONG_TIMEOUT = 3600.0
_MAX_SAID = 600
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GIT_EDITOR": ":",
    "GIT_OPTIONAL_LOCKS": "0",  # so that to look never gets in the way of a worker's commit
    "LANGUAGE": "en",  # some of its messages are recognised
    **{f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")},
}
# Settings of the person's that would change an answer's form, or what a command does to uncommitted work.
_SETTINGS = (
    *("color.diff=false", "color.grep=false", "diff.relative=false", "diff.autoRefreshIndex=true"),
    *("log.showSignature=false", "log.follow=false", "i18n.logOutputEncoding=UTF-8", "merge.autoStash=false"),
    *("gc.auto=0", "maintenance.auto=false"),  # in the background, these would take the locks that the next step needs
)
_GIT = ("git", *(word for setting in _SETTINGS for word in ("-c", setting)))
_CURES = {
    "safe.directory": "If you trust that repository, run the command that git names, and try again.",
    "Read-only file system": "If this runs in a sandbox, let it write to the repository's .git folder.",
    ".lock': File exists": "If no git is running there, remove that lock file, and try again.",
    "identity unknown": "Set user.name and user.email with `git config`, and try again.",
}


class GitFailed(Setup):
    """Git could not do or answer something. `said` has its own words, on one line."""

    def __init__(self, what: str, said: str) -> None:
        cure = next((cure for sign, cure in _CURES.items() if sign in said), "Mend that, and try again.")
        self.said = re.sub(r"://[^/@\s]+@", "://", " ".join(said.split()))[-_MAX_SAID:]  # a URL can hold a password
        super().__init__("git_failed", f"{what} failed: {self.said}", cure)


class NoRepository(GitFailed):
    """The folder is in none. A repository that git refuses to open is not this."""


def run(folder: str, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> bytes:
    """Run git, and return its stdout."""
    return _run(folder, arguments, stdin, env, (0,)).stdout


def ask(folder: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Run a command that says "no" by exit code 1, which gives None."""
    done = _run(folder, arguments, stdin, {}, (0, 1))
    return None if done.returncode else done.stdout


def commit_of(folder: str, revision: str) -> str | None:
    """The commit that a revision names. None if there is no such commit."""
    if revision == "HEAD" and (head := git_layout.head(folder)):
        return head[0]
    if revision == "MERGE_HEAD" and (own := git_layout.own_folder(folder)) and not os.path.exists(f"{own}/{revision}"):
        return None
    found = ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return found.decode().strip() if found else None


def run_long(
    folder: str, *arguments: str, timeout: float = LONG_TIMEOUT, lock: Lock | None = None, env: Mapping[str, str] = {}
) -> None:
    """Run a command that checks files out, or reaches a remote, as a script is run.

    So it has no terminal, it ends when the engine does, and `lock` is held for as long as it lives.
    """
    import tempfile  # a call that only takes a tree is spared these two

    from maestroctl.system.processes import logged

    with tempfile.TemporaryDirectory() as scratch:
        argv, log = [*_GIT, *arguments], f"{scratch}/log"
        if failure := logged.run_logged(argv, folder, log, timeout, {}, lock, base_env=_environment(env)):
            said = logged.last_lines(log, _MAX_SAID)
            raise GitFailed(_named(folder, arguments), "\n".join([*said, f"(it {failure})"]))


def _run(
    folder: str, arguments: tuple[str, ...], stdin: bytes, env: Mapping[str, str], answers: tuple[int, ...]
) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run([*_GIT, *arguments], cwd=folder, env=_environment(env), input=stdin, capture_output=True)
    except (FileNotFoundError, NotADirectoryError):
        if not os.path.isdir(folder):
            raise NoRepository(_named(folder, arguments), "there is no such folder") from None
        kind = GitFailed if os.path.exists(f"{Project(folder).repository()}/.git") else NoRepository
        raise kind(_named(folder, arguments), "git is not on PATH") from None
    if done.returncode not in answers:
        said = (done.stderr or done.stdout).decode(errors="replace") or f"it exited with {done.returncode}"
        kind = NoRepository if "not a git repository (or any" in said else GitFailed
        raise kind(_named(folder, arguments), said)
    return done


def _environment(added: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in git_hook.VARIABLES}
    return {**inherited, **_VARIABLES, **added}


def _named(folder: str, arguments: tuple[str, ...]) -> str:
    command = next(word for word in arguments if not word.startswith("-") and "=" not in word)
    return f"`git {command}` in {folder}"
