"""The results that a case gives to a command with `tests`. They are counted and judged as real ones are."""

from __future__ import annotations

from maestroctl.core.run.events import Ran
from maestroctl.core.run.locations import StepLocation
from maestroctl.core.run.state import State
from maestroctl.core.run.tested import counting
from maestroctl.core.run.tested.counting import ENDINGS, ERROR, FAILED, PASSED
from maestroctl.core.run.tested.requirements import Requirements
from maestroctl.core.testing.model import Answer, Ended
from maestroctl.core.workflow.model import Tests
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import show

MAX_COUNT = 100_000


def fault_of(ended: Ended) -> str | None:
    for ending in ENDINGS:
        value = getattr(ended, ending)
        is_a_count = type(value) is int and 0 <= value <= MAX_COUNT
        if not is_a_count and not all(
            isinstance(name, str) for name in (value if isinstance(value, list) else [value])
        ):
            return f"`{ending}` must be tests' names, or a count of up to {MAX_COUNT:,}, not {show(value)}"
    return None


class PretendedTests:
    def __init__(self) -> None:
        self.rosters: dict[str, counting.Roster] = {}  # by claim

    def add_to(self, event: Ran, state: State, location: StepLocation, tests: Tests, answer: Answer) -> None:
        """An answer with an exit code and no `tests` is like a result that was reported from elsewhere."""
        has_a_code = "exit_code" in vars(answer)
        if (has_a_code and answer.tests is None) or (answer.tests and not answer.tests.known):
            event.observed = answer.tests is not None
            return
        try:
            wanted = Requirements(state, location, tests)
        except Unusable:  # the engine finds the same, and fails the step with it
            return
        baseline = self.rosters.get(wanted.baseline.claim)
        results = _as_given(answer.tests) if answer.tests else _as_required(wanted, baseline)
        event.tests = counting.count(results, is_whole=True, baseline=baseline, excuse=wanted.excuse)
        event.tests.named = [sorted({end for each, end in results if each == name}) for name, _ in wanted.named]
        event.exit_code = event.exit_code if has_a_code else int(any(end in (FAILED, ERROR) for _, end in results))
        event.observed, self.rosters[state.attempts[location.path].claim] = True, counting.roster_of(results)


def _as_given(ended: Ended) -> counting.Results:
    results = []
    for ending in ENDINGS:
        value = getattr(ended, ending)
        names = [f"<{ending} {number + 1}>" for number in range(value)] if isinstance(value, int) else value
        results += [(name, ending) for name in ([names] if isinstance(names, str) else names)]
    return results


def _as_required(wanted: Requirements, baseline: counting.Roster | None) -> counting.Results:
    endings = dict.fromkeys(baseline[PASSED] if baseline and baseline[PASSED] else ["<passed 1>"], PASSED)
    if wanted.tests.expected == "fail" and not wanted.tests.failed:
        endings["<failed 1>"] = FAILED
    return [*{**endings, **dict(wanted.named)}.items()]
