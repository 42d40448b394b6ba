"""Write a journal of what pytest and unittest run. This runs in the project's Python, which may be as old as 3.7."""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress
from typing import Any

SCRATCH = "MAESTRO_TEST_RESULTS"


class Journal:
    """One run's results, in the form that `journals.py` reads.

    While it is open, the environment is the user's own again. So the tests see nothing of the hooks, and a runner that
    a test starts is not recorded.
    """

    def __init__(self, runner: str) -> None:
        path = os.path.join(os.environ[SCRATCH], "journals", f"{time.time_ns()}-{os.getpid()}")
        # Tests replace these functions with mocks.
        self._write, self._encode, self._getpid = os.write, json.JSONEncoder().encode, os.getpid
        self._pid, self._descriptor = os.getpid(), os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        self._hidden = {**_hide_additions(), SCRATCH: os.environ.pop(SCRATCH)}
        self.write(runner=runner)

    @classmethod
    def begin(cls, runner: str) -> Journal | None:
        try:
            return cls(runner)
        except (KeyError, OSError):  # another is open, or the command is over
            return None

    def write(self, **entry: object) -> None:
        try:
            if self._getpid() == self._pid:  # a test may have forked
                self._write(self._descriptor, f"{self._encode(entry)}\n".encode())
        except OSError:  # the journal stays without its end, and the tests go on
            self._pid = 0

    def close(self, is_whole: bool) -> None:
        self.write(is_whole=is_whole)
        self._pid = 0
        with suppress(OSError):
            os.close(self._descriptor)
        os.environ.update(self._hidden)


def _hide_additions(*names: str) -> dict[str, str]:
    """Take what was added out of these variables, or out of all, and give the values that they had."""
    with open(os.path.join(os.environ[SCRATCH], "additions.json"), encoding="utf-8") as file:
        additions = json.load(file)
    hidden = {name: os.environ[name] for name in names or additions if name in os.environ}
    for name, value in hidden.items():
        ours, joint = additions[name]
        os.environ[name] = value.replace(ours + joint, "").replace(joint + ours, "").replace(ours, "")
        if not os.environ[name]:
            del os.environ[name]
    return hidden


def watch_pytest(module: Any) -> None:
    """PYTEST_PLUGINS would do this too, but then pytest fails wherever a command replaces PYTHONPATH."""
    manager, set_up = module.PytestPluginManager, module.PytestPluginManager.__init__

    def set_up_with_plugin(self: Any, *arguments: Any, **options: Any) -> None:
        set_up(self, *arguments, **options)
        with suppress(KeyError, OSError):
            _hide_additions("PYTEST_ADDOPTS")
            self.register(PytestPlugin(), "maestro-test-results")

    manager.__init__ = set_up_with_plugin


class PytestPlugin:
    """With xdist, it runs only in the main process, which hears of every result."""

    def __init__(self) -> None:
        self.journal: Journal | None = None
        self.files: dict[str, str] = {}  # of each test that this process collected
        self.statuses: dict[str, str] = {}  # of the tests that are running
        self.finished: set[str] = set()
        self.is_whole = False
        self.has_broken_file = False

    def pytest_configure(self, config: Any) -> None:
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        idle = ("collectonly", "setuponly", "setupplan", "help", "markers", "showfixtures", "version", "cacheshow")
        if not any(getattr(config.option, option, None) for option in idle):
            self.journal = Journal.begin("pytest")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.has_broken_file |= report.failed
            self.write(report.nodeid, "error" if report.failed else "skipped")

    def pytest_collection_finish(self, session: Any) -> None:
        self.files = {item.nodeid: str(getattr(item, "path", None) or item.fspath) for item in session.items}

    def pytest_runtest_logreport(self, report: Any) -> None:
        test, status = report.nodeid, self.statuses.get(report.nodeid)
        if report.outcome == "rerun":
            self.statuses.pop(test, None)
        elif status in ("failed", "error"):
            pass
        elif report.failed:
            self.statuses[test] = "error" if report.when in ("setup", "teardown") else "failed"
        elif not hasattr(report, "context") and (report.skipped or report.when == "call"):  # a subtest has a context
            self.statuses[test] = report.outcome
        if report.when not in ("setup", "call") and test in self.statuses:
            self.finished.add(test)
            self.write(test, self.statuses.pop(test))

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        ran_all = len(self.finished) >= (len(self.files) or session.testscollected)
        self.is_whole = ran_all and exitstatus in (0, 1, 5) and not self.has_broken_file

    def pytest_unconfigure(self) -> None:
        if self.journal:
            self.journal.close(self.is_whole)

    def write(self, test: str, status: str) -> None:
        if self.journal:
            file, *titles = test.split("::", 1)
            self.journal.write(file=self.files.get(test) or os.path.join(self.root, file), titles=titles, status=status)


