"""The `tests` key: what a command's tests showed, and whether that is what the workflow requires.

requirements    the key with its values filled in, and the verdict
counting        from every test's result to the few counts and names that an event keeps
telling         those as outputs, and as a line for people
judging         what a result does to its step's row

docs/test-results.md has the rules.
"""

from __future__ import annotations

from maestroctl.core.run.state import DONE, FAILED, SKIPPED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.state import State, Step


def summaries(state: State) -> dict[str, str]:
    """`summary` of each step that has one, by path, oldest first."""
    found = [(step.order, path, line) for path, step in state.steps.having("tests") if (line := summary(step))]
    return {path: line for _, path, line in sorted(found)}


def summary(step: Step) -> str | None:
    """A line for people about the tests of a finished step. Its test names and paths are a project's own text."""
    if step.tests is None or step.status not in (DONE, FAILED, SKIPPED):
        return None
    if step.status == DONE:
        return step.tests.summary
    return f"The step {'failed' if step.status == FAILED else 'was skipped'}. Its last run: {step.tests.summary}"
