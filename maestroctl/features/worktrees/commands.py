"""Run a project's commands one after another, each to a log of its own, of which a failed one's end is shown."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from typing import Collection, Iterable, Mapping, Sequence, Union

from maestroctl.core.run.state import Tested
from maestroctl.core.run.tested import counting, requirements, telling
from maestroctl.core.workflow.model import WORD
from maestroctl.errors import Usage
from maestroctl.features.worktrees.passes import Pass, Passes, of_this_step
from maestroctl.features.worktrees.preparing import DEFAULT_TIMEOUT
from maestroctl.features.worktrees.report_turns import wait_for_turn
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import files, lock, saved_reports, test_reports
from maestroctl.system.processes.logged import last_lines, run_logged
from maestroctl.system.redaction import Secrets

FOUNDATIONS = ("setup", "build")  # the others use what these make, and would only fail too after a failure
TAIL_BYTES = 1300  # of all failed commands together, so that a prompt's share of a report holds them whole
TAIL_LINES = 40  # of each

Command = Union[str, Sequence[str]]


def run_commands(
    commands: Mapping[str, Command],
    folder: str,
    logs: str,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    env: Mapping[str, str] | None = None,
    stop_after: Collection[str] | None = None,
    tests: Collection[str] = (),
    maybe_tests: Collection[str] = (),
    again: bool = False,
) -> list[dict[str, Json]]:
    """Run named commands in `folder`, and give the `name`, `command`, `failure`, `log`, `tail` and `reused` of each.

    A command is text for `sh -c`, or an argv. `logs` is a folder, which gets NAME.log. Two calls with the same `logs`
    never overlap, even if the first was killed. A failure ends the run; with `stop_after`, only that of those names.

    The commands that `tests` names also fail if a test does, or if none passes. Their results have `tests`: the outputs
    of a step with that key, and as `report` the path of a file for `test_endings`. So it is with `maybe_tests`, but
    one of those whose results cannot be read may be a linter, and is left out of the results of the step around it.
    Within a run, neither kind is run a second time on the code that it has passed on, unless `again` is set.
    """
    os.makedirs(logs, exist_ok=True)
    with lock.wait_for(os.path.join(logs, ".lock"), f"the commands that log to {logs} are still running") as held:
        batch = Batch(commands, folder, logs, timeout, env or {}, held, tests, maybe_tests)
        batch.passes, batch.again = of_this_step(folder, env or {}) if batch.tests else None, again
        for name in commands:
            reused = name in batch.tests and batch.reuse(name, only_here=True)
            if not (reused or batch.run(name)) and (stop_after is None or name in stop_after):
                break
        batch.keep_passes()
        return batch.results()


class Batch:
    """One run of some commands. Their processes hold the lock too, so that it outlasts the caller's death."""

    def __init__(
        self,
        commands: Mapping[str, Command],
        folder: str,
        logs: str,
        timeout: float,
        env: Mapping[str, str],
        held: lock.Lock,
        tests: Collection[str],
        maybe_tests: Collection[str] = (),
    ) -> None:
        _refuse_if_unfit(commands)
        self.commands, self.folder, self.logs = commands, folder, logs
        self.timeout, self.env, self.held = timeout, dict(env), held
        self.failures: dict[str, str | None] = {}  # of each that has run
        self.tests = {*tests, *maybe_tests}  # the names of those whose tests are read
        self.maybe_tests = maybe_tests
        self.tested: dict[str, dict[str, Json]] = {}
        self.reports: dict[str, test_reports.Report | None] = {}
        self.passes: Passes | None = None  # those of the run, if there is one
        self.again = False  # whether to reuse none of them
        self.reused: list[str] = []
        self.remove_logs(commands)

    def log(self, name: str) -> str:
        return os.path.join(self.logs, f"{name}.log")

    def remove_logs(self, names: Iterable[str]) -> None:
        """Remove an earlier run's logs, which could be taken for this one's."""
        for name in names:
            with suppress(FileNotFoundError):
                os.unlink(self.log(name))

    def run(self, name: str) -> bool:
        """Run one, and say whether it passed."""
        command = self.commands[name]
        if self.passes:
            self.passes.forget(self._identity(name))
        argv = ["sh", "-c", command] if isinstance(command, str) else list(command)
        self.failures[name] = self._run_tests(name, argv) if name in self.tests else self._run(name, argv, {})
        return self.failures[name] is None

    def earlier_pass(self, name: str, *, only_here: bool = False) -> Pass | None:
        found = self.passes.find(self._identity(name), only_here=only_here) if self.passes and not self.again else None
        return found if found and all(found.after.get(k) == v for k, v in self._foundations(name).items()) else None

    def reuse(self, name: str, *, only_here: bool = False) -> bool:
        """Take an earlier pass on this code for one's result, if there is one."""
        if not (found := self.earlier_pass(name, only_here=only_here)):
            return False
        files.write_whole(self.log(name), b"It was not run again: it has passed on the same code in this run.\n")
        self.failures[name] = None
        self.reused.append(name)
        if name in self.tests:
            self._take_report(name, found.report)
        return True

    def keep_passes(self, *, is_untouched: bool = False) -> None:
        """If the code changed while they ran, it is not known what they passed on."""
        passed = [name for name, failure in self.failures.items() if not failure and name not in self.reused]
        if passed and self.passes and self.passes.is_steady(is_untouched=is_untouched):
            for name in passed:
                self.passes.keep(self._identity(name), Pass(self._foundations(name), self.reports.get(name)))

    def _identity(self, name: str) -> Json:
        return [self.commands[name], name in self.tests]

    def _foundations(self, name: str) -> dict[str, Json]:
        return {each: self.commands[each] for each in FOUNDATIONS if each in self.commands and each != name}

    def _run(self, name: str, argv: list[str], added: dict[str, str]) -> str | None:
        env = {**self.env, **added, **({saved_reports.INBOX: ""} if saved_reports.INBOX in os.environ else {})}
        return run_logged(argv, self.folder, self.log(name), self.timeout, env, self.held)

    def _run_tests(self, name: str, argv: list[str]) -> str | None:
        scratch = os.path.abspath(os.path.join(self.logs, f"{name}.tests"))
        try:
            with wait_for_turn(os.path.abspath(self.folder)):
                failure = self._run(name, argv, test_reports.variables(scratch, {**os.environ, **self.env}))
                report = test_reports.read(scratch, os.path.abspath(self.folder), [self.log(name)])
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        seen = self._take_report(name, report and saved_reports.redacted(report, Secrets(self.env, self.folder)))
        fault = requirements.why_no_pass(seen) if report else None
        return f"{failure or 'exited with 0'}, and {fault}" if fault else failure

    def _take_report(self, name: str, report: test_reports.Report | None) -> Tested:
        seen, file = Tested(), os.path.abspath(os.path.join(self.logs, f"{name}.tests.json"))
        self.reports[name] = report
        if report:
            seen = counting.count([(case.name, case.status) for case in report.cases], is_whole=report.is_whole)
        seen.summary = telling.counts_line(seen)
        saved_reports.save(report, file)
        if report or name not in self.maybe_tests:
            saved_reports.hand_in(report, self.folder)
        self.tested[name] = {**telling.results(seen), "report": file}
        return seen

    def keep_reports(self, folder: str | None) -> None:
        """Copy each command's results there as NAME.json, since the next run replaces them."""
        if folder:
            os.makedirs(folder, exist_ok=True)
            for name, tested in self.tested.items():
                tested["report"] = shutil.copyfile(tested["report"], os.path.abspath(f"{folder}/{name}.json"))

    def results(self) -> list[dict[str, Json]]:
        share = TAIL_BYTES // max(1, sum(map(bool, self.failures.values())))
        return [
            {
                "name": name,
                "command": self.commands[name],
                "failure": failure,
                "log": self.log(name),
                "tail": last_lines(self.log(name), share)[-TAIL_LINES:] if failure else [],
                "reused": name in self.reused,
                **({"tests": self.tested[name]} if name in self.tested else {}),
            }
            for name, failure in self.failures.items()
        ]


