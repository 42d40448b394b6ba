"""Run a unit's commands and git's hooks. Their output goes to local logs, and its end to whoever must mend it."""

from __future__ import annotations

import os
from hashlib import sha256
from pathlib import Path
from typing import Iterator

from maestroctl import api
from maestroctl.api import CheckFailed, Json
from staged.progress import Course

_MAX_SHOWN = 200  # characters of a command


class Runner:
    def __init__(self, course: Course, timeout: float) -> None:
        self.course, self.checkout, self.timeout = course, course.checkout, timeout
        self.folder = os.path.dirname(self.checkout.index)

    def take_baseline(self, command: str) -> None:
        """Keep a command's results from before the task. A task that starts again keeps those of its first start."""
        if not os.path.exists(file := self._baseline(command)):
            result = self._run("baseline", command, self.checkout.root, {})
            api.write_file(file, Path(result["tests"]["report"]).read_bytes())

    def _baseline(self, command: str) -> str:
        name = sha256(ascii([self.course.unit.key, self.course.base, command]).encode()).hexdigest()[:16]
        return self.course.file(f"baselines/{name}.json")

    def verify(self, commands: list[str], tree: str) -> tuple[list[str], list[str]]:
        """Run the commands. Returns how each ended, and what may have weakened the tests. Raises CheckFailed."""
        endings: list[str] = []
        doubts: list[str] = []
        with_tests: list[str] = []
        for number, command in enumerate(commands, 1):
            what = f"`{api.clip(command, _MAX_SHOWN)}`"
            result = _passed(what, self._run(f"command-{number}", command, self.checkout.root, {}))
            tests, reused = result["tests"], " (as it ran before, on the same code)" if result["reused"] else ""
            endings.append(f"{what}: {tests['tests_summary']}{reused}")
            doubts += self._doubts(command, tests["report"], tree)
            with_tests += [command] if tests["tests_known"] else []
        self._refuse_idle_tests(with_tests)
        return endings, list(dict.fromkeys(doubts))

    def _refuse_idle_tests(self, commands: list[str]) -> None:
        course, task = self.course, self.course.unit.task
        if not task or course.untestable:
            return
        idle = api.idle_tests(course.slug, commands, planned=task.target_files, timeout=self.timeout, base=course.base)
        if idle:
            hint = "Have a test fail on the old code. If none could, say why in `untestable`."
            raise CheckFailed(f"the tests in {api.listed(idle)} show nothing: they pass without the change", hint=hint)

    def _doubts(self, command: str, report: str, tree: str) -> Iterator[str]:
        """A Run is asked only about its tasks' commits, and not about what a person has committed between them."""
        course, reports = self.course, (self._baseline(command), report)
        changes = [(course.base, tree)]
        if not course.unit.task:
            changes = [
                (f"{made}^", made) for key, made in course.commits.items() if key.startswith(course.unit.key + "/")
            ]
        # A file that a test command names may be its script. One that a linter names is only code.
        named = command if any(api.test_endings(each, command) is not None for each in reports) else ""
        for commits in changes:
            yield from api.test_changes(course.root, commits=commits, reports=reports, command=named, only_doubts=True)

    def hook(self, name: str, *arguments: str, staged: bool = True) -> None:
        """Run a hook, if the repository has it. With `staged`, it finds the latest candidate in git's index."""
        if command := self.checkout.hook(name):
            env = {"GIT_EDITOR": ":", **({"GIT_INDEX_FILE": self.checkout.index} if staged else {})}
            _passed(f"git's {name} hook", self._run(name, [*command, *arguments], self.checkout.top, env))

    def _run(self, name: str, command: str | list[str], folder: str, env: dict[str, str]) -> Json:
        read = [name] if isinstance(command, str) else []
        return api.run_commands({name: command}, folder, self.folder, timeout=self.timeout, env=env, maybe_tests=read)[
            0
        ]


def _passed(what: str, result: Json) -> Json:
    if result["failure"]:
        raise CheckFailed(f"{what} {result['failure']}", result["tail"], f"All of its output is in {result['log']}.")
    return result
