"""A step's `tests` with its values filled in, and whether a command's result meets them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator, Sequence

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Ran
from maestroctl.core.run.locations import branch_path
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import DONE, FINISHED, Tested
from maestroctl.core.run.tested.counting import ERROR, FAILED, MISSING, NEWLY_FAILED, NEWLY_SKIPPED, PASSED, SKIPPED
from maestroctl.core.run.tested.telling import VERBS, listed, quoted
from maestroctl.core.workflow.model import Parallel
from maestroctl.syntax import template
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text

if TYPE_CHECKING:
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import State, Step
    from maestroctl.core.workflow.model import Tests

MAX_NAMED = 500  # each is looked for among all the tests
_NOT_STARTED = (126, 127)  # a shell's codes for a program that it cannot run
_INSTEAD = {**VERBS, ERROR: f"{VERBS[ERROR]}: an import, a build or a fixture broke"}


class Requirements:
    """Raises Unusable if a value is missing."""

    def __init__(self, state: State, location: StepLocation, tests: Tests) -> None:
        self.state, self.tests = state, tests
        values = Values.at(state, location)
        values.judged = location.path
        self.named = [(name, FAILED) for name in _texts(tests.failed, values, "`tests.failed`")]
        self.named += [(name, PASSED) for name in _texts(tests.passed, values, "`tests.passed`")]
        if len(self.named) > MAX_NAMED:
            raise Unusable(f"`tests` may name at most {MAX_NAMED} tests; name their files or groups")
        self.reports = _texts(tests.reports, values, "`tests.reports`")
        self.excuse = "\n".join(template.render_text(text, values) for text in tests.excused)
        step = self._baseline(location, tests.baseline) if tests.baseline else None
        self.baseline = _what_counts_of(step)
        self._baselines_exit_code = step.outputs.get("exit_code") if step and step.type == "script" else None

    def _baseline(self, location: StepLocation, name: str) -> Step | None:
        holder = next(sequence for sequence in location.sequence.in_file() if name in sequence.nodes)
        path = holder.prefix + name
        if isinstance(holder.nodes[name], Parallel):
            item = next(sequence.branch for sequence in location.sequence.in_file() if sequence.branch)
            path = f"{branch_path(path, item)}/{location.id}"
        return self.state.steps.get(path)

    def roster(self) -> dict[str, list[str]] | None:
        """All the tests of the baseline, if they are known."""
        found = ledger.events(self.state, claim=self.baseline.claim) if self.baseline.known else []
        return next((event.roster for event in found if isinstance(event, Ran) and event.roster), None)

    def unmet(self, ran: Ran, seen: Tested) -> list[str]:
        """What is wrong with a result, in words. Empty if it stands."""
        if not seen.known:
            return [fault] if (fault := self._of_the_exit_code(ran)) else []
        faults = [*self._of_the_named(seen), *self._of_the_lost(seen)]
        ending = self._of_the_ending(ran, seen)
        return [*faults, ending] if ending else faults

    def _of_the_exit_code(self, ran: Ran) -> str | None:
        tests, code = self.tests, ran.exit_code
        unread = "no test results could be read" if ran.observed else "the engine did not run it, and has no results"
        if code in _NOT_STARTED:
            return f"the test command could not be run (exit code {code})"
        if ran.observed and self.baseline.known:
            return f"it exited with {code}, and no test results could be read, though the baseline's could"
        if (self.named or tests.baseline or tests.expected == "fail") and not tests.or_exit_code:
            return f"it exited with {code}, but {unread}, so what `tests` requires cannot be checked"
        if tests.expected == "fail":
            return None if code else "it exited with 0, so no test failed"
        if tests.expected == "any" and tests.or_exit_code and not self.named:
            return None
        doubt = "a test may have failed, or the runner may be missing"
        return f"it exited with {code}, and {unread}: {doubt}" if code else None

    def _of_the_named(self, seen: Tested) -> Iterator[str]:
        """Of a test with several cases, one that fails is enough. None may be skipped."""
        for (name, wanted), endings in zip(self.named, seen.named):
            others = [each for each in endings if each != wanted and not (each == PASSED and wanted in endings)]
            if not endings:
                failing = listed(seen, FAILED) if wanted == FAILED else ""
                yield f"no test that ran has the name {quoted(name)}" + (failing and f" (these failed: {failing})")
            elif others:
                yield f"{quoted(name)} must {'fail' if wanted == FAILED else 'pass'}, but it {_INSTEAD[others[0]]}"

    def _of_the_lost(self, seen: Tested) -> Iterator[str]:
        for group, now in ((MISSING, "missing"), (NEWLY_SKIPPED, "skipped")):
            if group in seen.counts:
                yield f"passed at the baseline, and now {now}: {listed(seen, group)}"
        if self.tests.baseline and not self.baseline.known and not self.tests.or_exit_code:
            yield f"its baseline `{self.tests.baseline}` has no test results"

    def _of_the_ending(self, ran: Ran, seen: Tested) -> str | None:
        expected, counts = self.tests.expected, seen.counts
        broken = [NEWLY_FAILED] if expected == "no_worse" and self.baseline.known else [FAILED, ERROR]
        if expected == "any":
            return None
        if expected == "fail":
            errors = f", and these could not be run: {listed(seen, ERROR)}" if ERROR in counts else ""
            return None if FAILED in counts else f"no test failed{errors}"
        if ran.exit_code and PASSED in counts and FAILED not in counts and ERROR not in counts:
            return f"no test failed, but it exited with {ran.exit_code}"
        if fault := why_no_pass(seen, broken):
            return fault
        if ran.exit_code and self._baselines_exit_code == 0:  # so the old failures are not what the exit code is about
            return f"it exited with {ran.exit_code}, and at the baseline with 0, though the same tests failed"
        return None


def _what_counts_of(baseline: Step | None) -> Tested:
    """Of one that failed, or that a person skipped, only the code counts."""
    if baseline is None or baseline.tests is None or baseline.status not in FINISHED:
        return Tested()
    return baseline.tests if baseline.status == DONE else Tested(tree=baseline.tests.tree)


def why_no_pass(seen: Tested, broken: Sequence[str] = (FAILED, ERROR)) -> str | None:
    """Why these results are no pass, whatever the exit code. `broken` are the groups of which there may be none."""
    counts = seen.counts
    if any(group in counts for group in broken):
        return f"these tests failed: {listed(seen, *broken)}"
    if PASSED not in counts:
        return "every test was skipped" if SKIPPED in counts else "no test ran and passed"
    is_cut_short = seen.is_partial and FAILED not in counts and ERROR not in counts
    return "the runner stopped before it had run every test" if is_cut_short else None


def _texts(templates: list[str], values: Values, what: str) -> list[str]:
    """A reference to a list stands for each of its items. An empty one requires nothing, so must end in `:-}`."""
    found = []
    for text in templates:
        value = template.render_value(text, values)
        if value == "" and text.endswith(":-}"):
            continue
        items = map(as_text, value) if isinstance(value, list) else [template.render_strictly(text, values, what)]
        names = [item.strip() for item in items]
        if not (names and all(names)):
            raise Unusable(f"{what} needs {text}, which is empty")
        found += names
    return found