def test_endings(report: str, name: str, file: str | None = None) -> list[str] | None:
    """How the tests of this name ended: each of `passed`, `failed`, `error` and `skipped` that holds for one of them.

    `report` is the path that a result's `tests` gives, or that of a copy. The list is empty if no such test ran, and
    only `["passed"]` proves anything. None means that only the exit code is known. With `file`, a test of that
    name in another file does not count.
    """
    found = saved_reports.load(report)
    if found is None:
        return None
    cases = test_reports.find(found, name)
    return sorted({case.status for case in (_in_file(cases, file) if file else cases)})


def _in_file(cases: list[test_reports.Case], file: str) -> list[test_reports.Case]:
    """A runner may name no file, or the one that was compiled from it."""

    def stem(path: str) -> str:
        return os.path.basename(path).partition(".")[0]

    exact = [case for case in cases if case.file == file]
    return exact or [case for case in cases if not case.file or stem(case.file) == stem(file)]


def _refuse_if_unfit(commands: Mapping[str, Json]) -> None:
    for name, command in commands.items():
        words = command if isinstance(command, (list, tuple)) else [command]
        if not re.fullmatch(WORD.pattern, name):
            raise Usage("bad_command", f"a command's name must be {WORD.expected}, not {show(name)}")
        if not (words and all(isinstance(word, str) and "\0" not in word for word in words) and words[0].strip()):
            raise Usage("bad_command", f"the command `{name}` must be shell text or an argv, not {show(command)}")
        for stand_in, variable in Secrets().stand_ins_in("\0".join(words)).items():
            hint = f"Have it read ${variable} itself. If that is no secret, set MAESTRO_NOT_SECRET={variable}."
            raise Usage("bad_command", f"the command `{name}` has {stand_in} in place of a secret", hint)
