"""What is known of a command's tests, as a step's outputs and as a line for people."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator, Sequence

from maestroctl.core.run.tested.counting import (
    ERROR,
    EXCUSED,
    FAILED,
    FAILED_BEFORE,
    MAX_NAME,
    MISSING,
    NEWLY_FAILED,
    NEWLY_SKIPPED,
    PASSED,
    SKIPPED,
)
from maestroctl.syntax.values import clip
from maestroctl.wording import counted, first_few

if TYPE_CHECKING:
    from maestroctl.core.run.state import Tested
    from maestroctl.record import Json

ONLY_THE_EXIT_CODE = "only the exit code is known"
# How a file differs from the baseline's.
SETTING, REWRITTEN, EXTENDED = "setting", "rewritten", "extended"
VERBS = {FAILED: "failed", ERROR: "could not be run", SKIPPED: "was skipped", PASSED: "passed"}

_SHOWN = 5  # names in one list of a message
_SHOWN_FILES = 20
_GROUPS = {
    FAILED_BEFORE: "Failed at the baseline too",
    MISSING: "Passed at the baseline, and now missing",
    NEWLY_SKIPPED: "Passed at the baseline, and now skipped",
    EXCUSED: "Passed at the baseline, and removed or skipped on purpose",
}
_CHANGES = {
    SETTING: "Files that can change how tests are run were edited",
    REWRITTEN: "Lines of tests were changed or removed",
    EXTENDED: "Lines of tests were added",
}


def quoted(name: str) -> str:
    """A name on one line, so that it cannot pass for more of the message."""
    return "`" + "".join(char if char.isprintable() else " " for char in clip(name, MAX_NAME)).replace("`", "'") + "`"


def listed(seen: Tested, *groups: str) -> str:
    names = [quoted(name) for group in groups for name in seen.names.get(group, ())][:_SHOWN]
    more = sum(seen.counts.get(group, 0) for group in groups) - len(names)
    return ", ".join([*names, f"and {more:,} more"] if more else names)


def counts_line(seen: Tested) -> str:
    """Such as "84 passed, 2 skipped"."""
    if not seen.known:
        return ONLY_THE_EXIT_CODE
    parts = [f"{seen.counts[ending]:,} {ending}" for ending in (PASSED, FAILED, SKIPPED) if ending in seen.counts]
    parts += [counted(seen.counts[ERROR], "error")] if ERROR in seen.counts else []
    return (", ".join(parts) or "no tests ran") + (", and not every test was reached" if seen.is_partial else "")


def summary(seen: Tested, exit_code: int, named: Sequence[str], baseline: Tested | None, expected: str) -> str:
    """The counts, and all that a person should know before they rely on them."""
    opening = counts_line(seen) + ("" if seen.known else f" ({exit_code})")
    compared = of_the_baseline(seen, baseline) if baseline else ()
    sentences = [opening, *_of_the_named(seen, named), *compared]
    if exit_code and expected == "no_worse" and FAILED_BEFORE in seen.counts:
        sentences.append(f"The command exited with {exit_code}, so any other part of it may have failed or not run")
    return ". ".join(sentences) + "."


def _of_the_named(seen: Tested, named: Sequence[str]) -> Iterator[str]:
    """Of a test with several cases, the worst is told."""
    groups: dict[str, list[str]] = {}
    for name, endings in zip(named, seen.named):
        worst = next((words for ending, words in VERBS.items() if ending in endings), "did not run")
        groups.setdefault(worst, []).append(quoted(name))
    yield from (f"{', '.join(first_few(names, _SHOWN))} {words}" for words, names in groups.items())


def of_the_baseline(seen: Tested, baseline: Tested) -> Iterator[str]:
    if seen.known and not baseline.known:
        yield "The baseline has no test results, so a lost test would not show"
    if seen.counts.get(NEWLY_FAILED, 0) > sum(FAILED in endings for endings in seen.named):  # else they are told above
        yield f"Newly failing: {listed(seen, NEWLY_FAILED)}"
    yield from (f"{words}: {listed(seen, group)}" for group, words in _GROUPS.items() if group in seen.counts)
    if seen.changed is None:
        yield "Whether tests or their settings were edited is not known"
    yield from _of_the_files(seen, *_CHANGES)


def doubts(seen: Tested, baseline: Tested) -> Iterator[str]:
    """Only what shows that the tests may have been weakened since the baseline."""
    if baseline.known and not seen.known:
        yield "No test results could be read, though the baseline's could"
    lost = (MISSING, NEWLY_SKIPPED, EXCUSED)
    yield from (f"{_GROUPS[group]}: {listed(seen, group)}" for group in lost if group in seen.counts)
    yield from _of_the_files(seen, SETTING, REWRITTEN)


def _of_the_files(seen: Tested, *kinds: str) -> Iterator[str]:
    for kind in kinds:
        if files := _changed(seen, kind):
            yield f"{_CHANGES[kind]}: {', '.join(first_few([*map(quoted, files)], _SHOWN_FILES))}"


def _changed(seen: Tested, *kinds: str) -> list[str]:
    return sorted(path for path, kind in (seen.changed or {}).items() if kind in kinds)


def outputs(seen: Tested) -> dict[str, Json]:
    """`results`, and what a comparison with a baseline adds."""
    lost = [name for group in (MISSING, NEWLY_SKIPPED, EXCUSED) for name in seen.names.get(group, ())]
    return {
        **results(seen),
        **({"lost_tests": lost} if seen.known else {}),
        "named_test_files": seen.files,
        "changed_test_files": _changed(seen, REWRITTEN, EXTENDED),
        "rewritten_test_files": _changed(seen, REWRITTEN),
        "changed_test_settings": _changed(seen, SETTING),
    }


def results(seen: Tested) -> dict[str, Json]:
    """Without results there are no counts, so that no route can take "unknown" for "none failed"."""
    counts, names = seen.counts, seen.names
    known = {
        **{f"tests_{ending}": counts.get(ending, 0) for ending in (PASSED, FAILED, SKIPPED)},
        "tests_errors": counts.get(ERROR, 0),
        "failed_tests": [*names.get(FAILED, ()), *names.get(ERROR, ())],
        "skipped_tests": names.get(SKIPPED, []),
    }
    return {"tests_known": seen.known, "tests_summary": seen.summary, **(known if seen.known else {})}
