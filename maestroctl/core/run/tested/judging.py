"""What the result of a command with `tests` does to its step's row."""

from __future__ import annotations

from typing import TYPE_CHECKING

from maestroctl.core.run.state import DONE, Tested
from maestroctl.core.run.tested import telling
from maestroctl.core.run.tested.requirements import Requirements
from maestroctl.core.run.transitions import rewind
from maestroctl.core.workflow.model import tests_of
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable

if TYPE_CHECKING:
    from maestroctl.core.run.events import Ran
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Tests
    from maestroctl.record import Json


def judge(
    t: Transition, location: StepLocation, attempt: Attempt, tests: Tests, event: Ran
) -> tuple[dict[str, Json], str]:
    """Note what the tests showed. Returns the outputs that say so, and why the result does not stand, if it does not.

    Raises Unusable if a value of `tests` is missing.
    """
    assert attempt.command
    t.state.steps.edit(location.path).tests = None
    wanted, seen = Requirements(t.state, location, tests), (event.tests or Tested()).copy()
    if tests.is_baseline or tests.baseline:
        run, folder = t.state.id or t.state.slug, attempt.command.cwd or "."
        tree = t.files.tree(t.state, folder) if folder in attempt.trees else ""  # which its binding needs too
        try:
            told = t.files.edits_to_tests(run, attempt.command, _earlier(t, location, wanted), tree)
        except Unusable:  # the summary then says that edits are not known
            told = ""
        vars(seen).update(jsontext.read(told or "{}"))
    names, baseline = [name for name, _ in wanted.named], wanted.baseline if tests.baseline else None
    seen.claim, seen.summary = attempt.claim, telling.summary(seen, event.exit_code, names, baseline, tests.expected)
    t.state.steps.edit(location.path).tests = seen
    return telling.outputs(seen), "; ".join(wanted.unmet(event, seen))


def _earlier(t: Transition, location: StepLocation, wanted: Requirements) -> list[str]:
    """The baseline's code, and then that of the latest step beside this one whose tests had to fail."""
    if not wanted.baseline.tree:
        return []
    reproducing = []
    for other in rewind.visited(t.state, location.sequence) if wanted.tests.passed else ():
        step, tests = t.state.steps[other.path], tests_of(other.node)
        if tests and tests.expected == "fail" and step.status == DONE and step.tests and step.tests.tree:
            reproducing.append((step.order, step.tests.tree))
    return [wanted.baseline.tree, *(tree for _, tree in sorted(reproducing)[-1:])]
