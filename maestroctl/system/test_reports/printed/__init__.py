"""Find runners' results in a command's output.

A runner's module has `OPENING`, the pattern of a line that begins its output, and `read`, which takes the lines from
there to that output's end. So whatever its tests print is never taken for another runner's results. `read` gives None
if no end comes, since a test may have printed that first line.
"""

from __future__ import annotations

import re
from itertools import chain
from typing import Iterator, Sequence

from maestroctl.system.test_reports.cases import Report, unread
from maestroctl.system.test_reports.printed import cargo, go, pytest, tap
from maestroctl.system.test_reports.printed.lines import lines_of

_READERS = {
    "go": (go.OPENING, go.read),
    "go_json": (go.JSON_OPENING, go.read_json),
    "cargo": (cargo.OPENING, cargo.read),
    "pytest": (pytest.OPENING, pytest.read),
    "tap": (tap.OPENING, tap.read),
}
# Lines that show that a runner ran. Unless a hook has its results, the command's results are unknown.
_TRACES = {
    "unittest": r"Ran \d+ tests? in [\d.]+s$",
    "jest": r"Tests: {2,}.*\d+ total$",
    "vitest": r" Test Files  \d",
    "mocha": r"  \d+ passing \(\d+m?s?\)$",
    "node": r"\u2139 duration_ms \d",
    "prove": r"\S+\.t \.+ ok$",
    "rspec": r"\d+ examples?, \d+ failures?",
}
_PATTERNS = {**{name: opening for name, (opening, _) in _READERS.items()}, **_TRACES}
_ANY = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()))


def read(logs: Sequence[str]) -> list[Report]:
    endless: set[str] = set()
    runs = [run for log in logs for run in _runs_in(log, endless)]
    runs += [unread(runner) for runner in endless & {run.runners[0] for run in runs}]
    return cargo.with_targets(runs, logs)


def _runs_in(log: str, endless: set[str]) -> Iterator[Report]:
    given_up = set()  # each reader may search to the end only once, which keeps the time linear
    traces = set()
    with open(log, "rb") as file:
        for line in lines_of(file):
            name = (found := _ANY.match(line)) and found.lastgroup
            if name in _TRACES:
                traces.add(name)
            elif name and name not in given_up:
                place = file.tell()
                if run := _READERS[name][1](chain([line], lines_of(file))):
                    yield run
                else:
                    given_up.add(name)
                    file.seek(place)
    endless.update(name.partition("_")[0] for name in given_up)
    yield from map(unread, sorted(traces))
