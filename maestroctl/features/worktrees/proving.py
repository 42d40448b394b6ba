"""Try a repository's commands in a scratch worktree, and compare its tests with those of the person's checkout."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import contextmanager
from typing import Iterator, Mapping

from maestroctl.core.run.tested import counting, telling
from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import Setup
from maestroctl.features.stacks import python
from maestroctl.features.worktrees import branches, checking, preparing, submodules
from maestroctl.features.worktrees.checkout import wait_to_work
from maestroctl.features.worktrees.commands import FOUNDATIONS, Batch
from maestroctl.record import Json
from maestroctl.syntax.template import Unusable
from maestroctl.system import caches, git, git_runner, logs
from maestroctl.system.lock import Lock
from maestroctl.system.processes.logged import last_lines
from maestroctl.system.project import Project
from maestroctl.system.project.repositories import Repository
from maestroctl.wording import counted, listed

_LACKING = re.compile(
    r"""(?:No module named|Cannot find (?:module|package)|stubs not installed for|stub for module named) """
    r"""["']?([\w@./-]*\w)"""
    r"|sh: (?:\w*:? ?\d+: )?(\S+): (?:command )?not found"
)
_LOG_END = 200_000  # bytes
_TAIL_LINES = 12
_SETTINGS = re.compile(r"(.*/)?(\.env(\..*)?|[^/]*\.(env|local)(\.\w+)?|local[._]\w+\.\w+|local\.properties|\.npmrc)")


