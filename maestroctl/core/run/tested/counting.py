"""Boil the results of any number of tests down to what an event keeps."""

from __future__ import annotations

import re
from collections import Counter
from typing import Iterable, Mapping, Sequence, Tuple

from maestroctl.core.run.state import Tested
from maestroctl.syntax.values import clip

ENDINGS = PASSED, FAILED, ERROR, SKIPPED = "passed", "failed", "error", "skipped"
# The groups that a comparison with the baseline adds.
FAILED_BEFORE, NEWLY_FAILED = "failed_before", "newly_failed"
MISSING, NEWLY_SKIPPED, EXCUSED = "missing", "newly_skipped", "excused"

MAX_NAMES = 20  # of each group
MAX_NAME = 300  # characters

Results = Sequence[Tuple[str, str]]  # each test's name, and how it ended. Names may repeat
Roster = Mapping[str, Sequence[str]]


def roster_of(results: Results) -> dict[str, list[str]]:
    """What a baseline keeps."""
    return {PASSED: sorted(_ended(results, PASSED)), FAILED: sorted(_ended(results, FAILED, ERROR))}


def count(results: Results, *, is_whole: bool, baseline: Roster | None = None, excuse: str = "") -> Tested:
    groups = {ending: _ended(results, ending) for ending in ENDINGS}
    if baseline is not None:
        groups.update(_compared(groups, is_whole, baseline, excuse))
    return Tested(
        known=True,
        is_partial=not is_whole,
        counts={group: len(names) for group, names in groups.items() if names},
        names={group: _first(names) for group, names in groups.items() if names and group != PASSED},
    )


def _ended(results: Results, *endings: str) -> list[str]:
    return [name for name, ending in results if ending in endings]


def _first(names: Iterable[str]) -> list[str]:
    return [clip(name, MAX_NAME) for name in sorted(names)[:MAX_NAMES]]


def _compared(now: Roster, is_whole: bool, baseline: Roster, excuse: str) -> dict[str, list[str]]:
    """Names are counted, so that the loss of one of two tests with the same name shows."""
    failing, failed_before = Counter([*now[FAILED], *now[ERROR]]), Counter(baseline[FAILED])
    newly_failed = failing - failed_before
    lost = Counter(baseline[PASSED]) - Counter(now[PASSED]) - newly_failed
    skipped = lost & Counter(now[SKIPPED])
    if newly_failed and not is_whole:  # a runner that stops at a failure has lost nothing
        lost = skipped
    excused = Counter({name: number for name, number in lost.items() if _is_named(name, excuse)})
    groups = {
        FAILED_BEFORE: failing & failed_before,
        NEWLY_FAILED: newly_failed,
        MISSING: lost - skipped - excused,
        NEWLY_SKIPPED: skipped - excused,
        EXCUSED: excused,
    }
    return {group: list(names.elements()) for group, names in groups.items()}


def _is_named(name: str, text: str) -> bool:
    """Whether the text has the test's name, with or without its parameters. Its groups may be left out."""
    bare = re.sub(r"\s*[\[(].*[\])]$", "", name) or name
    own = re.split(r"::| > " if " " in bare else r"::|[./]", bare)[-1]
    # A plain word, such as `works`, could be there by chance.
    spellings = (f"`{each}`" if each.isalpha() and each.islower() else each for each in (name, bare, own) if each)
    return any(each in text and re.search(rf"(?<!\w){re.escape(each)}(?!\w)", text) for each in spellings)