def watch_unittest(module: Any) -> None:
    run = module.TextTestRunner.run

    def run_with_journal(self: Any, test: Any) -> Any:
        journal = Journal.begin("unittest")
        if not journal:
            return run(self, test)
        listener, make_result = UnittestListener(journal), self._makeResult
        self._makeResult = lambda: listener.listen_to(make_result())
        is_whole = False
        try:
            result = run(self, test)
            is_whole = not (result.shouldStop or listener.has_lost_tests)
            return result
        finally:
            del self._makeResult
            journal.close(is_whole)

    module.TextTestRunner.run = run_with_journal


class UnittestListener:
    STATUSES = {
        "addSuccess": "passed",
        "addFailure": "failed",
        "addUnexpectedSuccess": "failed",
        "addError": "failed",
        "addSubTest": "failed",
        "addSkip": "skipped",
        "addExpectedFailure": "skipped",
    }
    FIXTURES = {"setUp", "tearDown", "asyncSetUp", "asyncTearDown", "_callCleanup"}

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.has_lost_tests = False
        self.test: Any = None  # the last that was heard of
        self.status = ""
        self.count = 0

    def listen_to(self, result: Any) -> Any:
        def listening(event: str, method: Any) -> Any:
            def hear(test: Any, *details: Any, **more: Any) -> Any:
                try:
                    self.hear(event, test, details)
                except Exception:  # anything can pose as a test, and the run must go on
                    self.has_lost_tests = True
                return method(test, *details, **more)

            return hear

        for event in self.STATUSES:
            if hasattr(result, event):
                setattr(result, event, listening(event, getattr(result, event)))
        return result

    def hear(self, event: str, test: Any, details: Any) -> None:
        is_subtest = type(test).__name__ == "_SubTest"
        test = test.test_case if is_subtest else test
        if test is not self.test:
            self.test, self.status, self.count = test, "", self.count + 1
        if self.status in ("failed", "error") or (
            is_subtest and self.status
        ):  # a subtest's skip undoes no other's pass
            return
        module, titles, is_test = _identify(test)
        self.status = "passed" if event == "addSubTest" and not details[-1] else self.STATUSES[event]
        if event == "addError" and (not is_test or self.FIXTURES & _functions_in(details[0][2])):
            self.status = "error"
            self.has_lost_tests |= not is_test
        file = getattr(sys.modules.get(module), "__file__", None)
        if module == "__main__" and file:
            module = os.path.splitext(os.path.basename(file))[0]
        self.journal.write(
            id=self.count, file=file and os.path.abspath(file), titles=[module, *titles], status=self.status
        )


def _identify(test: Any) -> tuple[str, list[str], bool]:
    """A test's module and titles. What unittest reports in place of a broken module or class is not a test."""
    kind, name = type(test), test.id()
    if kind.__module__ == "unittest.loader":
        return test._testMethodName, [], False
    if kind.__name__ == "_ErrorHolder":  # as in "setUpClass (module.Class)"
        fixture, _, owner = name.rstrip(")").partition(" (")
        module, _, group = owner.rpartition(".")
        return (module, [group], False) if fixture.endswith("Class") else (owner, [], False)
    if name.startswith(f"{kind.__module__}."):
        return kind.__module__, name[len(kind.__module__) + 1 :].split("."), True
    return name, [], True  # a doctest


def _functions_in(traceback: Any) -> set[str]:
    names = set()
    while traceback:
        names.add(traceback.tb_frame.f_code.co_name)
        traceback = traceback.tb_next
    return names