class Proof:
    def __init__(self, project: Project, repo: Repository, commands: Mapping[str, str], timeout: float) -> None:
        self.project, self.repo, self.commands, self.timeout = project, repo, commands, timeout
        self.source = project.path(repo.path)
        self.key = f"repos.{repo.name}"
        self.problems: list[str] = []  # each with its cure
        self.remarks: list[str] = []

    def on(self, commit: str) -> dict[str, Json]:
        with wait_to_work(self.project, f".commands.{self.repo.name}.lock", "commands are still running") as held:
            with self._scratch(commit, held) as folder:
                fresh = self._in_scratch(folder, held)
            own = self._in_checkout(held) if "test" in fresh.failures else None
        self.problems[:0] = (self._failure(result) for result in fresh.results() if result["failure"])
        if own:
            self._compare(fresh, own, commit)
        elif "test" not in self.commands:
            self.remarks.append(f"There is no test command. Set `{self.key}.commands.test`.")
        passed = ", ".join(name for name, failure in fresh.failures.items() if not failure) or "nothing"
        opening = f"In a new worktree of {self.repo.name} at {commit[:12]}, {passed} passed."
        closing = [f"The keys are in {CONFIG_FILE}. The logs are in {self.project.relative(fresh.logs)}/."]
        lines = [opening, *self.remarks, *self.problems, *(closing if self.problems else [])]
        batches = {"worktree": fresh, "checkout": own}
        tests = {key: each.tested["test"]["tests_summary"] for key, each in batches.items() if each and own}
        return {"commit": commit, "tests": tests, "problems": self.problems, "summary": "\n".join(lines)}

    @contextmanager
    def _scratch(self, commit: str, held: Lock) -> Iterator[str]:
        """It lies below the root as a run's worktrees do, since tools look in the folders above."""
        top = self.project.local_for_writing("scratch", self.repo.name)
        self._remove(top)  # which a killed call may have left
        try:
            with branches.lock_repository(self.source):
                git_runner.run_long(self.source, "worktree", "add", "--quiet", "--detach", top, commit, lock=held)
            list(submodules.fill(top, [git.top_level(self.source)], f"{top}.scratch", held))
            names = preparing.to_copy(self.source, top, preparing.copy_of(self.project, self.repo), commit[:12])
            preparing.copy_files(self.source, top, names)
            yield os.path.normpath(os.path.join(top, git.prefix_of(self.source) or ""))
        except Unusable as fault:
            raise Setup("bad_worktree", str(fault), "Mend that, and try again.") from None
        finally:
            self._remove(top)

    def _remove(self, top: str) -> None:
        shutil.rmtree(top, ignore_errors=True)
        branches.forget(self.source, top)

    def _batch(self, commands: Mapping[str, str], folder: str, where: str, held: Lock) -> Batch:
        env = checking.variables_for(self.project, self.repo, {self.repo.path: folder})
        log_folder = checking.logs_for(self.project, "proofs", self.repo.name, where)
        return Batch(commands, folder, log_folder, self.timeout, env, held, commands.keys() & {"test"})

    def _in_scratch(self, folder: str, held: Lock) -> Batch:
        batch = self._batch(self.commands, folder, "worktree", held)
        for name in checking.in_order(self.commands):
            passed = batch.run(name)
            if changed := git.differing(folder, "HEAD"):
                git_runner.run(folder, "reset", "--hard")
            if changed and name != "setup":
                cure = f"Have `{self.key}.commands.{name}` only check, or take those out of git."
                self.problems.append(f"`{name}` changes tracked files, which fails a check: {listed(changed)}. {cure}")
            if not passed and name in FOUNDATIONS:
                return batch
        self._look_for_the_checkouts_code(folder, held)
        return batch

    def _look_for_the_checkouts_code(self, folder: str, held: Lock) -> None:
        """With an editable install, the person's own Python tests their checkout, wherever it is started."""
        if not (probe := python.import_probe(self.commands.get("test", ""), folder)):
            return
        batch = self._batch({"imports": probe}, folder, "imports", held)
        if batch.run("imports") and (foreign := last_lines(batch.log("imports"), _LOG_END)):
            self.problems.append(
                f"In a worktree, Python imports {listed(foreign)}, so the tests would not see a change. Have "
                f"`{self.key}.commands.setup` install the project in a new .venv, and test with that one's Python."
            )

    def _in_checkout(self, held: Lock) -> Batch:
        """Only the tests run here: `setup` would replace what the person has installed."""
        batch = self._batch({"test": python.in_checkout(self.commands["test"], self.source)}, self.source, "own", held)
        batch.run("test")
        return batch

    def _failure(self, result: Json) -> str:
        found = _LACKING.findall(logs.read_end(result["log"], _LOG_END)[0])
        lacking = sorted({module or program for module, program in found})
        cure = f"Mend the code, or `{self.key}.commands.{result['name']}`."
        if lacking:
            cure = f"It lacks {listed(lacking)}: install that, or have `{self.key}.commands.setup` do so."
        elif result["name"] in ("lint", "typecheck"):
            cure += ' Set that to "" if the project does not pass it today.'
        tail = (f"    {row}" for row in result["tail"][-_TAIL_LINES:] if row.strip())
        return "\n".join([f"`{result['name']}` {result['failure']}. {cure}", *tail])

    def _compare(self, fresh: Batch, own: Batch, commit: str) -> None:
        there, here = (each.tested["test"]["tests_summary"] for each in (fresh, own))
        self.remarks.append(f"Tests there: {there}. In your checkout: {here}.")
        ours, theirs = fresh.reports["test"], own.reports["test"]
        if own.failures["test"]:
            self.remarks.append(f"In your checkout, `test` fails: see {self.project.relative(own.log('test'))}.")
        roster = counting.roster_of([(case.name, case.status) for case in theirs.cases] if theirs else [])
        results = [(case.name, case.status) for case in ours.cases] if ours else []
        seen = counting.count(results, is_whole=not ours or ours.is_whole, baseline=roster)
        groups = [group for group in (counting.MISSING, counting.NEWLY_SKIPPED) if group in seen.counts]
        number = counted(sum(seen.counts[group] for group in groups), "test")
        lost = groups and [f"{number} passed in your checkout, and did not run there: {telling.listed(seen, *groups)}."]
        if lost and (unlike := self._other_code(commit)):
            self.remarks += [*lost, f"That may be because your checkout differs from the commit, in {listed(unlike)}."]
        elif lost:
            cure = f"Have `{self.key}.commands.setup` install what they need, such as an optional dependency."
            self.problems.append(" ".join([*lost, cure]))
        if (lost or (fresh.failures["test"] and not own.failures["test"])) and (local := self._local_settings()):
            self.remarks.append(
                f"A worktree lacks {listed(local)}. If the tests need that, list it in `{self.key}.copy`."
            )

    def _other_code(self, commit: str) -> list[str]:
        """How the checkout differs from the commit. Hidden files, such as Maestro's and the hosts', are left out."""
        changed = [*git.differing(self.source, commit), *git.untracked(self.source)]
        prefix = git.prefix_of(self.source) or ""
        paths = (path[len(prefix) :] if path.startswith(prefix) else path for path in changed)
        own = (path for path in paths if not path.startswith(".") and path not in (CONFIG_FILE, "maestro"))
        return [path for path in own if not any(caches.is_cache(part) for part in path.split("/"))]

    def _local_settings(self) -> list[str]:
        copied = preparing.copy_of(self.project, self.repo)
        return sorted(path for path in git.ignored(self.source) if _SETTINGS.fullmatch(path) and path not in copied)
