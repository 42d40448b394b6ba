"""A repository's configured commands, and one run of them on one commit. Their output stays in local logs."""

from __future__ import annotations

import os
import re
from typing import Iterator, NamedTuple

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import CheckFailed, did_you_mean
from maestroctl.features.worktrees import litter, setups
from maestroctl.features.worktrees.preparing import DEFAULT_TIMEOUT, command_text
from maestroctl.packs.sdlc.building.worktree import Worktree
from maestroctl.record import Json
from maestroctl.syntax.values import dig, is_number
from maestroctl.system import git, lock
from maestroctl.system.processes.logged import last_lines, run_logged
from maestroctl.system.project.repositories import repositories

ORDER = ("setup", "build", "lint", "typecheck", "test", "e2e")
REQUIRED = ("build", "test")
FOUNDATIONS = ("setup", "build")  # after one of these fails, the others would only fail too
EXCERPT_BYTES = 1300  # of all failed commands together, so that a prompt's share of the report holds it whole
EXCERPT_LINES = 40  # of each


class Commands(NamedTuple):
    texts: dict[str, str]  # in ORDER
    timeout: float


def faults(config: Json, repo: str) -> Iterator[str]:
    """`config` is the `repos` section, as the run pinned it."""
    given, timeout = dig(config, [repo, "commands"]), dig(config, [repo, "timeout_s"])
    given = given if isinstance(given, dict) else {}
    for name, text in given.items():
        if name in ORDER and not isinstance(text, (str, bool, type(None))):
            yield f"`repos.{repo}.commands.{name}` must be a shell command"
        elif name not in ORDER and (advice := did_you_mean(name, set(ORDER) - given.keys())):
            yield f"`repos.{repo}.commands.{name}` would never be run{advice}"
    yield from (f"`repos.{repo}.commands.{name}` is missing" for name in REQUIRED if not command_text(given.get(name)))
    if timeout is not None and not (is_number(timeout) and timeout > 0):
        yield f"`repos.{repo}.timeout_s` must be a number of seconds"


def refuse_if_unfit(config: Json, repos: list[str]) -> None:
    if found := [fault for repo in repos for fault in faults(config, repo)]:
        example = f"repos: {{{repos[0]}: {{commands: {{build: make, test: make test}}}}}}"
        hint = (
            "`maestroctl detect-stack --write` adds the commands that it can find. Or write them, with `build: 'true'` "
            f"where there is nothing to build: `{example}`. Take the edit into the run with `rebase`, and retry."
        )
        raise CheckFailed(f"{CONFIG_FILE} must say how to build and test each repository", found, hint)


def read(config: Json, repo: str, with_e2e: bool) -> Commands:
    refuse_if_unfit(config, [repo])
    texts = {name: command_text(dig(config, [repo, "commands", name])) for name in ORDER if with_e2e or name != "e2e"}
    timeout = dig(config, [repo, "timeout_s"]) or DEFAULT_TIMEOUT
    return Commands({name: text for name, text in texts.items() if text}, timeout)


class Trial:
    """One run of the commands, on the worktree's commit."""

    def __init__(self, worktree: Worktree, commands: Commands) -> None:
        self.worktree = worktree
        self.commands = commands
        self.failed: dict[str, str] = {}

    def _log(self, name: str) -> str:
        return self.worktree.project.local_for_writing("logs", "commands", self.worktree.branch, name)

    def run(self) -> dict[str, Json]:
        """What passed, and on which commit. Raises CheckFailed."""
        name, busy = (
            f".commands.{self.worktree.checkout.slug}.{self.worktree.checkout.name}.lock",
            f"commands are still running on {self.worktree.branch}",
        )
        with lock.wait_for_named(self.worktree.project, name, busy) as held:
            commit, beside = self.worktree.clean_head(), self._beside()
            try:
                self._run_each(held)
            finally:
                changed = self.worktree.tidy(self._log("changes.patch"))
        self._refuse_if_failed(commit, changed)
        steady = {repo: at if at == self._beside().get(repo) else "" for repo, at in beside.items()}
        return {"commit": commit, "commands": self.commands.texts, "beside": steady}

    def _run_each(self, held: lock.Lock) -> None:
        for name in ORDER:
            if os.path.exists(self._log(f"{name}.log")):
                os.unlink(self._log(f"{name}.log"))
        for name, text in self.commands.texts.items():
            if failure := self._set_up(text, held) if name == "setup" else self._run_one(name, text, held):
                self.failed[name] = failure
                if name in FOUNDATIONS:
                    return

    def _run_one(self, name: str, text: str, held: lock.Lock) -> str | None:
        """Says how it failed."""
        env, log = self._folders() if name == "e2e" else {}, self._log(f"{name}.log")
        return run_logged(["sh", "-c", text], self.worktree.folder, log, self.commands.timeout, env, held)

    def _set_up(self, text: str, held: lock.Lock) -> str | None:
        checkout = self.worktree.checkout
        if setups.is_current(checkout, text):
            return None
        setups.note_start(checkout)
        if not (failure := self._run_one("setup", text, held)):
            setups.note_pass(checkout, text)
        return failure

    def _folders(self) -> dict[str, str]:
        """Where an end-to-end test finds each repository: the feature's worktree of it, else the checkout."""
        project, own = self.worktree.project, self.worktree.checkout.stamp["repo"]
        folders = {**{path: each.folder for path, each in self.worktree.siblings().items()}, own: self.worktree.folder}
        return {
            "MAESTRO_REPO_" + re.sub("[^A-Z0-9]", "_", repo.name.upper()): folders.get(
                repo.path, project.path(repo.path)
            )
            for repo in repositories(project)
        }

    def _beside(self) -> dict[str, str]:
        """The commits of other repositories that an end-to-end test can have used. Empty where work is under way."""
        others = self.worktree.siblings() if "e2e" in self.commands.texts else {}
        return {
            repo: "" if litter.uncommitted(each) else git.commit_of(each.folder, "HEAD") or ""
            for repo, each in others.items()
        }

    def _refuse_if_failed(self, commit: str, changed: list[str]) -> None:
        lines, verdicts = [], [f"`{name}` {how}" for name, how in self.failed.items()]
        for name in self.failed:
            end = last_lines(self._log(f"{name}.log"), EXCERPT_BYTES // len(self.failed))
            lines += [f"--- the end of {name}.log", *end[-EXCERPT_LINES:]]
        if changed:
            verdicts.append(f"the commands change tracked files, such as {changed[0]} (undone; see changes.patch)")
        if self.worktree.head() != commit:
            verdicts.append("the branch moved while the commands ran")
        if verdicts:
            folder = os.path.dirname(self._log("changes.patch"))
            raise CheckFailed(
                f"on commit {commit[:12]}, {'; '.join(verdicts)}", lines, f"The whole logs are in {folder}/."
            )
