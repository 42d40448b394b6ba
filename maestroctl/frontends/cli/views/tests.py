"""`test`."""

from __future__ import annotations

from maestroctl.core.testing.junit import failure_lines, untaken_lines
from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import page
from maestroctl.frontends.cli.views.summaries import verdict
from maestroctl.record import Json


def report(tests: Json) -> str:
    failed = [
        [f"{paint('FAILED', 'red')} {printable(case['name'])}", *(printable(f"  {row}") for row in failure_lines(case))]
        for case in tests["cases"]
        if not case["ok"]
    ]
    counts = [f"{tests['passed']:,} passed"]
    if failed:
        counts.append(f"{tests['failed']:,} failed")
    if tests["errors"]:
        counts.append(f"{len(tests['errors']):,} in error")
    taken = f"; {tests['ways'] - len(tests['untaken']):,} of {tests['ways']:,} routes and options taken"
    summary = f"{verdict(tests['ok'])}: {', '.join(counts)}{taken if tests['ways'] else ''}"
    return page([list(map(printable, tests["errors"])), *failed, list(map(printable, untaken_lines(tests))), [summary]])
